/* Heap allocation that cannot fail. */
#include "util/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void memory_exhausted(void)
{
	fputs("sdttrace: out of memory\n", stderr);
	_exit(1);
}

static void *checked(void *pointer)
{
	if (!pointer)
		memory_exhausted();
	return pointer;
}

void *memory_new(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

void *memory_resize(void *items, size_t count, size_t size)
{
	return checked(reallocarray(items, count ? count : 1, size ? size : 1));
}

char *memory_string(const char *text)
{
	return checked(strdup(text));
}

char *memory_format(const char *format, ...)
{
	char *text;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	return checked(text);
}
