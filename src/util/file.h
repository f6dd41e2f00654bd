/* Reading a whole file, pipe or /proc entry. */
#pragma once

#include "util/buffer.h"

/* Appends all that is left to read. Returns 0, -EFBIG once `contents` is longer than `limit`, or read()'s -errno. */
int file_read_all(int descriptor, size_t limit, struct buffer *contents);
