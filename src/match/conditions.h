/* Whether a profile's hazards, warnings and hints apply to a file and a process. */
#pragma once

#include "elf/object.h"
#include "lang/provider.h"

/* With pid 0, conditions on the environment and the command line cannot be told: a warning then does not hold, and any
 * other remark does. */
bool conditions_hold(const struct remark *remark, struct object *object, pid_t pid);
