/* Uprobes in the kernel. Each lasts as long as a descriptor, so the kernel undoes them however the tracer ends. */
#pragma once

#include "elf/object.h"

/* Descriptors whose closing detaches something. A zeroed set is empty. */
struct links {
	VECTOR(int) descriptors;
};

struct uprobe {
	uint64_t offset;
	uint64_t semaphore_offset; /* or 0 */
	uint64_t cookie;
};

struct link_request {
	int program;
	bool is_multi; /* the program was loaded for one uprobe_multi link; else each uprobe is a perf event */
	const struct object *object;
	pid_t pid;      /* 0 patches every process that maps the file, now or later */
	bool is_return; /* the offsets are of functions, and the program runs when they return */
};

/* Fails with ESRCH if the process has gone. After a failure the set may hold some of the uprobes. */
int links_add_uprobes(struct links *links, const struct link_request *request, const struct uprobe *uprobes,
                      size_t count, struct error *error);
/* Leaves `from` empty. */
void links_move(struct links *to, struct links *from);
/* Closes them one by one, at some tens of milliseconds each; see async_close.h for many. */
void links_close(struct links *links);

/* Has the kernel close a few links in its own time, which spares the tracer their grace periods. Only for tracepoints,
 * and uprobes that are in no process any more. Empties the set, unless the kernel is behind with earlier ones. */
void links_abandon(struct links *links);

/* Loads a program that does nothing, for uprobes that only raise a semaphore. Returns its descriptor. */
int link_load_idle_program(bool is_multi, struct error *error);
/* Appends what would permit perf_event_open(), if the error is a refusal. Returns its negative code. */
int link_explain_perf_refusal(struct error *error);
