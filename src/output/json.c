/* JSON strings and numbers. */
#include "output/json.h"

#include <math.h>

#include "output/digits.h"
#include "util/escape.h"

static void write_escape(struct buffer *out, unsigned char byte)
{
	static const char short_forms[] = {['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\t'] = 't', ['\r'] = 'r'};

	if (byte < sizeof(short_forms) && short_forms[byte]) {
		buffer_add(out, (char[]){'\\', short_forms[byte]}, 2);
	} else {
		buffer_add_string(out, "\\u00");
		digits_add_byte(out, byte);
	}
}

/* Copies the leading bytes that need no escape, and returns how many they are. */
static size_t write_plain(struct buffer *out, const char *bytes, size_t size)
{
	char *to = buffer_extend(out, size);
	size_t count = 0;

	for (char byte; count < size && (byte = bytes[count]) >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; count++)
		to[count] = byte;
	out->size -= size - count;
	return count;
}

bool json_write_string(struct buffer *out, const char *bytes, size_t size)
{
	bool is_valid = true;

	buffer_add_char(out, '"');
	for (size_t at = write_plain(out, bytes, size); at < size; at += write_plain(out, bytes + at, size - at)) {
		size_t length = utf8_length(bytes + at, size - at);

		if (length == 0) {
			buffer_add_string(out, "\\ufffd");
			is_valid = false;
			length = 1;
		} else if (length == 1 || ((unsigned char)bytes[at] == 0xc2 && (unsigned char)bytes[at + 1] < 0xa0)) {
			write_escape(out, (unsigned char)bytes[at + length - 1]);
		} else {
			buffer_add(out, bytes + at, length);
		}
		at += length;
	}
	buffer_add_char(out, '"');
	return is_valid;
}

void json_write_text(struct buffer *out, const char *text)
{
	json_write_string(out, text, strlen(text));
}

void json_write_text_or_null(struct buffer *out, const char *text)
{
	if (text)
		json_write_text(out, text);
	else
		buffer_add_string(out, "null");
}

void json_write_hex(struct buffer *out, const char *bytes, size_t size)
{
	buffer_add_char(out, '"');
	for (size_t i = 0; i < size; i++)
		digits_add_byte(out, (unsigned char)bytes[i]);
	buffer_add_char(out, '"');
}

static void write_integer(struct buffer *out, bool is_negative, uint64_t magnitude)
{
	if (magnitude > JSON_LARGEST_EXACT)
		buffer_add_char(out, '"');
	if (is_negative)
		buffer_add_char(out, '-');
	digits_add_unsigned(out, magnitude);
	if (magnitude > JSON_LARGEST_EXACT)
		buffer_add_char(out, '"');
}

void json_write_signed(struct buffer *out, int64_t value)
{
	write_integer(out, value < 0, digits_magnitude(value));
}

void json_write_unsigned(struct buffer *out, uint64_t value)
{
	write_integer(out, false, value);
}

void json_write_wide(struct buffer *out, __int128_t value)
{
	__uint128_t magnitude = value < 0 ? -(__uint128_t)value : (__uint128_t)value;
	char digits[41], *end = digits + sizeof(digits), *start = end;

	if (magnitude <= UINT64_MAX) {
		write_integer(out, value < 0, (uint64_t)magnitude);
		return;
	}
	for (; magnitude; magnitude /= 10)
		*--start = (char)('0' + magnitude % 10);
	if (value < 0)
		*--start = '-';
	json_write_string(out, start, (size_t)(end - start));
}

void json_write_double(struct buffer *out, double value)
{
	if (isfinite(value))
		digits_add_double(out, value);
	else
		json_write_text(out, isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
}

void json_write_comma(struct buffer *out)
{
	if (out->size && out->bytes[out->size - 1] != '[' && out->bytes[out->size - 1] != '{')
		buffer_add_char(out, ',');
}
