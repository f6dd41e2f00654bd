/* Files that are overwritten in place, as by cp. A uprobe stays at its offset whatever the file comes to hold, so it
 * would corrupt the next process to map the new contents. It has to go first, and so somebody has to wait: the writer,
 * for a lease, or the process that would map the file, in a hook. A zeroed guard watches no file. */
#pragma once

#include "elf/object.h"
#include "uprobe/link.h"
#include "util/table.h"

struct overwrite_guard {
	struct table files; /* by the object's address */
	int inotify;        /* 0 until it is needed */
};

/* Notes the file's size and time, if it is new to the guard. */
void overwrite_guard_watch(struct overwrite_guard *guard, struct object *object);
/* Also takes a read lease, if the kernel lets us: whoever opens the file for writing then waits until it is forgotten,
 * or the tracer ends. With O_NONBLOCK, that open() fails. */
void overwrite_guard_lease(struct overwrite_guard *guard, struct object *object);
/* Or has each write to the file leave ABI_OVERWRITE_SIGNAL pending for this thread, where a hook can see it. Returns
 * whether that works. */
bool overwrite_guard_signal(struct overwrite_guard *guard, struct object *object);
bool overwrite_guard_is_signalled(const struct overwrite_guard *guard);
/* Takes that signal, and notes what it was about. */
void overwrite_guard_collect(struct overwrite_guard *guard);
/* A file that has changed, or for which a writer is waiting; or NULL. */
struct object *overwrite_guard_find(const struct overwrite_guard *guard);
void overwrite_guard_forget(struct overwrite_guard *guard, const struct object *object);
/* Moves what is slow to close into the set. */
void overwrite_guard_detach(struct overwrite_guard *guard, struct links *links);
void overwrite_guard_free(struct overwrite_guard *guard);
