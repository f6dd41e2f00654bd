/* Turning numbers into digits, and aligning fields. */
#include "output/digits.h"

#include <float.h>
#include <stdlib.h>

static const char alphabet[] = "0123456789abcdef";

/* Takes four digits with each division, since the latency of the chain of divisions dominates. */
static char *decimal_before(char *end, uint64_t value)
{
	for (; value >= 10000; value /= 10000) {
		unsigned high = (unsigned)(value % 10000) / 100, low = (unsigned)(value % 10000) % 100;

		*--end = (char)('0' + low % 10);
		*--end = (char)('0' + low / 10);
		*--end = (char)('0' + high % 10);
		*--end = (char)('0' + high / 10);
	}
	do
		*--end = (char)('0' + value % 10);
	while (value /= 10);
	return end;
}

char *digits_before(char *end, uint64_t value, unsigned base)
{
	if (base == 10)
		return decimal_before(end, value);
	do
		*--end = alphabet[value & (base - 1)];
	while (value >>= base == 16 ? 4 : 3);
	return end;
}

static void add_digits(struct buffer *out, uint64_t value, unsigned base)
{
	char room[DIGITS_MAX];
	const char *start = digits_before(room + sizeof(room), value, base);

	buffer_add(out, start, (size_t)(room + sizeof(room) - start));
}

void digits_add_unsigned(struct buffer *out, uint64_t value)
{
	add_digits(out, value, 10);
}

void digits_add_signed(struct buffer *out, int64_t value)
{
	if (value < 0)
		buffer_add_char(out, '-');
	add_digits(out, digits_magnitude(value), 10);
}

void digits_add_hex(struct buffer *out, uint64_t value)
{
	buffer_add_string(out, "0x");
	add_digits(out, value, 16);
}

void digits_add_byte(struct buffer *out, unsigned char byte)
{
	buffer_add(out, (char[]){alphabet[byte >> 4], alphabet[byte & 15]}, 2);
}

void digits_add_double(struct buffer *out, double value)
{
	size_t start = out->size;

	for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
		out->size = start;
		buffer_format(out, "%.*g", precision, value);
		if (strtod(buffer_text(out) + start, NULL) == value)
			return;
	}
}

void digits_add_microseconds(struct buffer *out, uint64_t nanoseconds)
{
	digits_add_unsigned(out, nanoseconds / 1000);
	digits_add_unsigned(out, 1000 + nanoseconds % 1000);
	out->bytes[out->size - 4] = '.';
}

void digits_repeat(struct buffer *out, char character, size_t count)
{
	memset(buffer_extend(out, count), character, count);
}

void digits_align(struct buffer *out, size_t start, int width)
{
	size_t length = out->size - start;
	size_t wanted = digits_magnitude(width);

	if (length >= wanted)
		return;
	digits_repeat(out, ' ', wanted - length);
	if (width > 0) {
		memmove(out->bytes + start + wanted - length, out->bytes + start, length);
		memset(out->bytes + start, ' ', wanted - length);
	}
}
