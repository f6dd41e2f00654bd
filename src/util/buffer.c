/* Growing and formatting into byte buffers. */
#include "util/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void buffer_grow(struct buffer *buffer, size_t extra)
{
	buffer->capacity = (buffer->size + extra) * 2 + 64;
	buffer->bytes = memory_resize(buffer->bytes, buffer->capacity, 1);
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
	char *end = buffer_extend(buffer, 0);
	size_t room = buffer->capacity - buffer->size;
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(end, room, format, arguments);
	va_end(arguments);
	if (length < 0)
		return;
	end = buffer_extend(buffer, (size_t)length);
	if ((size_t)length >= room) {
		va_start(arguments, format);
		vsnprintf(end, (size_t)length + 1, format, arguments);
		va_end(arguments);
	}
}

const char *buffer_text(struct buffer *buffer)
{
	*buffer_extend(buffer, 0) = '\0';
	return buffer->bytes;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){0};
}
