/* Files that are overwritten in place, as by cp. A uprobe stays at its offset whatever the file comes to hold, so it
 * would corrupt the next process to run the new contents. It has to go first. A zeroed guard watches no file. */
#pragma once

#include "elf/object.h"
#include "util/table.h"

struct overwrite_guard {
	struct table files; /* by the object's address */
};

/* Notes the file's size and time, if it is new to the guard. */
void overwrite_guard_watch(struct overwrite_guard *guard, struct object *object);
/* Also takes a read lease, if the kernel lets us: whoever opens the file for writing then waits until it is forgotten,
 * or the tracer ends. */
void overwrite_guard_lease(struct overwrite_guard *guard, struct object *object);
/* A file that has changed, or for which a writer is waiting; or NULL. */
struct object *overwrite_guard_find(const struct overwrite_guard *guard);
void overwrite_guard_forget(struct overwrite_guard *guard, const struct object *object);
void overwrite_guard_free(struct overwrite_guard *guard);
