/* Keeping untrusted bytes harmless as text. */
#pragma once

#include "util/buffer.h"

/* The length of the well-formed UTF-8 character at the start of `bytes`, or 0 if there is none. */
size_t utf8_length(const char *bytes, size_t size);

/* Appends the bytes, with \xNN for malformed UTF-8 and for every control character but newline and tab. */
void escape_for_terminal(struct buffer *out, const char *bytes, size_t size);
