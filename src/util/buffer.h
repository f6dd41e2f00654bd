/* A growable run of bytes. A zeroed buffer is empty; setting `size` lower cuts it. */
#pragma once

#include <string.h>

#include "util/memory.h"

struct buffer {
	char *bytes;
	size_t size;
	size_t capacity;
};

void buffer_grow(struct buffer *buffer, size_t extra);

/* Lengthens the buffer, and returns the new bytes for the caller to fill. */
static inline char *buffer_extend(struct buffer *buffer, size_t size)
{
	if (!buffer->bytes || size >= buffer->capacity - buffer->size)
		buffer_grow(buffer, size);
	buffer->size += size;
	return buffer->bytes + buffer->size - size;
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
	if (size)
		memcpy(buffer_extend(buffer, size), bytes, size);
}

static inline void buffer_add_char(struct buffer *buffer, char character)
{
	*buffer_extend(buffer, 1) = character;
}

static inline void buffer_add_string(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* The contents with a NUL after them, valid until the next change. */
const char *buffer_text(struct buffer *buffer);
void buffer_free(struct buffer *buffer);
