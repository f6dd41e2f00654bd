/* Aggregating into a buffer of partial results, which the tracer drains and merges.
 *
 * Because the tracer merges, two entries for one key do no harm. So the index is only a cache, and nothing here needs
 * a lock or can lose a race: an entry is filled, then published. A histogram's bucket is part of the key. */
#include "partials.h"

u64 overflow_add(u64 key, u64 size_and_epoch, u64 identity_word, s64 value, u64 tally);

enum {
	LONGEST_CHAIN = 8,
	/* While a buffer holds less than this, each CPU has entries of its own and no cache line is fought over. Beyond
	 * it they share, so that many keys on many CPUs do not multiply. */
	PER_CPU_ROOM = 128 * 1024,
};

struct words {
	u64 first, second, left, hash;
};

INLINE u64 mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

INLINE bool hash_word(struct words *words)
{
	words->left -= 8;
	words->hash = mix(words->hash, word_at(words->first + words->left));
	return words->left == 0;
}
DEFINE_SHORT_LOOP(hash_word, struct words, 8, linked(ABI_KEY_SIZE) / 8)

INLINE bool match_word(struct words *words)
{
	if (word_at(words->first + words->left - 8) != word_at(words->second + words->left - 8))
		return true;
	words->left -= 8;
	return words->left == 0;
}
DEFINE_SHORT_LOOP(match_word, struct words, 8, linked(ABI_KEY_SIZE) / 8)

INLINE bool store_word(struct words *words)
{
	words->left -= 8;
	word_at(words->first + words->left) = word_at(words->second + words->left);
	return words->left == 0;
}
DEFINE_LOOP(store_word, struct words, 8)

FUNCTION key_hash(u64 key, u64 size, u64 seed)
{
	struct words words = {.first = key, .left = size, .hash = seed};

	hash_word_run(&words);
	return words.hash;
}

FUNCTION key_equal(u64 first, u64 second, u64 size)
{
	struct words words = {first, second, size, 0};

	match_word_run(&words);
	return words.left == 0;
}

FUNCTION key_store(u64 to, u64 key, u64 size)
{
	struct words words = {to, key, size, 0};

	store_word_loop(&words, linked(ABI_KEY_SIZE) / 8);
	return 0;
}

FUNCTION partial_add_moments(u64 address, s64 value)
{
	add_moments(at_aligned(address), value);
	return 0;
}

/* Returns false if it lost a race, and the value needs an entry of its own. */
INLINE bool partial_update(u64 address, u64 update, s64 value, u64 tally)
{
	struct abi_partial *partial = at_aligned(address);
	s64 old = partial->value;

	if (update == ABI_UPDATE_ADD)
		__sync_fetch_and_add(&partial->value, value);
	else if (update == ABI_UPDATE_MOMENTS)
		partial_add_moments(address, value);
	else if ((update == ABI_UPDATE_MIN ? value < old : value > old) &&
	         __sync_val_compare_and_swap(&partial->value, old, value) != old)
		return false;
	__sync_fetch_and_add(&partial->count, tally);
	return true;
}

/* Returns the address of a new entry that holds the value, or 0. */
FUNCTION entry_add(u64 buffer, u64 key, u64 key_size, u64 identity_word, s64 value)
{
	union abi_entry_identity identity = {.word = identity_word};
	bool has_moments = identity.update == ABI_UPDATE_MOMENTS;
	u64 start = sizeof(struct abi_aggregation_buffer) + linked(ABI_AGGREGATION_SLOTS) * sizeof(u32);
	u64 room = linked(ABI_AGGREGATION_SIZE) - start - sizeof(struct abi_entry);
	u64 size = sizeof(struct abi_entry) + key_size + (has_moments ? sizeof(struct abi_partial) : ABI_SHORT_PARTIAL);
	u64 used = __sync_fetch_and_add(&((struct abi_aggregation_buffer *)at_aligned(buffer))->used, size);
	u64 address = buffer + start + used, partial_address = address + sizeof(struct abi_entry) + key_size;

	if (used + size > room) {
		if (used <= room)
			((struct abi_entry *)at(address))->key_size = ABI_ENTRY_END;
		return 0;
	}
	if (used < room / 2 && used + size >= room / 2)
		ring_wake();
	*(struct abi_entry *)at(address) = (struct abi_entry){.key_size = key_size, .identity = identity};
	if (key_size)
		key_store(address + sizeof(struct abi_entry), key, key_size);

	struct abi_partial *partial = at(partial_address);

	if (has_moments) {
		*partial = (struct abi_partial){0};
		partial_add_moments(partial_address, value);
	} else {
		partial->value = value;
	}
	return address;
}

INLINE bool entry_matches(u64 address, u64 key, u64 key_size, u64 identity)
{
	const struct abi_entry *entry = at(address);

	return entry->identity.word == identity && entry->key_size == key_size &&
	       (!key_size || key_equal(address + sizeof(*entry), key, key_size));
}

/* Looks among the entries after this one. */
FUNCTION entry_find(u64 address, u64 key, u64 key_size, u64 identity)
{
#pragma clang loop unroll(disable)
	for (int i = 1; i < LONGEST_CHAIN; i++) {
		address = ((const struct abi_entry *)at(address))->next;
		if (!address || entry_matches(address, key, key_size, identity))
			return address;
	}
	return 0;
}

/* Adds `tally` to the count, and `value` to the rest as the identity says. */
FUNCTION aggregate(u64 key, u64 key_end, u64 identity_word, s64 value, u64 tally)
{
	union abi_entry_identity identity = {.word = identity_word};
	u64 epoch = control()->epoch & 1, buffer = linked(ABI_AGGREGATIONS) + epoch * linked(ABI_AGGREGATION_SIZE);
	u64 key_size = key_end - key;
	bool is_shared = ((const struct abi_aggregation_buffer *)at(buffer))->used >= PER_CPU_ROOM;

	identity.cpu = is_shared ? ABI_ENTRY_SHARED : bpf_get_smp_processor_id();

	u64 hash = mix(control()->digest_key[0], identity.word);

	if (key_size)
		hash = key_hash(key, key_size, hash);

	u64 slot = buffer + sizeof(struct abi_aggregation_buffer) +
	           (mix(hash, 0) & (linked(ABI_AGGREGATION_SLOTS) - 1)) * sizeof(u32);
	u64 first = *(u32 *)at(slot), entry = first;

	if (entry && !entry_matches(entry, key, key_size, identity.word))
		entry = entry_find(entry, key, key_size, identity.word);
	if (entry && partial_update(entry + sizeof(struct abi_entry) + key_size, identity.update, value, tally))
		return 0;
	entry = entry_add(buffer, key, key_size, identity.word, value);

	if (entry) {
		((struct abi_entry *)at(entry))->next = first;
		((struct abi_partial *)at(entry + sizeof(struct abi_entry) + key_size))->count = tally;
		__sync_lock_test_and_set((u32 *)((char *)at_aligned(slot) + (slot & 4)), entry);
	} else if (linked(ABI_OVERFLOW_KEY_SIZE)) {
		((struct abi_aggregation_buffer *)at(buffer))->has_overflowed = true;
		overflow_add(key, key_size << 1 | epoch, identity_word, value, tally);
	} else {
		count(ABI_DROP_AGGREGATION);
	}
	return 0;
}

/* quantize()'s bucket, without branches. */
FUNCTION bucket_of_power(s64 value)
{
	u64 sign = value >> 63, magnitude = ((u64)value ^ sign) - sign, bits = 0;

	magnitude -= magnitude >> 63;
#pragma unroll
	for (u64 shift = 32; shift; shift /= 2) {
		u64 is_above = -(magnitude >> shift);

		barrier_var(is_above);
		u64 by = shift & (u64)((s64)is_above >> 63);

		magnitude >>= by;
		bits += by;
	}
	return 63 + (((bits + magnitude) ^ sign) - sign);
}

struct bisection {
	u64 table, low, high;
	s64 value;
};

INLINE bool bisect(struct bisection *range)
{
	u64 middle = (range->low + range->high) / 2;

	*((s64)word_at(range->table + middle * 8) <= range->value ? &range->low : &range->high) = middle;
	return range->high - range->low <= 1;
}
DEFINE_LOOP(bisect, struct bisection, 4)

/* The last bucket whose lowest value, in the table, is not above this one. */
FUNCTION bucket_in_table(s64 value, u64 table, u64 bucket_count)
{
	struct bisection range = {table, 0, bucket_count, value};

	bisect_loop(&range, 32);
	return range.low;
}

EXPORTS(aggregations, HOT(aggregate) HOT(bucket_of_power) EXPORT(bucket_in_table) HOT(key_hash) HOT(key_equal))
