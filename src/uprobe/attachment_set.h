/* All the uprobes of a run that fire probes. The set owns their links, their sites in the engine, and the threads that
 * close links. It does what it is told: which files to attach to, and when, is the session's to decide. */
#pragma once

#include "abi/traps.h"
#include "load/engine.h"
#include "match/file_matches.h"
#include "process/process.h"
#include "uprobe/link.h"

/* The program of every site in a file. */
extern const struct program_kind program_uprobe;

/* All borrowed. */
struct attachment_set_options {
	struct engine *engine;
	const struct probe_requests *requests;
	const struct probe_ids *ids; /* every matched site must have its id before it is added */
	struct features features;
	bool may_hold; /* a process may be waiting in a sleepable program, so no grace period can be waited for */
	const struct diagnostics *diagnostics;
};

struct attachment_set;

/* Loads the program at once if any request could need it: a late load would be slow, and could fail. */
struct attachment_set *attachment_set_new(const struct attachment_set_options *options, struct error *error);
/* Takes NULL. Detaches what is left, so the engine and the matches must still exist. */
void attachment_set_free(struct attachment_set *set);

/* Borrows the matches until they are removed, even after a failure. A process that has gone is no failure. */
int attachment_set_add(struct attachment_set *set, const struct file_matches *matches, struct error *error);
/* Returns once the uprobes are out of the code if `must_wait`, or if other processes could still reach their sites. */
void attachment_set_remove(struct attachment_set *set, const struct file_matches *matches, bool must_wait);
/* Binds a process's uprobes afresh, after an exec by another thread or, with `has_lost_leader`, its main thread's end.
 * Returns how many files were bound to the old thread. */
int attachment_set_rebind(struct attachment_set *set, pid_t pid, bool has_lost_leader, struct error *error);

struct expected_trap {
	struct abi_trap trap;
	const struct object *object;
};

struct trap_list {
	VECTOR(struct expected_trap) items;
};

/* Appends a trap for each page that should be patched in the process. */
void attachment_set_list_traps(const struct attachment_set *set, pid_t pid, const struct mappings *mappings,
                               struct trap_list *list);

/* What became of a process's deferred semaphores: see deferred_semaphores.h. */
struct deferral {
	bool is_waiting;             /* ask again soon */
	const struct object *raised; /* a file whose semaphores have just been raised, or NULL */
};

/* `hold_program` is -1, or a uprobe program that makes the process wait for us. */
int attachment_set_raise_semaphores(struct attachment_set *set, pid_t pid, int hold_program, struct deferral *deferral,
                                    struct error *error);
bool attachment_set_defers_semaphores(const struct attachment_set *set);
/* Lets go of the deferred semaphores of processes that have ended. */
void attachment_set_forget_dead(struct attachment_set *set);
/* A child inherits its parent's traps and semaphores along with its memory. This takes them out again, unless links
 * are still being closed; it returns whether it did. */
bool attachment_set_unpatch_children(struct attachment_set *set);

/* For each request, by its index: whether one of its sites has fired. */
const bool *attachment_set_fired(struct attachment_set *set);
/* Whether some uprobes that were meant for one process are in all that map their file. */
bool attachment_set_attaches_all_pids(const struct attachment_set *set);
/* Moves all links into `links`. */
void attachment_set_take_links(struct attachment_set *set, struct links *links);
/* Closes any links, many at once, and returns when all are closed. Shows progress if that takes long. */
void attachment_set_close(struct attachment_set *set, struct links *links);
