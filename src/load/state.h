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
	VECTOR(char *) chunks; /* mapped; see ABI_SITE_SPILLED */
	uint32_t spilled_count;
	VECTOR(uint32_t) free_spilled;
};
void sites_close(struct engine *engine);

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

/* programs.c */
struct program_slot {
	struct engine_program wanted;
	int descriptor; /* 0 until loaded */
	struct tracepoint tracepoint;
};
struct programs {
	VECTOR(struct program_slot) slots;
	int clock_link, thread_link; /* of those that serve vtimestamp and thread_storage.c; 0 if not attached */
	bool wants_classic_tracepoints;
	enum inlining inlining;
};
int programs_open(struct engine *engine, const struct settings *settings, const struct engine_options *options,
                  struct error *error);
void programs_close(struct programs *programs);
void programs_report_skips(struct programs *programs, const struct diagnostics *diagnostics);

struct engine {
	const struct compiled_script *compiled;
	struct features features;
	struct runtime *runtime;
	struct maps maps;
	struct programs programs;
	uint64_t next_check; /* for gaps; 0 before the start */
	const struct diagnostics *diagnostics;
	struct ring ring;
	struct site_heap sites;
	struct aggregation_view aggregations[2];
	struct sweep_marks swept;
	bool is_stopped;
};

/* Returns when each firing that was under way has ended or, with `may_sleep`, is waiting for a page. */
void engine_wait_for_firings(const struct engine *engine, bool may_sleep);
