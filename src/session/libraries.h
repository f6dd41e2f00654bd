/* The built-in D libraries about the kernel. They need its types, so each is read only for a script that names it. */
#pragma once

#include "session/scripts.h"

/* Returns a bit for each library that the text calls for. */
unsigned libraries_named_in(const char *text, size_t size);
/* The libraries, in the order in which they must be read; NULL after the last. */
const struct script *libraries_at(size_t index);
