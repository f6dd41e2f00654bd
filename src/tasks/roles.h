/* The names under which steps are added up. Labels that only tell a crowd apart, such as the pids of a thousand
 * clients, would scatter one cause over a thousand rows, so they give way to a name for the crowd. */
#pragma once

#include "tasks/graph.h"

struct roles {
	struct table unnamed; /* a label that is only its entity's key -> its time on critical paths */
	struct table senders; /* a receiver's role -> how many roles send to it */
	double time;
	struct arena arena;
};

/* Each is NULL where the step has no such end. Equal ones have one address. */
struct step_roles {
	const char *from, *to;
};

void roles_init(struct roles *roles, struct task *const *tasks, size_t count);
void roles_free(struct roles *roles);
struct step_roles roles_of(const struct roles *roles, const struct task_step *step);
