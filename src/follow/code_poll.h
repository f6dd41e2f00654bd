/* Telling cheaply whether a process that nothing reports on may have mapped code. It reads /proc/PID/stat and status,
 * which take none of the process's locks, as reading its maps would. A zeroed struct knows no process. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "util/table.h"

struct code_poll {
	struct table signs; /* by pid */
};

struct code_change {
	bool may_have_mapped;
	bool has_lost_leader; /* its main thread has ended since the last look */
};

/* With `is_thorough`, any page fault counts as a sign. */
struct code_change code_poll_look(struct code_poll *poll, pid_t pid, bool is_thorough);
/* Says how much CPU time it took to examine the process, so that page faults alone do not lead to that too often. */
void code_poll_note_cost(struct code_poll *poll, pid_t pid, uint64_t nanoseconds);
void code_poll_free(struct code_poll *poll);
