/* The stacks that variables hold. Each different stack is kept once, and never changes or goes, so a variable holds
 * only its address: one word, which no race can tear.
 *
 *   struct store | slots of a hash index | entries */
#include "runtime.h"

enum {
	BYTES_FOR_EACH_SLOT = 64,
	MAX_SLOTS_TRIED = 64,
};

struct store {
	u64 used;              /* bytes of entries */
	struct abi_stack lost; /* stands for each stack that found no room */
};

struct entry {
	u64 key[ABI_KEY_WORDS];
	struct abi_stack stack; /* its frames follow */
};

struct search {
	u64 key, stack, size;
	u64 hash;
	u64 made, found; /* entries */
};

INLINE u64 slot_count(void)
{
	return linked(ABI_KEPT_STACKS_SIZE) / BYTES_FOR_EACH_SLOT;
}

/* Returns 0 when there is no room. */
INLINE u64 entry_make(const struct search *search)
{
	struct store *store = at_aligned(linked(ABI_KEPT_STACKS));
	u64 size = offsetof(struct entry, stack) + search->size;
	u64 offset = sizeof(*store) + whole_words(slot_count() * sizeof(u32)) + __sync_fetch_and_add(&store->used, size);
	u64 entry = linked(ABI_KEPT_STACKS) + offset;

	if (offset + size > linked(ABI_KEPT_STACKS_SIZE))
		return 0;
	memory_move(entry, search->key, offsetof(struct entry, stack));
	memory_move(entry + offsetof(struct entry, stack), search->stack, search->size);
	return entry;
}

/* An entry is whole before its slot is claimed. Of two threads that bring the same stack, both get the winner's. */
FUNCTION kept_try_slot(struct search *search)
{
	if (!search)
		return true;

	u64 place = linked(ABI_KEPT_STACKS) + sizeof(struct store) + search->hash++ % slot_count() * sizeof(u32);
	u32 *slot = at_aligned32(place);
	u64 entry = *(volatile u32 *)slot;

	if (!entry) {
		if (!search->made && !(search->made = entry_make(search)))
			return true;
		entry = __sync_val_compare_and_swap(slot, 0, (u32)search->made) ?: search->made;
	}

	const u64 *theirs = at(entry), *ours = at(search->key);

	if ((theirs[0] ^ ours[0]) | (theirs[1] ^ ours[1]) | (theirs[2] ^ ours[2]))
		return false;
	search->found = entry;
	return true;
}
DEFINE_LOOP(kept_try_slot, struct search, 8)

/* Returns the address of the kept copy. `room` has ABI_KEY_WORDS words. A stack that is not set is 0. */
FUNCTION stack_keep(u64 stack, u64 room)
{
	if (!stack || stack - linked(ABI_KEPT_STACKS) < linked(ABI_KEPT_STACKS_SIZE))
		return stack;

	const u64 golden_ratio = 0x9e3779b97f4a7c15;
	struct search search = {.key = room, .stack = stack, .size = stack_size(stack)};
	const u64 *key = at(room);

	key_shorten(room, stack, search.size);
	search.hash = (((key[0] * golden_ratio) ^ key[1]) * golden_ratio ^ key[2]) * golden_ratio >> 32;
	kept_try_slot_loop(&search, MAX_SLOTS_TRIED);
	if (search.found)
		return search.found + offsetof(struct entry, stack);
	count(ABI_DROP_VARIABLE);
	((struct store *)at(linked(ABI_KEPT_STACKS)))->lost.is_cut = true;
	return linked(ABI_KEPT_STACKS) + offsetof(struct store, lost);
}

EXPORTS(kept_stacks, EXPORT(stack_keep))
