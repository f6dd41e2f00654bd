/* From JSON back to numbers and bytes. */
#include "recording/fields.h"

#include <stdio.h>
#include <stdlib.h>

#include "output/json.h"

#define HEX_DIGITS "0123456789abcdef"

bool field_wide_of(const json_t *value, __int128_t *number)
{
	const char *text = json_string_value(value);

	*number = json_integer_value(value);
	if (!text)
		return json_is_integer(value);

	const char *digits = text + (*text == '-');
	__uint128_t result = 0, most = ~(__uint128_t)0 >> 1;

	if (!*digits || digits + strspn(digits, "0123456789") != text + json_string_length(value))
		return false;
	for (; *digits; digits++)
		if (result > most / 10 || (result = result * 10 + (unsigned)(*digits - '0')) > most)
			return false;
	*number = *text == '-' ? -(__int128_t)result : (__int128_t)result;
	return true;
}

static bool read_between(const json_t *value, __int128_t least, __int128_t most, uint64_t *bits)
{
	__int128_t number;
	bool is_valid = field_wide_of(value, &number) && number >= least && number <= most;

	*bits = is_valid ? (uint64_t)number : 0;
	return is_valid;
}

bool field_signed_of(const json_t *value, int64_t *number)
{
	return read_between(value, INT64_MIN, INT64_MAX, (uint64_t *)number);
}

bool field_signed(const json_t *object, const char *name, int64_t *number)
{
	return field_signed_of(json_object_get(object, name), number);
}

bool field_unsigned(const json_t *object, const char *name, uint64_t *number)
{
	return read_between(json_object_get(object, name), 0, UINT64_MAX, number);
}

bool field_id(const json_t *object, const char *name, uint32_t *id)
{
	uint64_t number;
	bool is_valid = read_between(json_object_get(object, name), 0, UINT32_MAX, &number);

	*id = (uint32_t)number;
	return is_valid;
}

const char *field_text(const json_t *object, const char *name)
{
	return json_string_value(json_object_get(object, name));
}

const char *field_text_or_empty(const json_t *object, const char *name)
{
	const char *text = field_text(object, name);

	return text ? text : "";
}

static int digit_value(char digit)
{
	return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

bool field_add_hex(struct buffer *out, const json_t *hex)
{
	const char *digits = json_string_value(hex);
	size_t size = json_string_length(hex);

	if (!digits || size % 2 || strspn(digits, HEX_DIGITS) != size)
		return false;
	for (size_t at = 0; at < size; at += 2)
		buffer_add_char(out, (char)(digit_value(digits[at]) << 4 | digit_value(digits[at + 1])));
	return true;
}

static struct value text_of(const json_t *string)
{
	return (struct value){VALUE_TEXT, (uint32_t)json_string_length(string), .bytes = json_string_value(string)};
}

bool field_bytes(const json_t *object, const char *name, struct buffer *room, struct value *value)
{
	char hex_name[32];

	*value = text_of(json_object_get(object, name));
	snprintf(hex_name, sizeof(hex_name), "%s_hex", name);
	room->size = 0;
	if (value->bytes && field_add_hex(room, json_object_get(object, hex_name)))
		*value = (struct value){VALUE_TEXT, (uint32_t)room->size, .bytes = buffer_text(room)};
	return value->bytes != NULL;
}

bool field_scalar_of(const json_t *json, struct value *value)
{
	const char *text = json_string_value(json);
	__int128_t number;

	*value = (struct value){.kind = VALUE_FLOAT, .size = sizeof(uint64_t)};
	if (json_is_real(json)) {
		memcpy(&value->number, &(double){json_real_value(json)}, sizeof(double));
	} else if (field_wide_of(json, &number) && number >= INT64_MIN && number <= UINT64_MAX &&
	           (!text ||
	            (text[*text == '-'] != '0' && (number > JSON_LARGEST_EXACT || number < -JSON_LARGEST_EXACT)))) {
		value->kind = number > INT64_MAX ? VALUE_UNSIGNED : VALUE_SIGNED;
		value->number = (uint64_t)number;
	} else {
		*value = text_of(json);
		return text != NULL;
	}
	return true;
}

bool field_pointer_of(const json_t *json, struct value *value)
{
	const char *text = json_string_value(json);
	size_t size = json_string_length(json);

	if (size < 3 || size > 18 || strncmp(text, "0x", 2) != 0 || strspn(text + 2, HEX_DIGITS) != size - 2 ||
	    (text[2] == '0' && size > 3))
		return false;
	*value = (struct value){VALUE_POINTER, sizeof(uint64_t), .number = strtoull(text, NULL, 16)};
	return true;
}

static void add_members(struct buffer *out, json_t *object)
{
	const char *name;
	json_t *member;

	buffer_add_char(out, '{');
	json_object_foreach(object, name, member)
	{
		json_write_comma(out);
		json_write_text(out, name);
		buffer_add_char(out, ':');
		field_add_json(out, member);
	}
	buffer_add_char(out, '}');
}

/* Not json_dumps(), which leaves some of a terminal's control characters unescaped. */
void field_add_json(struct buffer *out, json_t *value)
{
	if (json_is_object(value)) {
		add_members(out, value);
	} else if (json_is_array(value)) {
		buffer_add_char(out, '[');
		for (size_t i = 0; i < json_array_size(value); i++) {
			json_write_comma(out);
			field_add_json(out, json_array_get(value, i));
		}
		buffer_add_char(out, ']');
	} else if (json_is_string(value)) {
		json_write_string(out, json_string_value(value), json_string_length(value));
	} else if (json_is_integer(value)) {
		json_write_signed(out, json_integer_value(value));
	} else if (json_is_real(value)) {
		json_write_double(out, json_real_value(value));
	} else {
		buffer_add_string(out, json_is_true(value) ? "true" : json_is_false(value) ? "false" : "null");
	}
}
