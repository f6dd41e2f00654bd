/* Reading what `--format json` wrote. */
#pragma once

#include <stdio.h>

#include "tasks/graph.h"
#include "util/diagnostics.h"
#include "util/error.h"

/* Adds a recording for each header in the file. Fails only if the file is unreadable or is no recording at all; it
 * warns of damage, and keeps the rest. `path` is for messages. */
int task_read(struct task_set *set, FILE *file, const char *path, const struct diagnostics *diagnostics,
              struct error *error);
