/* The sizes of everything that a script keeps in the kernel, its maps, and the tracer's view of its memory. */
#pragma once

#include "load/engine.h"

/* The end of the room for sites is kept for what spilled ones share: their providers' and modules' names, and their
 * tables of clauses. */
#define MAPS_SHARED_NAMES_ROOM (256 * 1024)

struct map_shape {
	enum bpf_map_type type;
	uint32_t key_size, value_size, capacity, flags;
};

struct maps {
	uint64_t constants[ABI_LINK_COUNT];
	struct map_shape shapes[ABI_MAP_COUNT];
	int descriptors[ABI_MAP_COUNT]; /* 0 until made */
	uint32_t sites, sites_end;
	size_t unwind_size;
	char *memory; /* mapped up to the aggregation buffers */
	struct abi_control *control;
};

/* Sizes it all, and makes the memory and the ring. `maps` must be zeroed, and must be freed whatever the result. */
int maps_init(struct maps *maps, const struct compiled_script *compiled, const struct settings *settings,
              const struct engine_options *options, struct error *error);
/* Before the map of threads is made: see bpf/runtime/thread_storage.c. */
void maps_keep_threads_in_hash(struct maps *maps, const struct settings *settings);
void maps_free(struct maps *maps);
/* Makes the map on first use, so a script pays only for those that its code names. */
int maps_descriptor(struct maps *maps, enum abi_link map, struct error *error);
/* Returns the descriptor of a new map for spilled sites, or a negative errno. */
int maps_create_site_chunk(const struct maps *maps, uint32_t capacity);

static inline struct abi_frame *maps_frame(const struct maps *maps, uint64_t index)
{
	return (struct abi_frame *)(maps->memory + maps->constants[ABI_FRAMES] + index * maps->constants[ABI_FRAME_SIZE]);
}
