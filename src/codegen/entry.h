/* The generated functions of one BPF program: its entry, and those that hold its clauses. */
#pragma once

#include "codegen/image.h"

/* The kinds of firing. Each saves the user registers in the frame. The values after a colon below are saved too, as the
 * pseudo-registers from ABI_REGISTER_EXTRA on. */
enum firing {
	FIRING_UPROBE,         /* for a uprobe_multi link if the features have that, else for a perf event */
	FIRING_SYSCALL_ENTRY,  /* for the raw tracepoint sys_enter: the call's six arguments */
	FIRING_SYSCALL_RETURN, /* for sys_exit: the result as libc returns it, so -1 on failure; then errno */
	FIRING_PROFILE,        /* for a sampling perf event: the kernel's PC or 0, the user's PC or 0 */
	FIRING_DIRECT,         /* BEGIN, END and tick, by engine_fire(): 0, the tracer's PC */
	FIRING_ERROR,          /* has no program of its own: ERROR's arg0 to arg5 */
	FIRING_COUNT,
};

#define ENTRY_FUNCTION "entry"
#define ERROR_FUNCTION "error_clauses"

/* Adds the functions to a table of `struct code` by name, which then owns them. `clauses` and `error_clauses` have a
 * flag for each clause that can run in this kind of firing, and in ERROR; NULL means none. */
void entry_generate(struct table *functions, const struct image *image, enum firing firing, const bool *clauses,
                    const bool *error_clauses, bool has_lock_sites, bool is_classic);
