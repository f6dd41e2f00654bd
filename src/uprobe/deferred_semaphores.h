/* Semaphores that can be raised only in a process that has finished loading their file.
 *
 * The kernel raises a uprobe's semaphore (its ref_ctr_offset) in the first writable mapping of that file page. Where a
 * linker lets RELRO and data share the page, as lld and mold do, that is the wrong mapping until the loader has made
 * RELRO read-only; lowering it again would then fail, and leave the trap in the code. So in such a file the sites go
 * without their semaphores. Those are raised for each process, once its RELRO is read-only, on spare instructions. */
#pragma once

#include "uprobe/patcher.h"
#include "util/table.h"

/* A zeroed struct has none. */
struct deferred_semaphores {
	VECTOR(uint64_t) offsets;
	/* If the file has too few spare instructions: the sites, which are then deferred too and raise their own
	 * semaphores, so that only gates are among the offsets. Borrowed. */
	const struct site_uprobes *sites;
	const struct site_uprobes *keys; /* uprobes that raise the semaphores of keyed probes. Borrowed. */
	struct table processes;          /* pid -> struct raised_semaphores */
};

enum relro_state {
	RELRO_NO_CHANGE,
	RELRO_AWAITED, /* ask again soon */
	RELRO_RAISED,  /* the semaphores have just been raised */
};

/* Raises them in a process, if it maps the file and is ready. If it is not, and `hold_program` is a descriptor, that
 * program will run in it when it is. Returns an enum relro_state. */
int deferred_semaphores_raise(struct deferred_semaphores *deferred, struct patcher *patcher, struct patch_place place,
                              pid_t pid, int hold_program, struct error *error);
/* Moves the links for processes that have ended, or with `takes_all` for every process, into the set. */
void deferred_semaphores_take_links(struct deferred_semaphores *deferred, bool takes_all, struct links *links);
