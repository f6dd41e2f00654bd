/* A selection made live: its sites in the engine, its uprobes, and the semaphores that are raised for it.
 *
 * The kernel raises a semaphore in the first writable mapping of its file page. Where a linker lets RELRO and data
 * share that page, this is the wrong one until the loader has made RELRO read-only, and lowering it again would then
 * fail and leave the trap in the code. So in such a file the sites go without their semaphores, and those are raised
 * for each process, once it has settled, on carriers. */
#pragma once

#include "follow/process_events.h"
#include "match/file_matches.h"
#include "uprobe/async_close.h"
#include "uprobe/overwrite_guard.h"

/* What all attachments of a run work with. */
struct attacher {
	struct demands *demands;
	struct engine *engine;
	struct closer *closer;
	bool is_multi, uses_wide_nops;
	bool has_commands;
	int program;      /* the engine's, for uprobes */
	int idle_program; /* -1 until a carrier needs it */
};

/* Returns once the uprobes are out of the code. */
void attacher_unpatch(struct attacher *attacher, struct links *links);

struct attachment {
	struct selection selection;
	struct rewrite_version version;
	bool is_guarded; /* against a rewrite */
	pid_t witness;   /* a process that was seen to map the file, or 0 */
	bool is_unbound; /* its process has lost its main thread, so the uprobes are on every process that maps the file */
	uint64_t *cookies; /* for each of the selection's sites; 0 until it has one */
	struct links links;
	VECTOR(uint64_t) late_semaphores; /* those that must wait for each process to settle */
	bool sites_are_late;              /* too few carriers: the sites wait too, and bear their own semaphores */
	struct table raisings;            /* pid -> struct raising */
};

/* A process that goes away meanwhile is no failure. */
int attachment_attach(struct attachment *attachment, struct attacher *attacher, struct error *error);
/* Binds the uprobes afresh, after the thread that they were bound to has gone. */
int attachment_rebind(struct attachment *attachment, struct attacher *attacher, bool is_unbound, struct error *error);

enum settling {
	SETTLING_NONE,    /* nothing to wait for */
	SETTLING_WAITING, /* ask again soon */
	SETTLING_DONE,    /* the semaphores have just been raised */
};

/* Raises the late semaphores in a process, if it maps the file and has settled. With a `watch`, a process that has not
 * is made to wait when it has. Returns an enum settling. */
int attachment_settle(struct attachment *attachment, struct attacher *attacher, pid_t pid, struct watch *watch,
                      struct error *error);
/* Lets go of the late semaphores of processes that have ended. */
void attachment_forget_dead(struct attachment *attachment, struct attacher *attacher);

/* Restores the code and semaphores of the processes that have the uprobes only by inheritance. */
void attachment_unpatch_others(const struct attachment *attachment, struct attacher *attacher);

/* An overlay changes the device, and may change the upper bits of the inode. */
static inline bool attachment_is_mapping_of(const struct mapping *mapping, const struct object *object)
{
	return (uint32_t)mapping->inode == (uint32_t)object->identity.inode;
}

/* Marks the descriptions whose sites have fired. */
void attachment_collect(const struct attachment *attachment, const struct engine *engine);
/* Moves all of its links into the set. */
void attachment_take_links(struct attachment *attachment, struct links *links);
/* Its links must have been taken, and be closed or unable to fire. */
void attachment_free(struct attachment *attachment, struct engine *engine);
