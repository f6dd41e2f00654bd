/* From the bytes of a record or key to values. */
#include "consume/decode.h"

#include <string.h>

#include "abi/record.h"
#include "util/memory.h"

/* Takes `size` bytes and their padding. */
static const char *take(struct decoder *decoder, uint64_t size)
{
	const char *start = decoder->at;

	if (size > decoder->left || ROUND_UP(size, 8) > decoder->left)
		return NULL;
	decoder->at += ROUND_UP(size, 8);
	decoder->left -= ROUND_UP(size, 8);
	return start;
}

bool decode_bytes(struct decoder *decoder, void *bytes, size_t size)
{
	const char *start = take(decoder, size);

	if (start)
		memcpy(bytes, start, size);
	return start != NULL;
}

bool decode_word(struct decoder *decoder, uint64_t *word)
{
	return decode_bytes(decoder, word, sizeof(*word));
}

bool decode_text(struct decoder *decoder, struct value *value)
{
	size_t length = strnlen(decoder->at, decoder->left);

	*value = (struct value){.kind = VALUE_TEXT, .size = (uint32_t)length, .bytes = take(decoder, length + 1)};
	return value->bytes != NULL;
}

static bool decode_stack(struct decoder *decoder, struct value *value)
{
	struct abi_stack stack;

	if (!decode_bytes(decoder, &stack, sizeof(stack)))
		return false;
	value->kind = VALUE_STACK;
	value->pid = stack.pid;
	value->is_cut = stack.is_cut;
	value->size = stack.depth * sizeof(uint64_t);
	value->bytes = take(decoder, value->size);
	return value->bytes != NULL;
}

bool decode_value(struct decoder *decoder, const struct type *type, struct value *value)
{
	uint64_t word = 0;
	bool is_whole;

	*value = (struct value){.type = type};
	switch (type->kind) {
	case TYPE_STRING:
		is_whole = decode_text(decoder, value);
		value->type = type;
		return is_whole;
	case TYPE_ARRAY:
	case TYPE_STRUCT:
	case TYPE_UNION:
		value->kind = VALUE_BYTES;
		value->bytes = decode_word(decoder, &word) ? take(decoder, word) : NULL;
		value->size = (uint32_t)word;
		return value->bytes != NULL;
	case TYPE_STACK:
		return decode_stack(decoder, value);
	case TYPE_SYMBOL:
	case TYPE_MODULE:
	case TYPE_ADDRESS:
		is_whole = decode_word(decoder, &word) && decode_word(decoder, &value->number);
		value->kind = type->kind == TYPE_SYMBOL   ? VALUE_SYMBOL
		              : type->kind == TYPE_MODULE ? VALUE_MODULE
		                                          : VALUE_ADDRESS;
		value->pid = (uint32_t)word;
		return is_whole;
	default:
		is_whole = decode_word(decoder, &word);
		*value = value_from_word(type, word);
		return is_whole;
	}
}

bool decode_argument(struct decoder *decoder, const struct probe_parameter *parameter, struct value *value)
{
	static const enum value_kind kinds[] = {
		[ABI_ARGUMENT_SIGNED] = VALUE_SIGNED,
		[ABI_ARGUMENT_UNSIGNED] = VALUE_UNSIGNED,
		[ABI_ARGUMENT_FLOAT] = VALUE_FLOAT,
		[ABI_ARGUMENT_TEXT] = VALUE_TEXT,
		[ABI_ARGUMENT_NULL] = VALUE_NULL,
		[ABI_ARGUMENT_BAD_ADDRESS] = VALUE_BAD_ADDRESS,
		[ABI_ARGUMENT_UNREADABLE] = VALUE_UNREADABLE,
	};
	const struct type *type = parameter ? parameter->type : NULL;
	uint64_t tag;

	if (!decode_word(decoder, &tag) || tag >= ARRAY_SIZE(kinds))
		return false;
	*value = (struct value){.kind = kinds[tag], .size = sizeof(uint64_t)};
	if (value->kind == VALUE_TEXT ? !decode_text(decoder, value) : !decode_word(decoder, &value->number))
		return false;
	if (type && value->kind <= VALUE_UNSIGNED)
		*value = value_from_word(type, value->number);
	value->type = type;
	return true;
}
