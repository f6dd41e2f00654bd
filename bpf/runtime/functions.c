/* Keeps one copy of the names of each function that a language's walker meets, as abi/language.h lays them out. */
#include "jstack.h"

enum {
	MAX_SLOTS_TRIED = 16,
	MAX_DRAFT_WORDS = (sizeof(struct abi_function) + ABI_PART_COUNT * ABI_LONGEST_PART) / 8,
};

/* Copies a part from the process, and returns whether that could be read. One that is too long is cut. */
FUNCTION draft_add(u64 self, u64 part, u64 address, u64 size)
{
	struct jstack *walk = jstack_at(self);
	void *end = at(member_address(self, draft_parts) + walk->draft_size);

	if (size == UP_TO_NUL) {
		long copied = peek_string(end, ABI_LONGEST_PART, address);

		if (copied <= 0)
			return false;
		size = copied - 1;
	} else {
		size = smaller(size, ABI_LONGEST_PART);
		if (!peek_bytes(end, at_most(size, ABI_LONGEST_PART), address))
			return false;
	}
	*(u16 *)at(member_address(self, draft.sizes) + part * sizeof(u16)) = size;
	walk->draft_size += size;
	return true;
}

/* Copies the draft, and returns its place; or 0 if there is no room. */
INLINE u64 function_store(struct jstack *walk, u64 size)
{
	struct abi_functions *functions = unwind_at(walk->functions);
	u64 place = __sync_fetch_and_add(&functions->next, size);

	if (place + size > functions->end)
		return 0;
	bpf_probe_read_kernel(unwind_at(place), at_most(size, MAX_DRAFT_WORDS * 8), &walk->draft);
	return place;
}

/* Functions are told apart by a 64-bit hash. If two firings store one function at once, both use the winner's copy. */
FUNCTION function_keep(u64 self)
{
	struct jstack *walk = jstack_at(self);
	const u64 *words = (const u64 *)&walk->draft;
	u64 size = sizeof(walk->draft) + whole_words(walk->draft_size), hash = control()->digest_key[0], slot = 0;

	word_at(member_address(self, draft_parts) + walk->draft_size) = 0;
#pragma clang loop unroll(disable)
	for (u64 i = 1; i < MAX_DRAFT_WORDS; i++) {
		u64 end = size;

		hash = mix(hash, words[i]);
		barrier_var(end);
		if ((i + 1) * 8 >= end)
			break;
	}
	walk->draft.hash = hash;
	forget_memory();
#pragma clang loop unroll(disable)
	for (u64 i = 0; i < MAX_SLOTS_TRIED; i++) {
		slot = walk->functions + offsetof(struct abi_functions, index) + (hash + i) % ABI_FUNCTION_SLOTS * sizeof(u32);

		u32 *entry = at_aligned32(linked(ABI_UNWIND) + slot);
		u32 place = *(volatile u32 *)entry;

		if (!place) {
			u32 made = function_store(walk, size);

			place = made ? __sync_val_compare_and_swap(entry, 0, made) : 0;
			if (!place)
				return made;
		}
		if (((const struct abi_function *)unwind_at(place))->hash == hash)
			return place;
	}
	return ABI_MARKER_UNKNOWN;
}
