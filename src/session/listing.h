/* The output of -l and -lv. */
#pragma once

#include <stdio.h>

#include "dwarf/types.h"
#include "session/match_set.h"

/* `shows_builtins` adds the matched probes that lie in no file. */
void listing_write(const struct match_set *matches, struct dwarf_types *types, bool shows_builtins, bool is_verbose,
                   FILE *out);
