/* What the native unwinder shares with the walkers of languages: the region of abi/unwind.h, and reading the process.
 */
#pragma once

#include "abi/language.h"
#include "abi/unwind.h"
#include "runtime.h"

/* What a native walk leaves beside its addresses. */
struct trail {
	u64 stops_at_jit; /* given: the first frame of generated code is to be the last */
	u64 is_at_jit;    /* it was, with these registers: */
	u64 sp, fp;
	u64 frame_starts[]; /* the stack pointer of each frame */
};

/* stacks.c */
u64 space_find(u64 pid);
u64 unwind_search(u64 first, u64 count, u64 wanted, u64 item_size);
u64 stack_walk(u64 frame, u64 to, u64 limit, u64 trail);

INLINE void *unwind_at(u64 place)
{
	return at_aligned(linked(ABI_UNWIND) + place);
}

/* All ones if left <= right, for numbers below 2^63. With no branch, a search is one path for the verifier. */
INLINE u64 mask_if_at_most(u64 left, u64 right)
{
	u64 difference = left - right - 1;

	barrier_var(difference);
	return (s64)difference >> 63;
}

/* Returns the place of the range that holds the address, or 0. */
INLINE u64 range_find(u64 space_place, u64 address)
{
	const struct abi_space *space = unwind_at(space_place);

	if (!space_place || !space->range_count)
		return 0;

	u64 place = unwind_search(space_place + sizeof(*space), space->range_count, address, sizeof(struct abi_range));
	const struct abi_range *range = unwind_at(place);

	return address >= range->start && address < range->end ? place : 0;
}

/* Returns the place of the process's struct abi_runtime, or 0. */
INLINE u64 runtime_find(u64 space_place)
{
	const struct abi_space *space = unwind_at(space_place);

	return space_place && space->has_runtime
	           ? space_place + sizeof(*space) + space->range_count * sizeof(struct abi_range)
	           : 0;
}

INLINE const struct abi_runtime *runtime_at(u64 place)
{
	return unwind_at(place);
}

INLINE void *peeked_at(u64 address)
{
	return (void *)(linked(ABI_IS_SNAPSHOT) ? snapshot()->window + (address & snapshot()->mask) : untagged(address));
}

/* Passes a helper's result on. */
INLINE long note_if_missed(long result, u64 address)
{
	u64 slot = linked(ABI_SNAPSHOT) + offsetof(struct abi_snapshot, missed);

	if (linked(ABI_IS_SNAPSHOT) && result < 0)
		word_at(slot + address / SMALLEST_PAGE % ABI_SNAPSHOT_MISSES * sizeof(u64)) = untagged(address);
	return result;
}

/* Reads the process, and gives zeros where it cannot. What a running thread works with is in memory, so there is no
 * need to sleep. */
INLINE bool peek_bytes(void *to, u64 size, u64 address)
{
	return !note_if_missed(bpf_probe_read_user(to, size, peeked_at(address)), address);
}

/* Returns the size with the NUL, or a negative errno. */
INLINE long peek_string(void *to, u64 size, u64 address)
{
	return note_if_missed(bpf_probe_read_user_str(to, size, peeked_at(address)), address);
}

#define peek_as(type, address)                          \
	({                                                  \
		type peeked;                                    \
		peek_bytes(&peeked, sizeof(peeked), (address)); \
		peeked;                                         \
	})
#define peek(address) peek_as(u64, address)

enum {
	KEYS_PER_BLOCK = 32, /* glibc keeps pthread_getspecific()'s values in blocks of {sequence number, value} */
	KEY_SIZE = 16,
};

INLINE u64 thread_key_block(const struct abi_runtime *runtime, u64 key)
{
	return runtime->thread_keys ? peek(thread_pointer() + runtime->thread_keys + key / KEYS_PER_BLOCK * 8) : 0;
}

INLINE u64 thread_key_value(u64 block, u64 key)
{
	return peek(block + key % KEYS_PER_BLOCK * KEY_SIZE + 8);
}
