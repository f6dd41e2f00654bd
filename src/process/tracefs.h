/* Reading tracefs, where the kernel describes its tracepoints. That takes root. Nothing is mounted for others to see.
 */
#pragma once

#include <stdbool.h>

#include "util/buffer.h"

/* Appends the file at that path within tracefs. Returns 0 or a negative errno. */
int tracefs_read(struct buffer *text, const char *format, ...) PRINTF_LIKE(2);

/* A line of an event's `format` file. */
struct tracefs_field {
	char type[128], name[64];
	unsigned offset, size;
};

/* Reads the next field but for the common ones, and moves the text past it. Returns false at the end. */
bool tracefs_next_field(const char **text, struct tracefs_field *field);
