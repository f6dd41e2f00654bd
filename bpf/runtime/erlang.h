/* Reading the terms of an Erlang VM, for the files that walk its stacks and name its processes. See erl_term.h. */
#pragma once

#include "unwind.h"

enum {
	PRIMARY_MASK = 3,
	PRIMARY_LIST = 1,
	PRIMARY_BOXED = 2,
	IMMEDIATE_BITS = 4, /* below a pid's or a small integer's value */
	TAG_PID = 3,
	ATOM_BITS = 6,
	TAG_ATOM = 0xb,
	HEADER_BITS = 6, /* below the size in a boxed term's first word; a tuple has zeros there */
	LONGEST_ATOM = 1020,
};

struct mfa {
	u64 module, function, arity;
};

INLINE u64 low_bits(u64 word, u64 count)
{
	return word & ((1ULL << count) - 1);
}

INLINE u64 pointer_in(u64 term)
{
	return term & ~7ULL;
}

/* An atom's text is its address, with its length in bytes above that; 0 if the term is no atom. */
#define TEXT_LENGTH_SHIFT 48
#define text_address(text) low_bits(text, TEXT_LENGTH_SHIFT)
#define text_length(text) ((text) >> TEXT_LENGTH_SHIFT)

INLINE u64 atom_text(const struct abi_runtime *runtime, u64 term)
{
	const u64 segment_bits = 10;
	const struct abi_erlang *offsets = &runtime->erlang;
	u64 index = term >> ATOM_BITS;

	if (low_bits(term, ATOM_BITS) != TAG_ATOM)
		return 0;

	u64 segment = peek(peek(runtime->roots[ABI_ERLANG_ATOMS] + offsets->atom_segments) + (index >> segment_bits) * 8);
	u64 atom = peek(segment + low_bits(index, segment_bits) * 8), text = peek(atom + offsets->atom_text);

	if (offsets->heap_bits_data && text) {
		u64 binary = pointer_in(text);

		text = low_bits(peek(binary), HEADER_BITS) == offsets->heap_bits_tag
		           ? binary + offsets->heap_bits_data
		           : peek(binary + offsets->sub_bits_base) & ~3ULL;
	}
	return text ? text_address(text) | smaller(peek_as(u16, atom + offsets->atom_length), LONGEST_ATOM)
	                                       << TEXT_LENGTH_SHIFT
	            : 0;
}

/* erlang_processes.c: the Process that the thread is running, or 0. */
u64 erlang_current_process(u64 runtime);
