/* Keeps the roster and the engine's scope up to date while processes exec, load code, fork and end. */
#pragma once

#include "attach/roster.h"
#include "follow/mmap_events.h"

#define FOLLOWER_POLL_NS (50 * NANOSECONDS_PER_MILLISECOND)

struct follower {
	struct roster *roster;
	struct watch *family; /* keeps the engine's scope under --children; else NULL */
	struct feed *feed;    /* in a run that searches for new files, where the kernel allows it */
	struct table seen;    /* the feed's files that have been dealt with lately */
	VECTOR(struct feed_item) news;
	struct table execs; /* the pids that have exec'd since the last poll, and may have ended by the next */
	struct table signs; /* named pid -> struct code_signs */
	uint64_t next_sweep;
	enabling_observer *observer; /* or NULL */
	void *observer_context;
};

/* Fills the engine's scope, and starts to listen. Call it before roster_attach(), so that nothing falls between. */
int follower_start(struct follower *follower, struct roster *roster, struct engine *engine, struct error *error);
/* Whether it matters what code the processes map. */
bool follower_wants_code(const struct follower *follower);
/* Deals with the processes that have ended or are held. */
int follower_handle(struct follower *follower, struct error *error);
/* Looks for what nothing announces. To be called every FOLLOWER_POLL_NS. */
int follower_poll(struct follower *follower, uint64_t now, struct error *error);
void follower_free(struct follower *follower);
