/* The values of --format, as far as the command line must know them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "util/error.h"

struct output_format {
	const char *name;
	const char *summary; /* one line, for --help */
	bool needs_context;  /* records must carry their time and entity: the code generator's `record_context` */
	const struct output_methods *methods;
};

/* NULL names the default, text. Fails with -EINVAL, and lists the formats. */
const struct output_format *output_format_find(const char *name, struct error *error);
/* NULL after the last one. */
const struct output_format *output_format_at(size_t index);
