/* Writing JSON's scalars straight into a buffer: building a tree for each record would be too slow. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"

/* A quoted string that is valid JSON, and harmless on a terminal, for any bytes. Returns false if some were not UTF-8;
 * each of those is written as U+FFFD. */
bool json_write_string(struct buffer *out, const char *bytes, size_t size);
void json_write_text(struct buffer *out, const char *text);
/* As json_write_text(), or null. */
void json_write_text_or_null(struct buffer *out, const char *text);
/* A quoted string of two hexadecimal digits for each byte. */
void json_write_hex(struct buffer *out, const char *bytes, size_t size);

#define JSON_LARGEST_EXACT ((1LL << 53) - 1)

/* A number if a double holds it exactly, else a string of its digits: many readers have only doubles. */
void json_write_signed(struct buffer *out, int64_t value);
void json_write_unsigned(struct buffer *out, uint64_t value);
void json_write_wide(struct buffer *out, __int128_t value);
/* Infinities and NaN become the strings "inf", "-inf" and "nan". */
void json_write_double(struct buffer *out, double value);

/* Adds a comma, unless an array or object has just been opened. */
void json_write_comma(struct buffer *out);

/* Starts a member that is not the first of its object. The name is a literal. */
#define JSON_FIELD(out, name) buffer_add_string((out), ",\"" name "\":")
