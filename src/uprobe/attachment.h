/* One file's matches made live: its sites in the engine, its uprobes, and the semaphores that are raised for it. */
#pragma once

#include "abi/traps.h"
#include "load/engine.h"
#include "match/file_matches.h"
#include "uprobe/deferred_semaphores.h"

/* Zero it, and set `matches`. */
struct attachment {
	const struct file_matches *matches; /* borrowed */
	bool attaches_all_pids;             /* its process has lost the main thread, to which a perf event is bound */
	VECTOR(uint64_t) cookies;           /* for each site that the engine has */
	struct site_uprobes uprobes;
	struct site_uprobes keys; /* those that raise the semaphores of keyed probes, if they are deferred */
	struct links links;
	bool defers_semaphores;
	struct deferred_semaphores deferred;
	VECTOR(struct abi_trap) traps; /* one on each page that is patched, with its address as linked */
};

int attachment_add_sites(struct attachment *attachment, struct engine *engine, const struct program *program,
                         const struct probe_ids *ids, const struct patcher *patcher, struct error *error);
/* A process that goes away meanwhile is no failure. */
int attachment_link(struct attachment *attachment, struct patcher *patcher, struct error *error);
/* Fills in `traps`, once it is linked. */
void attachment_note_traps(struct attachment *attachment, const struct patcher *patcher);
struct patch_place attachment_place(const struct attachment *attachment);
/* Sets the flag of each request whose sites have fired. */
void attachment_mark_fired(const struct attachment *attachment, const struct engine *engine, bool *has_fired);
/* Moves all of its links into the set. */
void attachment_take_links(struct attachment *attachment, struct links *links);
/* Its links must have been taken, and be closed or unable to fire. */
void attachment_free(struct attachment *attachment, struct engine *engine);
