/* Downloading debug files by their build id. */
#pragma once

#include <stddef.h>

/* Returns a descriptor, or a negative number if DEBUGINFOD_URLS is not set or no server has the file. */
int debuginfod_fetch(const void *build_id, size_t size);
