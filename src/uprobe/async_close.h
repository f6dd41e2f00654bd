/* Detaching in the background. The kernel waits for a grace period or two on each link that is closed, and those waits
 * overlap when many threads close at once. */
#pragma once

#include "uprobe/link.h"

struct closer;

struct closer *closer_new(void);
/* Takes over the descriptors, and leaves the set empty. */
void closer_add(struct closer *closer, struct links *links);
bool closer_is_idle(struct closer *closer);
/* Returns when all are closed, or after that long. */
void closer_wait_at_most(struct closer *closer, uint64_t nanoseconds);
/* Returns when all are closed, and shows progress on stderr if that takes long. */
void closer_wait(struct closer *closer);
/* Waits too. Takes NULL. */
void closer_free(struct closer *closer);
