/* A probe's name is written with `__` in C, and shown with `-`. */
#pragma once

#include <stddef.h>

/* Writes the name to `out`, which may be `name` itself, with `-` for each `__`, cut to fit. Returns `out`. */
char *dashes_put(const char *name, char *out, size_t size);
