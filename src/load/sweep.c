/* Freeing what the kernel cannot: the entities of processes that have gone, and the array elements of threads and
 * entities that have ended. No firing can reach any of these again, so nothing here races with one. */
#include <errno.h>
#include <signal.h>

#include "load/map_access.h"
#include "load/state.h"

enum {
	BATCH_BYTES = 256 << 10,
	SMALLEST_BATCH = 64,
	FEW = 4096
};

struct sweep {
	struct table live_owners; /* of entities */
	struct table tasks;       /* an id whose value is not NULL exists */
	uint64_t newest_owner;
};

typedef bool is_dead_callback(struct sweep *sweep, const void *key, const void *value);

static bool task_exists(struct sweep *sweep, uint32_t id)
{
	struct table_entry *entry = table_find(&sweep->tasks, &id, sizeof(id));

	if (!entry) {
		entry = table_put(&sweep->tasks, &id, sizeof(id));
		entry->value = id == 0 || kill((pid_t)id, 0) == 0 || errno != ESRCH ? entry : NULL;
	}
	return entry->value;
}

static bool is_dead_entity(struct sweep *sweep, const void *key, const void *value)
{
	const struct abi_owner *owner = value;

	if (!task_exists(sweep, ((const struct abi_entity_key *)key)->pid))
		return true;
	if (owner->id)
		table_put(&sweep->live_owners, &owner->id, sizeof(owner->id));
	return false;
}

static bool is_dead_element(struct sweep *sweep, const void *key, const void *value __attribute__((unused)))
{
	uint64_t owner = ((const struct abi_element_key *)key)->owner;

	if (owner & ABI_OWNER_IS_THREAD)
		return !task_exists(sweep, (uint32_t)((owner & ~ABI_OWNER_IS_THREAD) >> ABI_OWNER_TID_SHIFT));
	return owner && owner <= sweep->newest_owner && !table_find(&sweep->live_owners, &owner, sizeof(owner));
}

/* Takes what it deletes off `total`. Returns how many that was, or -1 if it could not see the whole map. */
static int64_t sweep_map(struct sweep *sweep, const struct maps *maps, enum abi_link map, is_dead_callback *is_dead,
                         __s64 *total)
{
	const struct map_shape *shape = &maps->shapes[map];
	uint32_t room = BATCH_BYTES / (shape->key_size + shape->value_size) + SMALLEST_BATCH, position = 0;
	int descriptor = maps->descriptors[map], result = 0;
	int64_t deleted = 0;

	if (!descriptor)
		return 0;

	char *keys = memory_new(room, shape->key_size), *values = memory_new(room, shape->value_size);

	while (result == 0) {
		uint32_t count = room;

		result = map_lookup_batch(descriptor, &position, keys, values, &count);
		for (size_t i = 0; (result == 0 || result == -ENOENT) && i < count; i++) {
			const char *key = keys + i * shape->key_size;

			if (is_dead(sweep, key, values + i * shape->value_size) && map_delete(descriptor, key) == 0) {
				__atomic_fetch_sub(total, 1, __ATOMIC_RELAXED);
				deleted++;
			}
		}
	}
	free(keys);
	free(values);
	return result == -ENOENT ? deleted : -1;
}

/* A sweep is due when a table has doubled, so that its cost for each element is constant. */
static bool has_grown(int64_t count, int64_t before, int64_t capacity, bool has_rested)
{
	return count > before * 2 + FEW || (has_rested && count > capacity / 2);
}

void sweep_if_due(struct engine *engine, uint64_t now)
{
	const uint64_t rest = 2000000000;
	const struct maps *maps = &engine->maps;
	struct abi_control *control = maps->control;
	bool has_rested = now - engine->swept.time > rest;
	enum abi_link tightest = engine->compiled->layout.block_size ? ABI_MAP_BLOCKS : ABI_MAP_WORDS;

	if (!has_grown(control->owned_count, engine->swept.owned_elements, maps->shapes[tightest].capacity, has_rested) &&
	    !has_grown(control->entity_count / 8, engine->swept.entities / 8, maps->shapes[ABI_MAP_ENTITIES].capacity / 8,
	               has_rested))
		return;

	/* An id up to this one is in its owner's storage once the firings now under way have ended. */
	struct sweep sweep = {.newest_owner = __atomic_load_n(&control->owner_count, __ATOMIC_ACQUIRE)};

	engine_wait_for_firings(engine, true);
	if (sweep_map(&sweep, maps, ABI_MAP_ENTITIES, is_dead_entity, &control->entity_count) >= 0 &&
	    engine->compiled->layout.has_owned_elements) {
		/* A firing may still be at an element of an entity that has just ended. */
		engine_wait_for_firings(engine, true);

		int64_t words = sweep_map(&sweep, maps, ABI_MAP_WORDS, is_dead_element, &control->word_count);
		int64_t blocks = sweep_map(&sweep, maps, ABI_MAP_BLOCKS, is_dead_element, &control->block_count);

		__atomic_fetch_sub(&control->owned_count, (words > 0 ? words : 0) + (blocks > 0 ? blocks : 0),
		                   __ATOMIC_RELAXED);
	}
	engine->swept = (struct sweep_marks){control->owned_count, control->entity_count, now};
	table_free(&sweep.live_owners, NULL);
	table_free(&sweep.tasks, NULL);
}
