/* Creating and deleting cells, as cells.h describes. */
#include "cells.h"

enum {
	PIN_TRIES = 8,
	MAP_IS_FULL = -7,    /* E2BIG */
	ALREADY_THERE = -17, /* EEXIST */
};

INLINE void *map_of(u64 map)
{
	return map == ABI_MAP_ENTITIES ? linked_map(ABI_MAP_ENTITIES)
	       : map == ABI_MAP_WORDS  ? linked_map(ABI_MAP_WORDS)
	                               : linked_map(ABI_MAP_BLOCKS);
}

INLINE const void *key_of(const struct abi_frame *state, u64 map)
{
	return map == ABI_MAP_ENTITIES ? (const void *)&state->entity : &state->element;
}

INLINE void add_to_total(u64 map, s64 added)
{
	__sync_fetch_and_add(map == ABI_MAP_ENTITIES ? &control()->entity_count
	                     : map == ABI_MAP_WORDS  ? &control()->word_count
	                                             : &control()->block_count,
	                     added);
}

/* Spoils the key by which a frame is about to delete a dying cell. No cell's key starts with a word of ones. */
INLINE void cancel_deletion(u64 dying)
{
	struct abi_frame *deleter = frame_at(linked(ABI_FRAMES) + (dying & CELL_PINS) * linked(ABI_FRAME_SIZE));

	if ((u16) * (volatile u64 *)&deleter->deletions == (u16)(dying >> CELL_TURN_SHIFT))
		__sync_lock_test_and_set(&deleter->deleted_key[0], ~0ULL);
}

/* The kernel compares a deletion's key under the bucket's lock, which an update takes too. So once that key is spoilt
 * and an update has returned, the deletion has either happened or never will, and a cell that is left can be revived.
 */
FUNCTION cell_try_hold(u64 frame, u64 map, u64 expects_none)
{
	const struct abi_frame *state = frame_at(frame);
	u64 tag = cell_tag(state, map != ABI_MAP_ENTITIES), pinned = tag << CELL_TAG_SHIFT | 1, dying = 0;
	struct cell *cell = expects_none ? NULL : bpf_map_lookup_elem(map_of(map), key_of(state, map));

	if (cell) {
#pragma clang loop unroll(disable)
		for (int i = 0; i < PIN_TRIES; i++) {
			if (cell_try_pin(cell, tag))
				return CELL_FOUND;
		}
		dying = cell_state(cell);
		if (dying >> CELL_TAG_SHIFT != tag || !(dying & CELL_DYING))
			return CELL_TRY_AGAIN;
		cancel_deletion(dying);
	}

	u64 *blank = at(frame + linked(ABI_FRAME_BLANK_CELL));

	*blank = pinned;

	int result = (int)bpf_map_update_elem(map_of(map), key_of(state, map), blank, BPF_NOEXIST);

	if (result == 0) {
		add_to_total(map, 1);
		return CELL_CREATED;
	}
	if (result == MAP_IS_FULL) {
		count(map == ABI_MAP_ENTITIES ? ABI_DROP_ENTITY : ABI_DROP_VARIABLE);
		return CELL_DROPPED;
	}
	if (result != ALREADY_THERE || !dying)
		return CELL_TRY_AGAIN;
	cell = bpf_map_lookup_elem(map_of(map), key_of(state, map));
	return cell && __sync_val_compare_and_swap(&cell->state, dying, pinned | CELL_EMPTIED) == dying ? CELL_FOUND
	                                                                                                : CELL_TRY_AGAIN;
}

INLINE bool entity_is_empty(const struct abi_frame *state)
{
	const u64 *words = bpf_map_lookup_elem(linked_map(ABI_MAP_ENTITIES), &state->entity);
	u64 any = 0;

	if (!words)
		return false;
	for (u64 i = offsetof(struct abi_owner, element_count) / 8; i < linked(ABI_OWNED_SIZE) / 8; i++)
		any |= words[i];
	return !any;
}

/* Deletes the cell if it is empty, and nobody has pinned it again. Returns whether it did. */
FUNCTION cell_free(u64 frame, u64 map, struct cell *cell)
{
	struct abi_frame *state = frame_at(frame);

	if (!cell)
		return false;

	u64 idle = cell_tag(state, map != ABI_MAP_ENTITIES) << CELL_TAG_SHIFT;
	u64 dying = idle | (u64)(u16)++state->deletions << CELL_TURN_SHIFT | CELL_DYING |
	            (frame - linked(ABI_FRAMES)) / linked(ABI_FRAME_SIZE);

	if (map == ABI_MAP_ENTITIES)
		*(struct abi_entity_key *)state->deleted_key = state->entity;
	else
		*(struct abi_element_key *)state->deleted_key = state->element;
	if (__sync_val_compare_and_swap(&cell->state, idle | CELL_EMPTIED, dying) != (idle | CELL_EMPTIED))
		return false;
	if (map == ABI_MAP_ENTITIES ? !linked(ABI_HAS_ENTITIES) || !entity_is_empty(state) : cell->content != 0) {
		__sync_val_compare_and_swap(&cell->state, dying, idle);
		return false;
	}
	if ((int)bpf_map_delete_elem(map_of(map), state->deleted_key))
		return false;
	add_to_total(map, -1);
	return true;
}

EXPORTS(cells, EXPORT(cell_try_hold) EXPORT(cell_free))
