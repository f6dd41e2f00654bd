/* Detaching in the background. The kernel waits for a grace period or two on each link that is closed, and those waits
 * overlap when many threads close at once. */
#pragma once

#include "uprobe/link.h"
#include "util/diagnostics.h"

struct async_close;

struct async_close *async_close_new(const struct diagnostics *diagnostics);
/* Takes over the descriptors, and leaves the set empty. */
void async_close_add(struct async_close *closer, struct links *links);
bool async_close_is_idle(struct async_close *closer);
/* Returns when all are closed, or after that long. */
void async_close_wait_at_most(struct async_close *closer, uint64_t nanoseconds);
/* Returns when all are closed, and reports progress if they are many, or take a minute. */
void async_close_wait(struct async_close *closer);
/* Waits too. Takes NULL. */
void async_close_free(struct async_close *closer);
