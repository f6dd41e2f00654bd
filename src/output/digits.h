/* Numbers and padding, appended to a buffer without going through stdio. */
#pragma once

#include <stdint.h>

#include "util/buffer.h"

enum {
	DIGITS_MAX = 22
}; /* of 64 bits in octal */

static inline uint64_t digits_magnitude(int64_t value)
{
	return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* Writes the digits so that they end at `end`, and returns where they start. The base is 8, 10 or 16. */
char *digits_before(char *end, uint64_t value, unsigned base);

void digits_add_unsigned(struct buffer *out, uint64_t value);
void digits_add_signed(struct buffer *out, int64_t value);
/* With 0x in front. */
void digits_add_hex(struct buffer *out, uint64_t value);
/* Two hexadecimal digits. */
void digits_add_byte(struct buffer *out, unsigned char byte);
/* With as few digits as read back to the same value. */
void digits_add_double(struct buffer *out, double value);
/* With three decimals, as trace-event JSON has its times. */
void digits_add_microseconds(struct buffer *out, uint64_t nanoseconds);

void digits_repeat(struct buffer *out, char character, size_t count);
/* Pads what has been added since `start` with spaces, as printf's `*` does: a negative width aligns left. */
void digits_align(struct buffer *out, size_t start, int width);
