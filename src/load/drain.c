/* Emptying the aggregation buffers. Firings write to the one that the epoch names, and the tracer reads the other. */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "load/map_access.h"
#include "load/state.h"

static size_t index_end(const struct maps *maps)
{
	return sizeof(struct abi_aggregation_buffer) + maps->constants[ABI_AGGREGATION_SLOTS] * sizeof(uint32_t);
}

static void *map_buffer(const struct maps *maps, uint64_t epoch, size_t size)
{
	uint64_t address = maps->constants[ABI_AGGREGATIONS] + epoch * maps->constants[ABI_AGGREGATION_SIZE];

	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, maps->descriptors[ABI_MAP_MEMORY], (off_t)address);
}

/* A mapping takes time and counts as resident in full, so a view grows only as far as its buffer has been filled. */
static bool widen_view(struct engine *engine, uint64_t epoch, size_t needed)
{
	struct aggregation_view *view = &engine->aggregations[epoch];
	size_t whole = engine->maps.constants[ABI_AGGREGATION_SIZE];

	if (needed <= view->size || view->size == whole)
		return true;

	size_t size = needed > whole / 2 ? whole : ROUND_UP(needed + needed / 4, (size_t)getpagesize());
	void *bytes = map_buffer(&engine->maps, epoch, size);

	if (bytes == MAP_FAILED)
		return false;
	if (view->bytes)
		munmap(view->bytes, view->size);
	*view = (struct aggregation_view){bytes, size};
	return true;
}

int drain_open(struct engine *engine, struct error *error)
{
	if (!widen_view(engine, 0, 1) || !widen_view(engine, 1, 1))
		return error_from_errno(error, "cannot map the aggregation buffers");
	return 0;
}

void drain_close(struct engine *engine)
{
	for (size_t i = 0; i < ARRAY_SIZE(engine->aggregations); i++) {
		if (engine->aggregations[i].bytes)
			munmap(engine->aggregations[i].bytes, engine->aggregations[i].size);
	}
}

static uint64_t used_in(const struct engine *engine, uint64_t epoch)
{
	return __atomic_load_n(&((const struct abi_aggregation_buffer *)engine->aggregations[epoch].bytes)->used,
	                       __ATOMIC_ACQUIRE);
}

bool engine_wants_drain(const struct engine *engine)
{
	return used_in(engine, engine->maps.control->epoch) >=
	       (engine->maps.constants[ABI_AGGREGATION_SIZE] - index_end(&engine->maps)) / 4;
}

static struct abi_partial as_delivered(const struct record_schema *schema, union abi_entry_identity identity,
                                       struct abi_partial partial)
{
	if (schema->aggregators[identity.aggregation] != AGGREGATOR_HISTOGRAM)
		return partial;
	return (struct abi_partial){.count = 1, .value = partial.value, .value_high = (int64_t)partial.count};
}

static void walk_entries(const struct record_schema *schema, const char *at, const char *end,
                         engine_partial_callback *callback, void *context)
{
	while (at + sizeof(struct abi_entry) <= end) {
		const struct abi_entry *entry = (const struct abi_entry *)at;
		size_t size = entry->identity.update == ABI_UPDATE_MOMENTS ? sizeof(struct abi_partial) : ABI_SHORT_PARTIAL;
		struct abi_partial partial = {0};

		if (entry->key_size == ABI_ENTRY_END)
			return;
		at += sizeof(*entry) + entry->key_size;
		memcpy(&partial, at, size);
		at += size;
		partial = as_delivered(schema, entry->identity, partial);
		callback(context, entry->identity.aggregation, entry + 1, entry->key_size, entry->identity.bucket, &partial);
	}
}

/* Hands over that epoch's elements of a batch, and moves their keys to the front. Returns how many they are. */
static uint32_t walk_overflow(const struct engine *engine, uint64_t epoch, struct abi_element_key *keys,
                              const char *values, uint32_t count, engine_partial_callback *callback, void *context)
{
	uint32_t taken = 0;

	for (size_t i = 0; i < count; i++) {
		const struct abi_overflow *entry =
			(const void *)(values + i * engine->maps.shapes[ABI_MAP_OVERFLOW].value_size);
		union abi_entry_identity identity = {.word = keys[i].owner};
		struct abi_partial partial = entry->partial;

		if (keys[i].variable != epoch)
			continue;
		partial.value = (int64_t)((uint64_t)partial.value ^ ABI_OVERFLOW_MASK(identity.update));
		partial = as_delivered(&engine->compiled->schema, identity, partial);
		callback(context, identity.aggregation, entry->key, entry->key_size, identity.bucket, &partial);
		keys[taken++] = keys[i];
	}
	return taken;
}

static void drain_overflow(const struct engine *engine, uint64_t epoch, engine_partial_callback *callback,
                           void *context)
{
	enum {
		BATCH = 1024
	};
	int map = engine->maps.descriptors[ABI_MAP_OVERFLOW], result = 0;
	struct abi_element_key *keys = memory_new(BATCH, sizeof(*keys));
	char *values = memory_new(BATCH, engine->maps.shapes[ABI_MAP_OVERFLOW].value_size);
	bool has_failed = false;

	for (uint32_t position = 0; result == 0 && !has_failed;) {
		uint32_t count = BATCH;

		result = map_lookup_batch(map, &position, keys, values, &count);
		count =
			result == 0 || result == -ENOENT ? walk_overflow(engine, epoch, keys, values, count, callback, context) : 0;
		has_failed = count && map_delete_batch(map, keys, count) < 0;
	}
	if (has_failed || result != -ENOENT)
		diagnostics_gap(engine->diagnostics, (struct gap){.kind = "unreadable", .remedy = "raise -x aggsize"},
		                "the aggregations that had overflowed could not all be collected");
	free(keys);
	free(values);
}

void engine_drain(struct engine *engine, engine_partial_callback *callback, void *context)
{
	uint64_t epoch = engine->maps.control->epoch;
	const struct aggregation_view *view = &engine->aggregations[epoch];
	size_t start = index_end(&engine->maps);

	if (!used_in(engine, epoch))
		return;
	__atomic_store_n(&engine->maps.control->epoch, epoch ^ 1, __ATOMIC_SEQ_CST);
	engine_wait_for_firings(engine, true);

	size_t end = start + used_in(engine, epoch);

	if (!widen_view(engine, epoch, end))
		memory_exhausted();
	walk_entries(&engine->compiled->schema, view->bytes + start, view->bytes + (end < view->size ? end : view->size),
	             callback, context);
	if (((const struct abi_aggregation_buffer *)view->bytes)->has_overflowed)
		drain_overflow(engine, epoch, callback, context);
	memset(view->bytes, 0, start);
}
