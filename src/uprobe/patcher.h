/* Putting uprobes into files and taking them out, for the other files of this folder. */
#pragma once

#include "load/features.h"
#include "uprobe/async_close.h"

struct patcher {
	struct features features;
	int program;      /* the engine's, for uprobes; borrowed */
	int idle_program; /* does nothing; -1 until it is needed */
	bool may_hold;
	struct async_close *closer;
	const struct diagnostics *diagnostics;
};

/* Where uprobes go. */
struct patch_place {
	struct object *object;
	pid_t pid; /* 0 for every process that maps the file */
};

/* A file's sites as the kernel takes them. */
struct site_uprobes {
	VECTOR(struct uprobe) entries, returns;
};

/* These fail with ESRCH if the process has gone. */
int patcher_add_sites(struct patcher *patcher, struct patch_place place, const struct site_uprobes *sites,
                      struct links *links, struct error *error);
/* Raises a semaphore by a uprobe on a spare instruction (see elf/object.h), from the one at `*next_spare` on. */
int patcher_raise_semaphore(struct patcher *patcher, struct patch_place place, uint64_t semaphore, size_t *next_spare,
                            struct links *links, struct error *error);
/* Restores the code and semaphores of the processes that have these sites only by inheritance. */
void patcher_unpatch_others(struct patcher *patcher, struct patch_place place, const struct site_uprobes *sites);
/* Closes the links, and returns once their uprobes are out of the code. */
void patcher_unpatch(struct patcher *patcher, struct links *links);
/* The same with more patience, for when a uprobe that stayed would do harm. */
void patcher_unpatch_surely(struct patcher *patcher, struct links *links);
