/* Choosing the instructions that make a function's probe fire.
 *
 * A return probe goes on the function's return instructions, which harms nothing. Where those cannot all be found, it
 * takes a uretprobe, which replaces the return address on the stack. Any code of the process may then trip over that,
 * so the hazards that scripts/profiles/pid.d declares are judged by all of its files. */
#pragma once

#include "match/file_matches.h"

#define TAKE_THE_RISK "to take that risk, give -w"

/* For the sites of one file. */
struct placer {
	const struct probe_requests *requests;
	const struct match_subject *subject;
	struct code_reader reader;
	bool is_judged;
	const char *hazard; /* of a uretprobe in that process; or NULL */
};

struct placement {
	VECTOR(struct site) sites; /* the caller frees the vector */
	const char *problem;       /* why there are none; or NULL */
	const char *warning;       /* how they fall short; or NULL */
};

/* It borrows both. */
struct placer placer_new(const struct probe_requests *requests, const struct match_subject *subject);
void placer_free(struct placer *placer);
/* What the result points to lies in the arena, or belongs to the site. */
struct placement placer_place(struct placer *placer, const struct site *site, struct arena *arena);

/* How a uretprobe can harm a process that maps the file; or NULL. */
const char *placement_hazard_of(const struct probe_requests *requests, struct object *object);
