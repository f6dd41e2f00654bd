/* Copies of another process's pages, in a window of our own address space. All else in the window is unreadable. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/error.h"
#include "util/table.h"

/* The copy of an address is at `window` plus its bits in `mask`. */
struct mirror {
	char *window;
	uint64_t mask;
	int memory, page_map;
	struct table tried; /* the pages since the last reset */
};

int mirror_init(struct mirror *mirror, struct error *error);
/* Also takes a zeroed one. */
void mirror_free(struct mirror *mirror);
/* Drops the copies, and turns to that thread's memory. The error is ESRCH if it has gone. */
int mirror_reset(struct mirror *mirror, pid_t thread, struct error *error);
/* Copies the page at the address and the next, since a read may cross into it. Returns whether either is new. Only what
 * is in memory or in swap is read, so this waits for no file system, and touches no device. */
bool mirror_fetch(struct mirror *mirror, uint64_t address);
