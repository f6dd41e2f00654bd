/* A probe's arguments and names, by way of its site. */
#include "pages.h"

INLINE const struct abi_operand *operand_of(const struct abi_site *site, u64 index)
{
	return &site->operands[at_most(index, ABI_MAX_ARGUMENTS - 1)];
}

FUNCTION float_widen(u64 bits)
{
	u64 sign = (bits >> 31 & 1) << 63, exponent = bits >> 23 & 0xff, fraction = bits & 0x7fffff;

	if (exponent == 0xff)
		return sign | 0x7ffULL << 52 | fraction << 29;
	if (exponent == 0 && fraction == 0)
		return sign;
	if (exponent == 0) { /* subnormal, but normal as a double */
		exponent = 1;
		for (u64 shift = 16; shift; shift /= 2) {
			u64 by = shift & -(((fraction >> (24 - shift)) - 1) >> 63);

			fraction <<= by;
			exponent -= by;
		}
	}
	return sign | (exponent + 1023 - 127) << 52 | (fraction & 0x7fffff) << 29;
}

INLINE u64 argument_fetch(u64 frame, u64 address, u64 size, u64 flags)
{
	if (flags & ABI_OPERAND_THREAD_RELATIVE)
		address += thread_pointer();
	if (flags & ABI_OPERAND_NARROW_ADDRESS)
		address = (u32)address;
	user_read_inline(frame, frame + offsetof(struct abi_frame, word), address, size);
	return frame_at(frame)->word;
}

FUNCTION argument_read(u64 frame, u64 index)
{
	const struct abi_frame *state = frame_at(frame);
	const struct abi_site *site = at(state->site);

	if (index >= site->operand_count)
		return 0;

	const struct abi_operand *operand = operand_of(site, index);
	u64 value = state->registers[at_most(operand->base, ABI_REGISTER_ZERO)] + operand->offset +
	            (state->registers[at_most(operand->index, ABI_REGISTER_ZERO)] << (operand->scale & 3));
	u64 unused_bits = (64 - operand->size * 8) & 63;

	if (operand->kind == ABI_OPERAND_UNREADABLE)
		return fault(frame, ABI_FAULT_UNREADABLE_ARGUMENT, index);
	if (operand->kind == ABI_OPERAND_MEMORY)
		value = argument_fetch(frame, value, operand->size, operand->flags);
	if (operand->flags & ABI_OPERAND_HIGH_BYTE)
		value >>= 8;
	if ((operand->flags & ABI_OPERAND_FLOAT) && operand->size == 4)
		return float_widen(value);
	value <<= unused_bits;
	return operand->flags & ABI_OPERAND_SIGNED ? (u64)((s64)value >> unused_bits) : value >> unused_bits;
}

INLINE u64 number_tag(const struct abi_operand *operand)
{
	if (operand->flags & ABI_OPERAND_FLOAT)
		return ABI_ARGUMENT_FLOAT;
	return operand->flags & ABI_OPERAND_SIGNED ? ABI_ARGUMENT_SIGNED : ABI_ARGUMENT_UNSIGNED;
}

/* Appends one argument with its tag. One that cannot be read is recorded as that, and the clause goes on. */
FUNCTION put_argument(u64 frame, u64 cursor, u64 index)
{
	struct abi_frame *state = frame_at(frame);
	const struct abi_operand *operand = operand_of(at(state->site), index);
	u64 value = argument_read(frame, index), limit = ~0ULL;
	u64 tag = operand->display == ABI_DISPLAY_NUMBER ? number_tag(operand) : ABI_ARGUMENT_NULL;

	if (operand->display >= ABI_DISPLAY_COUNTED_TEXT)
		limit = argument_read(frame, operand->display - ABI_DISPLAY_COUNTED_TEXT);
	if (tag == ABI_ARGUMENT_NULL && value && !state->fault) {
		user_string(frame, cursor + 8, value, limit);
		if (!state->fault) {
			word_at(cursor) = ABI_ARGUMENT_TEXT;
			return cursor + 8 + whole_words(string_copy(cursor + 8, cursor + 8, linked(ABI_STRSIZE)) + 1);
		}
	}
	if (state->fault) {
		tag = state->fault == ABI_FAULT_BAD_ADDRESS ? ABI_ARGUMENT_BAD_ADDRESS : ABI_ARGUMENT_UNREADABLE;
		if (tag == ABI_ARGUMENT_BAD_ADDRESS)
			count(ABI_COUNT_FAULT);
		value = state->fault_value;
		state->fault = 0;
	}
	word_at(cursor) = tag;
	word_at(cursor + 8) = value;
	return cursor + 16;
}

FUNCTION put_arguments(u64 frame, u64 cursor)
{
	const struct abi_site *site = site_of(frame);
	bool shows_any = (site->flags & ABI_SITE_PROVIDER_HAS_PID) && !(site->flags & ABI_SITE_UNCOUNTED_ARGUMENTS);
	u64 total = shows_any ? site->operand_count : site->shown_count;

	word_at(cursor) = total;
	cursor += 8;
	for (u64 i = 0; i < ABI_MAX_ARGUMENTS && i < total; i++)
		cursor = put_argument(frame, cursor, i);
	return cursor;
}

FUNCTION probe_name(u64 frame, u64 to, u64 field)
{
	const struct abi_site *site = site_of(frame);
	u64 length = copy_to_strsize(to, site->names[field % ABI_NAME_COUNT]);

	if (field == ABI_NAME_PROVIDER && (site->flags & ABI_SITE_PROVIDER_HAS_PID)) {
		number_append(to + length, frame_at(frame)->pid, 10);
		byte_at(to + linked(ABI_STRSIZE)) = 0;
	}
	return to;
}

FUNCTION probe_id(u64 frame)
{
	return site_of(frame)->probe;
}

FUNCTION probe_statement(u64 frame, u64 clause)
{
	return *(u32 *)at(site_of(frame)->statements + clause * sizeof(u32));
}

/* epid: one number for each pair of a probe and a statement. */
FUNCTION probe_enabling(u64 frame, u64 clause)
{
	return probe_id(frame) << 32 | probe_statement(frame, clause);
}

EXPORTS(arguments, HOT(argument_read) EXPORT(put_arguments) EXPORT(probe_name) EXPORT(probe_enabling))
