/* C++ and Rust symbols, as their source names them. A zeroed demangler is ready. */
#pragma once

#include "util/table.h"

struct demangler {
	struct table names; /* a cache: mangled name -> demangled name, or NULL */
};

/* Returns the name itself if it is not mangled, or is malformed. Any other result lasts as long as the demangler. */
const char *demangler_name(struct demangler *demangler, const char *name);
void demangler_free(struct demangler *demangler);
