/* Composing the text of an error. */
#include "util/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static int add_text(struct error *error, size_t at, const char *format, va_list arguments)
{
	vsnprintf(error->text + at, sizeof(error->text) - at, format, arguments);
	return -error->code;
}

int error_set(struct error *error, int code, const char *format, ...)
{
	va_list arguments;

	error->code = code;
	error->tag = NULL;
	va_start(arguments, format);
	add_text(error, 0, format, arguments);
	va_end(arguments);
	return -code;
}

int error_from_errno(struct error *error, const char *format, ...)
{
	va_list arguments;

	error->code = errno ? errno : EIO;
	error->tag = NULL;
	va_start(arguments, format);
	add_text(error, 0, format, arguments);
	va_end(arguments);
	return error_append(error, ": %s", strerror(error->code));
}

int error_append(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	int result = add_text(error, strlen(error->text), format, arguments);
	va_end(arguments);
	return result;
}
