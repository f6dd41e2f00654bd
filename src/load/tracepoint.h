/* Running a program at one of the kernel's tracepoints, so that no run is skipped; and reporting those that are.
 *
 * A raw tracepoint is the cheapest, and needs only CAP_BPF and CAP_PERFMON. But where it can be preempted, the kernel
 * skips its program on a CPU while a preempted thread is inside it. A classic tracepoint, which is a perf event, runs
 * with preemption off. It needs an id from tracefs, and is skipped only as load/map_access.h describes. */
#pragma once

#include <stdint.h>

#include "util/diagnostics.h"
#include "util/error.h"

struct tracepoint {
	const char *name; /* as in tracefs: "sched/sched_process_exec" */
	bool is_classic;  /* so its program must be of type BPF_PROG_TYPE_TRACEPOINT, and return 1 to let perf see events */
	bool has_no_classic; /* its program could not use one */
	bool is_crowded;     /* the classic one had too many programs already */
	int event;           /* the perf event, until it is attached */
	int program;         /* borrowed; 0 until it is attached */
	uint64_t skips;      /* the kernel's count when it was last read */
};

/* Chooses the kind, which the program then has to suit. It is raw if a classic one is not wanted or cannot be had. */
struct tracepoint tracepoint_open(const char *name, bool wants_classic, const struct diagnostics *diagnostics);
/* Returns the link's descriptor. A negative `program` is passed on as the result, with `error` as it is. */
int tracepoint_attach(struct tracepoint *tracepoint, int program, struct error *error);
/* Reports a gap if the kernel has skipped runs since the last call. With NULL for `diagnostics`, forgets them. */
void tracepoint_report_skips(struct tracepoint *tracepoint, const struct diagnostics *diagnostics);
