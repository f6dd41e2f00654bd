/* The engine's parts, for the files that implement engine.h. */
#pragma once

#include "load/linker.h"
#include "load/tracepoint.h"

/* ring.c */
struct ring {
	struct ring_buffer *doorbell;
	struct abi_ring *shared;
	size_t mapped_size;
	uint64_t released; /* the position up to which firings have their room back */
};
int ring_open(struct ring *ring, struct maps *maps, struct error *error);
void ring_close(struct ring *ring);

/* sites.c */
struct site_heap {
	uint32_t used;
	struct table interned; /* bytes to their address */
	VECTOR(uint32_t) free_sites;
};

/* drain.c */
struct aggregation_view {
	char *bytes;
	size_t size;
};
int drain_open(struct engine *engine, struct error *error);
void drain_close(struct engine *engine);

/* sweep.c */
struct sweep_marks {
	int64_t owned_elements, entities; /* how many were left by the last sweep */
	uint64_t time;
};
void sweep_if_due(struct engine *engine, uint64_t now);

struct engine {
	const struct image *image;
	struct features features;
	bool *clauses[FIRING_COUNT];
	struct runtime *runtime;
	struct maps maps;
	int programs[FIRING_COUNT]; /* 0 until loaded */
	int clock_link, thread_link;
	bool wants_classic_tracepoints;
	VECTOR(struct tracepoint) tracepoints;
	uint64_t next_check; /* for gaps; 0 before the start */
	const struct diagnostics *diagnostics;
	struct ring ring;
	struct site_heap sites;
	struct aggregation_view aggregations[2];
	struct sweep_marks swept;
	bool has_lock_sites;
	bool is_stopped;
};

/* Returns when each firing that was under way has ended or, with `may_sleep`, is waiting for a page. */
void engine_wait_for_firings(const struct engine *engine, bool may_sleep);
