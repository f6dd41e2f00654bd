/* Aggregating once the buffer is full: see struct abi_overflow. Only the tracer deletes, and only from the other epoch.
 */
#include "partials.h"

enum {
	MAP_IS_FULL = -7, /* E2BIG */
	TRIES = 64,       /* the kernel refills its free lists by an interrupt, which takes a moment */
};

/* Returns 0, or why there is no such element yet. */
FUNCTION overflow_create(u64 frame)
{
	const struct abi_element_key *element = &frame_at(frame)->element;

	if (bpf_map_lookup_elem(linked_map(ABI_MAP_OVERFLOW), element))
		return 0;
	return (s64)(int)bpf_map_update_elem(linked_map(ABI_MAP_OVERFLOW), element, at(linked(ABI_ZEROS)), BPF_NOEXIST);
}

INLINE bool raise_to(u64 *word, u64 value)
{
#pragma clang loop unroll(disable)
	for (int i = 0; i < TRIES; i++) {
		u64 old = *(volatile u64 *)word;

		if (old >= value || __sync_val_compare_and_swap(word, old, value) == old)
			return true;
	}
	return false;
}

/* As aggregate(). The key lies in its frame, whose `element` is free between statements. */
FUNCTION overflow_add(u64 key, u64 size_and_epoch, u64 identity_word, s64 value, u64 tally)
{
	u64 frame = key - linked(ABI_FRAME_KEY), size = size_and_epoch >> 1;
	u64 update = (union abi_entry_identity){.word = identity_word}.update;
	struct abi_element_key *element = &frame_at(frame)->element;
	s64 failure = -1;

	element->is_digest = key_shorten(frame + offsetof(struct abi_frame, element.words), key, size);
	element->owner = identity_word;
	element->variable = size_and_epoch & 1;
#pragma clang loop unroll(disable)
	for (int i = 0; i < TRIES && failure && failure != MAP_IS_FULL; i++)
		failure = (s64)overflow_create(frame);

	struct abi_overflow *entry = failure ? NULL : bpf_map_lookup_elem(linked_map(ABI_MAP_OVERFLOW), element);

	if (!entry) {
		count(failure == MAP_IS_FULL ? ABI_DROP_AGGREGATION : ABI_DROP_UPDATE);
		return 0;
	}
	entry->key_size = size;
	bpf_probe_read_kernel(entry->key, at_most(size, linked(ABI_OVERFLOW_KEY_SIZE)), at(key));
	if (update == ABI_UPDATE_ADD) {
		__sync_fetch_and_add(&entry->partial.value, value);
	} else if (update == ABI_UPDATE_MOMENTS) {
		add_moments(&entry->partial, value);
	} else if (!raise_to((u64 *)&entry->partial.value, value ^ ABI_OVERFLOW_MASK(update))) {
		count(ABI_DROP_UPDATE);
		return 0;
	}
	__sync_fetch_and_add(&entry->partial.count, tally);
	return 0;
}

EXPORTS(overflow, EXPORT(overflow_add))
