/* Writing a file so that a reader sees all of it or none. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "util/error.h"

/* Puts a new file in the path's place, with the old one's permissions. Returns 0 or -errno, which it also leaves in
 * errno. */
int replace_file(const char *path, const void *bytes, size_t size);
/* Whether replace_file() would write into the path instead: a FIFO, a device, or a link such as /dev/stdout. */
bool replace_is_stream(const char *path);
/* Fails unless the path is a regular file or absent, in a folder where a file can be made. */
int replace_check(const char *path, struct error *error);
