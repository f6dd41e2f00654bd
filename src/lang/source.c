/* Error texts that quote a line of D and point into it. */
#include "lang/source.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#include "lang/failure.h"
#include "util/escape.h"

/* Bytes of a long line that are shown on each side of the caret. */
enum {
	CONTEXT = 100
};

static bool is_continuation(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* Adds one column for each character, so that the caret can be placed by counting. Returns their number. */
static int add_columns(struct buffer *out, const char *text, const char *end)
{
	int columns = 0;

	for (; text < end; columns++) {
		size_t length = utf8_length(text, (size_t)(end - text));

		if (length == 0 || (unsigned char)*text < ' ' || *text == 0x7f) {
			buffer_add_char(out, ' ');
			text++;
		} else {
			buffer_add(out, text, length);
			text += length;
		}
	}
	return columns;
}

static void quote_line(struct error *error, struct position position)
{
	const char *text = position.file->text, *limit = text + position.file->size;
	const char *at = position.offset < position.file->size ? text + position.offset : limit;
	const char *start = at, *end = at;
	struct buffer line = {0};

	while (start > text && start[-1] != '\n' && start[-1] != '\r' && at - start < CONTEXT)
		start--;
	while (start < at && is_continuation(*start))
		start++;
	while (end < limit && *end != '\n' && *end != '\r' && end - at < CONTEXT)
		end++;
	int caret = add_columns(&line, start, at);
	add_columns(&line, at, end);
	if (line.size)
		error_append(error, "\n  %s\n  %*s^", buffer_text(&line), caret, "");
	buffer_free(&line);
}

static void describe(struct error *error, struct position position, const char *tag, const char *format,
                     va_list arguments)
{
	char text[1024];

	vsnprintf(text, sizeof(text), format, arguments);
	if (position.file) {
		error_set(error, EINVAL, "%s:%u:%u: %s", position.file->name, position.line, position.column, text);
		quote_line(error, position);
	} else {
		error_set(error, EINVAL, "%s", text);
	}
	error->tag = tag;
}

int source_error(struct error *error, struct position position, const char *tag, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	describe(error, position, tag, format, arguments);
	va_end(arguments);
	return -EINVAL;
}

void failure_raise(const struct failure *failure, struct position position, const char *tag, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	describe(failure->error, position, tag, format, arguments);
	va_end(arguments);
	longjmp(*failure->escape, 1);
}
