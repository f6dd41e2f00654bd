/* Takes the task events out of recordings. */
#pragma once

#include "tasks/graph.h"
#include "util/diagnostics.h"
#include "util/error.h"

/* Adds a recording for each header in the file, which is standard input for "-". Fails only if the file is unreadable
 * or is no recording at all; it warns of damage, and keeps the rest. */
int task_read(struct task_set *set, const char *path, const struct diagnostics *diagnostics, struct error *error);
