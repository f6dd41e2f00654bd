/* Where each machine's C calling convention has a function's arguments and its result. */
#pragma once

#include "elf/site.h"
#include "util/arena.h"

/* These give false for a machine that is not known. At a function's first instruction: all ABI_MAX_ARGUMENTS. */
bool convention_arguments(uint16_t machine, struct arena *arena, struct site_argument *arguments);
bool convention_result(uint16_t machine, struct arena *arena, struct site_argument *result);
