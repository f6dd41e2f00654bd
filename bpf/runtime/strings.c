/* Copying, measuring and comparing strings, a word at a time. */
#include "runtime.h"

struct walk {
	u64 first, second;
	u64 limit, done;
	s64 order;
};

/* Ones in the bytes of a word that come before its first NUL, and within `room`. */
INLINE u64 characters_mask(u64 word, u64 room)
{
	return before_nul(room < 8 ? word & ((1ULL << room * 8) - 1) : word);
}

INLINE bool advance(struct walk *walk, u64 mask)
{
	walk->done += (mask & EACH_BYTE) * EACH_BYTE >> 56;
	return mask != ~0ULL;
}

INLINE bool copy_word(struct walk *walk)
{
	u64 word = word_at(walk->second + walk->done), mask = characters_mask(word, walk->limit - walk->done);

	word_at(walk->first + walk->done) = word & mask;
	return advance(walk, mask);
}
DEFINE_SHORT_LOOP(copy_word, struct walk, 4, (linked(ABI_STRSIZE) + ABI_ENTITY_NAME_SIZE) / 8 + 1)

/* Copies up to `limit` characters, and NULs to the end of the last word. Returns the length. */
FUNCTION string_copy(u64 to, u64 from, u64 limit)
{
	struct walk walk = {.first = to, .second = from, .limit = limit};

	copy_word_run(&walk);
	return walk.done;
}

INLINE bool measure_word(struct walk *walk)
{
	return advance(walk, characters_mask(word_at(walk->first + walk->done), walk->limit - walk->done));
}
DEFINE_LOOP(measure_word, struct walk, 4)

FUNCTION string_length(u64 string)
{
	struct walk walk = {.first = string, .limit = linked(ABI_STRSIZE)};

	measure_word_loop(&walk, linked(ABI_STRSIZE) / 8 + 1);
	return walk.done;
}

INLINE bool compare_word(struct walk *walk)
{
	u64 room = walk->limit - walk->done;
	u64 left = word_at(walk->first + walk->done), right = word_at(walk->second + walk->done);
	u64 mask = characters_mask(left, room);

	left &= mask;
	right &= characters_mask(right, room);
	if (left == right)
		return advance(walk, mask);
	walk->order = __builtin_bswap64(left) < __builtin_bswap64(right) ? -1 : 1;
	return true;
}
DEFINE_SHORT_LOOP(compare_word, struct walk, 4, linked(ABI_STRSIZE) / 8 + 1)

/* As strncmp(), giving -1, 0 or 1. */
FUNCTION string_compare(u64 left, u64 right, u64 limit)
{
	struct walk walk = {.first = left, .second = right, .limit = limit};

	compare_word_run(&walk);
	return walk.order;
}

FUNCTION string_starts_with(u64 string, u64 prefix, u64 length)
{
	struct walk walk = {.first = string, .second = prefix, .limit = length};

	compare_word_loop(&walk, linked(ABI_STRSIZE) / 8 + 1);
	return walk.order == 0;
}

/* For an array of characters: the string, and NULs up to `size`. */
FUNCTION string_pad(u64 to, u64 string, u64 size)
{
	memory_move(to, linked(ABI_ZEROS), size);
	string_copy(to, string, smaller(size, linked(ABI_STRSIZE)));
	return to;
}

FUNCTION string_duplicate(u64 to, u64 string)
{
	string_copy(to, string, linked(ABI_STRSIZE));
	return string == ABI_STRING_NULL || string == ABI_STRING_UNSET ? string : to;
}

FUNCTION string_pointer(u64 string)
{
	return string == ABI_STRING_NULL || string == ABI_STRING_UNSET ? 0 : ABI_POINTER_TAG | string;
}

/* A string variable, as enum abi_string_state describes it. Returns how many of its bytes now matter. */
FUNCTION string_assign(u64 variable, u64 string)
{
	if (string == ABI_STRING_NULL || string == ABI_STRING_UNSET) {
		word_at(variable) = string == ABI_STRING_NULL ? ABI_STRING_IS_NULL : ABI_STRING_NEVER_SET;
		return 8;
	}

	u64 length = string_copy(variable + 8, string, linked(ABI_STRSIZE));

	word_at(variable) = ABI_STRING_IS_SET;
	return 8 + length + 1;
}

FUNCTION string_value(u64 variable)
{
	u64 state = word_at(variable);

	return state == ABI_STRING_IS_SET ? variable + 8 : state == ABI_STRING_IS_NULL ? ABI_STRING_NULL : ABI_STRING_UNSET;
}

EXPORTS(strings, EXPORT(string_length) HOT(string_compare) EXPORT(string_pad) EXPORT(string_duplicate)
                     EXPORT(string_pointer) EXPORT(string_assign) EXPORT(string_value) HOT(string_copy))
