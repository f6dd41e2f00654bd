/* C++ names as their source has them. A zeroed demangler is ready. */
#pragma once

#include <stdbool.h>

#include "util/table.h"

struct demangler {
	bool has_looked;
	void *library;
	char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);
	struct table names;
};

/* Returns the name itself if it is not mangled, or if the machine has no C++ library. */
const char *demangler_name(struct demangler *demangler, const char *name);
void demangler_free(struct demangler *demangler);
