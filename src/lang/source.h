/* Places in D text, and the errors that point at them. */
#pragma once

#include <stdint.h>

#include "util/error.h"

struct source_file {
	const char *name; /* a path, or "<description>" for text from the command line */
	const char *text;
	size_t size;
};

struct position {
	const struct source_file *file;
	uint32_t line, column; /* from 1 */
	uint32_t offset;
};

/* Sets "FILE:LINE:COLUMN: TEXT", followed by that line and a caret. Returns -EINVAL. */
int source_error(struct error *error, struct position position, const char *tag, const char *format, ...)
	PRINTF_LIKE(4);
