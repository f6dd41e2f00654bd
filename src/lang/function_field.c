/* Such a field runs up to the probe's name, of which the provider has only two. */
#include "lang/function_field.h"

#include <stdbool.h>
#include <string.h>

#include "lang/lexer.h"
#include "util/vector.h"

#define AFTER_DESCRIPTION " \t\r\n,/{"

const char *function_field_start(const char *text)
{
	if (strncmp(text, "pid", 3) != 0 || !text[3] || !strchr("0123456789$*:", text[3]))
		return NULL;

	size_t length = lexer_description_length(text);
	const char *module = memchr(text, ':', length);
	const char *end = module ? memchr(module + 1, ':', length - (size_t)(module + 1 - text)) : NULL;

	return end ? end + 1 : NULL;
}

/* The length of ":entry" or its kin there, if that ends a description; else 0. */
static size_t ending_length(const char *at)
{
	static const char *const endings[] = {":entry", ":return", ":*", ":"};

	for (size_t i = 0; i < ARRAY_SIZE(endings) && at[-1] != ':'; i++) {
		size_t length = strlen(endings[i]);

		if (!strncmp(at, endings[i], length) && strchr(AFTER_DESCRIPTION, at[length]))
			return length;
	}
	return 0;
}

size_t function_field_extend(const char *text, size_t plain_length)
{
	const char *start = function_field_start(text), *end = text + plain_length;
	const char *colon = start ? memchr(start, ':', (size_t)(end - start)) : NULL;

	/* One colon makes four plain fields, unless it is that of Go's "type:.eq.T". */
	if (!start || (colon && colon[1] != ':' && colon[1] != '.' && strchr(AFTER_DESCRIPTION, *end)))
		return plain_length;
	for (const char *at = start; *at && *at != '\n' && at - text < LIMIT_NAME_LENGTH; at++)
		if (ending_length(at))
			return (size_t)(at - text) + ending_length(at);
	return plain_length;
}
