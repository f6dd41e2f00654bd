/* Files that are overwritten in place, as by cp. A uprobe stays at its offset whatever the file comes to hold, so it
 * would corrupt the next process to run the new contents. It has to go first. */
#pragma once

#include "elf/object.h"

struct rewrite_version {
	int64_t size, seconds, nanoseconds;
};

struct rewrite_version rewrite_version(const struct object *object);
/* Makes whoever opens the file for writing wait for rewrite_allow(), or for the tracer's end, if the kernel lets us. */
bool rewrite_guard(const struct object *object);
/* False once a writer is waiting. */
bool rewrite_is_guarded(const struct object *object);
void rewrite_allow(const struct object *object);
bool rewrite_has_happened(const struct object *object, const struct rewrite_version *version);
