/* C++ and Rust symbols, as their source names them. A zeroed demangler is ready. */
#pragma once

#include <stdbool.h>

#include "util/buffer.h"
#include "util/table.h"

enum demangled_form {
	DEMANGLE_WHOLE,
	DEMANGLE_NAME, /* with no parameters and no result */
};

/* Replaces the text. Returns false if the name is not mangled, or is malformed. */
bool demangle(const char *name, enum demangled_form form, struct buffer *text);

struct demangler {
	struct table names; /* a cache: mangled name -> demangled name, or NULL */
};

/* Returns the name itself if it is not mangled, or is malformed. Any other result lasts as long as the demangler. */
const char *demangler_name(struct demangler *demangler, const char *name);
void demangler_free(struct demangler *demangler);
