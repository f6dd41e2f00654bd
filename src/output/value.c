/* Narrowing, taking apart and comparing traced values. */
#include "output/value.h"

#include <string.h>

#include "util/escape.h"

static uint64_t extend(uint64_t word, unsigned bits, bool is_signed)
{
	if (bits == 0 || bits >= 64)
		return word;
	word <<= 64 - bits;
	return is_signed ? (uint64_t)((int64_t)word >> (64 - bits)) : word >> (64 - bits);
}

struct value value_from_word(const struct type *type, uint64_t word)
{
	struct value value = {.type = type, .size = sizeof(word), .number = word};

	if (type->kind == TYPE_INTEGER) {
		value.kind = type->is_signed ? VALUE_SIGNED : VALUE_UNSIGNED;
		value.size = type->size;
		value.number = extend(word, type->size * 8, type->is_signed);
	} else {
		value.kind = type->kind == TYPE_FLOAT ? VALUE_FLOAT : VALUE_POINTER;
	}
	return value;
}

struct value value_from_signed(int64_t number)
{
	return (struct value){.kind = VALUE_SIGNED, .size = sizeof(number), .number = (uint64_t)number};
}

static struct value part_of(const struct value *whole, const struct type *type, size_t offset, uint32_t size)
{
	struct value part = {.kind = VALUE_UNREADABLE, .type = type};
	uint64_t word = 0;

	if (offset > whole->size || size > whole->size - offset)
		return part;
	part.bytes = whole->bytes + offset;
	if (type->kind == TYPE_STRING) {
		part.kind = VALUE_TEXT;
		part.size = (uint32_t)strnlen(part.bytes, size);
	} else if (type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCT || type->kind == TYPE_UNION) {
		part.kind = VALUE_BYTES;
		part.size = size;
	} else if (type->kind == TYPE_FLOAT && size == sizeof(float)) {
		float narrow;

		memcpy(&narrow, part.bytes, size);
		memcpy(&word, &(double){narrow}, sizeof(word));
		part = value_from_word(type, word);
	} else if (size <= sizeof(word)) {
		memcpy(&word, part.bytes, size);
		part = value_from_word(type, word);
	}
	return part;
}

struct value value_member(const struct value *whole, const struct member *member)
{
	struct value part = part_of(whole, member->type, member->offset, member->size);

	if (member->bit_width)
		part.number = extend(part.number >> member->bit_offset, member->bit_width, member->type->is_signed);
	return part;
}

size_t value_element_count(const struct value *whole)
{
	return whole->type->size ? whole->type->count : 0;
}

struct value value_element(const struct value *whole, size_t index)
{
	uint32_t size = whole->type->size / whole->type->count;

	return part_of(whole, whole->type->target, index * size, size);
}

double value_double(const struct value *value)
{
	double result;

	memcpy(&result, &value->number, sizeof(result));
	return result;
}

size_t value_depth(const struct value *stack)
{
	return stack->size / sizeof(uint64_t);
}

uint64_t value_frame(const struct value *stack, size_t index)
{
	uint64_t address;

	memcpy(&address, stack->bytes + index * sizeof(address), sizeof(address));
	return address;
}

struct value value_as_text(const struct value *value)
{
	const struct type *type = value->type;

	if (value->kind != VALUE_BYTES || type->kind != TYPE_ARRAY || type->target->kind != TYPE_INTEGER ||
	    type->target->size != 1)
		return *value;

	size_t length = strnlen(value->bytes, value->size);

	for (size_t at = length; at < value->size; at++)
		if (value->bytes[at])
			return *value;
	for (size_t at = 0, step; at < length; at += step) {
		unsigned char byte = (unsigned char)value->bytes[at];

		step = utf8_length(value->bytes + at, length - at);
		if (step == 0 || byte == 0x7f || (byte < ' ' && !strchr("\t\n\r", byte)))
			return *value;
	}
	return (struct value){.kind = VALUE_TEXT, .type = type, .bytes = value->bytes, .size = (uint32_t)length};
}

static int compare_numbers(uint64_t left, uint64_t right)
{
	return (left > right) - (left < right);
}

int value_compare(const struct value *left, const struct value *right)
{
	if (!left->bytes || !right->bytes)
		return compare_numbers(left->number, right->number);
	if (left->pid != right->pid)
		return compare_numbers(left->pid, right->pid);

	int order = memcmp(left->bytes, right->bytes, left->size < right->size ? left->size : right->size);

	return order ? order : compare_numbers(left->size, right->size);
}
