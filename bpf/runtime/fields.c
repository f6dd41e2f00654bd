/* Atomic changes to integers for which BPF has no atomic instruction: bit-fields, and narrow or unaligned ones. */
#include "runtime.h"

enum {
	TRIES_IN_BATCH = 16,
	BATCHES = 32
};

struct change {
	u64 mask, kept; /* the field's bits; the same for an addition, and none for an assignment */
	u64 addend, old;
};

FUNCTION field_try(u64 *word, struct change *change)
{
	if (!word || !change)
		return false;

	u64 old = *(volatile u64 *)word;

#pragma clang loop unroll(disable)
	for (int i = 0; i < TRIES_IN_BATCH; i++) {
		u64 changed = (old & ~change->mask) | (((old & change->kept) + change->addend) & change->mask);
		u64 seen = __sync_val_compare_and_swap(word, old, changed);

		if (seen == old) {
			change->old = old;
			return true;
		}
		old = seen;
	}
	return false;
}

INLINE u64 low_bits(u64 width)
{
	return ~0ULL >> (-width & 63);
}

/* For the part of a field that lies in one word. Returns its old value. */
FUNCTION field_change_part(u64 *word, u64 shift, u64 width, u64 assigns, u64 value)
{
	u64 mask = low_bits(width) << (shift & 63);
	struct change change = {mask, assigns ? 0 : mask, value << (shift & 63), 0};

#pragma clang loop unroll(disable)
	for (int i = 0; i < BATCHES; i++) {
		if (field_try(word, &change))
			return (change.old & mask) >> (shift & 63);
	}
	count(ABI_DROP_UPDATE);
	return 0;
}

/* An addition to a field that spans two words carries into the second. Additions commute, so none is lost. */
FUNCTION field_change(struct word_pair *pair, u64 shift, u64 field, u64 value)
{
	u64 width = field & ABI_FIELD_WIDTH, first = smaller(width, 64 - shift), assigns = field & ABI_FIELD_ASSIGNS;

	if (!pair)
		return 0;

	u64 old = field_change_part(&pair->words[0], shift, first, assigns, value);

	if (first == width)
		return old;

	u64 carry = assigns ? 0 : (old + (value & low_bits(first))) >> (first & 63);

	return old | field_change_part(&pair->words[1], 0, width - first, assigns, (value >> (first & 63)) + carry)
	                 << (first & 63);
}

EXPORTS(fields, EXPORT(field_change))
