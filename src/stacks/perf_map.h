/* The names of code that a JIT compiler has made, from the /tmp/perf-PID.map that it writes. */
#pragma once

#include <sys/types.h>

#include "elf/symbols.h"

struct perf_map;

/* Notes where the process's file is or will be. The process must still run. */
struct perf_map *perf_map_new(pid_t pid);
void perf_map_free(struct perf_map *map);
/* Opens the file if it has appeared, so that it can be read after the process and its container have gone. */
void perf_map_hold(struct perf_map *map);
/* Reads what has been added to the file, and looks the address up. The result lasts until the next call. */
const struct symbol *perf_map_find(struct perf_map *map, uint64_t address);
