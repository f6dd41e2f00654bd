/* Whether a profile's hazards, warnings and hints apply to a file and a process. */
#pragma once

#include "elf/object.h"
#include "lang/provider.h"
#include "util/buffer.h"

/* Each as /proc has it, with a NUL after every word; empty if it is not known. */
struct process_words {
	struct buffer environment, arguments;
};

/* `words` may be NULL. Where they are not known, a warning that depends on them does not hold, and any other does. */
bool conditions_hold(const struct remark *remark, struct object *object, const struct process_words *words);
