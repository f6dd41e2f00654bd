/* Cells: the hash values that hold an entity's variables, or an array's element. Threads share them, and free them when
 * they hold only zeros.
 *
 * The kernel gives a deleted value's memory to the next key at once, so the result of a lookup can be another key's
 * cell by the time that it is used. The first word of a cell guards against that, with no lock:
 *
 *   - It has a tag, which is a hash of the key. A reader checks the tag after it has read.
 *   - A writer pins the cell, by a compare-and-swap that also checks the tag. A pinned cell is not deleted.
 *   - The last writer to leave an emptied cell marks it as dying, and deletes it. A writer that finds a dying cell
 *     cannot wait, since the other may be preempted. It cancels the deletion: see cell_try_hold().
 *
 * `map` is ABI_MAP_ENTITIES, ABI_MAP_WORDS or ABI_MAP_BLOCKS. The key is the frame's `entity` or `element`. */
#pragma once

#include "runtime.h"

enum {
	CELL_PINS = (1 << 15) - 1, /* in a dying cell, the number of the frame that deletes it */
	CELL_DYING = 1 << 15,
	CELL_EMPTIED = 1 << 16, /* a writer has left zero in a variable, so the cell may be empty */
	CELL_TURN_SHIFT = 17,   /* in a dying cell, 16 bits of that frame's `deletions` */
	CELL_TAG_SHIFT = 33,
	CELL_TRIES = 64,
};

enum cell_outcome {
	CELL_DROPPED, /* and counted */
	CELL_FOUND,
	CELL_CREATED,
	CELL_TRY_AGAIN,
};

/* In an element, `content` is 0 when it is empty. */
struct cell {
	u64 state, content;
};

u64 cell_try_hold(u64 frame, u64 map, u64 expects_none);
u64 cell_free(u64 frame, u64 map, struct cell *cell);

INLINE u64 tag_of_key(const void *key, u64 size)
{
	const u64 golden_ratio = 0x9e3779b97f4a7c15, *words = key;
	u64 hash = 0;

#pragma unroll
	for (u64 i = 0; i < size / sizeof(u64); i++)
		hash = ((hash ^ hash >> 32) + words[i]) * golden_ratio;
	return hash >> CELL_TAG_SHIFT;
}

INLINE u64 cell_tag(const struct abi_frame *state, bool is_element)
{
	return is_element ? tag_of_key(&state->element, sizeof(state->element))
	                  : tag_of_key(&state->entity, sizeof(state->entity));
}

INLINE u64 cell_state(const struct cell *cell)
{
	return *(const volatile u64 *)&cell->state;
}

/* If not, the cell was deleted after its lookup, and so was empty then. */
INLINE bool cell_is_still(const struct cell *cell, u64 tag)
{
	forget_memory();
	return cell_state(cell) >> CELL_TAG_SHIFT == tag;
}

INLINE bool cell_try_pin(struct cell *cell, u64 tag)
{
	u64 seen = cell_state(cell);

	return seen >> CELL_TAG_SHIFT == tag && !(seen & CELL_DYING) &&
	       __sync_val_compare_and_swap(&cell->state, seen, seen + 1) == seen;
}

/* Pins the key's cell, which it creates if there is none. A lookup then finds that very cell. */
INLINE enum cell_outcome cell_hold(u64 frame, u64 map, bool expects_none)
{
#pragma clang loop unroll(disable)
	for (int i = 0; i < CELL_TRIES; i++) {
		u64 outcome = cell_try_hold(frame, map, expects_none);

		if (outcome != CELL_TRY_AGAIN)
			return outcome;
		expects_none = false;
	}
	count(ABI_DROP_UPDATE);
	return CELL_DROPPED;
}

/* Returns whether the caller must call cell_free(). */
INLINE bool cell_unpin(struct cell *cell, bool has_emptied)
{
	if (has_emptied)
		__sync_fetch_and_or(&cell->state, CELL_EMPTIED);
	return (__sync_fetch_and_add(&cell->state, -1) & (CELL_EMPTIED | CELL_PINS)) == (CELL_EMPTIED | 1);
}
