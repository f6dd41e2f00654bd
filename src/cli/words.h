/* Splitting a command into words as a shell does, with quotes and backslashes but no expansion. */
#pragma once

#include "util/arena.h"
#include "util/error.h"

/* Returns the words, then NULL, all in the arena. Fails on an open quote and on a command with no word. */
const char **words_split(struct arena *arena, const char *command, struct error *error);
