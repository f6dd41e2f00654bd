/* The table of output formats. */
#include <errno.h>

#include "output/output.h"

static const struct output_format formats[] = {
	{.name = "text", .summary = "DTrace's layout", .methods = &text_methods},
};

const struct output_format *output_format_at(size_t index)
{
	return index < ARRAY_SIZE(formats) ? &formats[index] : NULL;
}

const struct output_format *output_format_find(const char *name, struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!name || strcmp(name, formats[i].name) == 0)
			return &formats[i];
	error_set(error, EINVAL, "there is no format '%s'\n  --format takes one of:", name);
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		error_append(error, " %s", formats[i].name);
	return NULL;
}
