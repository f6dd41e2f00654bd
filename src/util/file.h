/* Opening, reading and writing files whose paths and contents come from anyone. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"

/* Opens a regular file for reading, without blocking and without ever opening a device or a FIFO. Returns the
 * descriptor or a negative errno, which is -ENOEXEC for any other kind of file. */
int file_open(const char *format, ...) PRINTF_LIKE(1);
/* Whether all `size` bytes could be read. */
bool file_read_at(int descriptor, uint64_t offset, void *bytes, size_t size);
/* Appends all that is left to read. Returns 0, -EFBIG once `contents` is longer than `limit`, or read()'s -errno. */
int file_read_all(int descriptor, size_t limit, struct buffer *contents);
/* The same for the result of file_open(), whose error it passes on. */
int file_read_and_close(int descriptor, size_t limit, struct buffer *contents);
/* Writes every byte, and waits for the reader even if the descriptor is non-blocking. Returns 0 or -errno. */
int file_write_all(int descriptor, const void *bytes, size_t size);
/* Removes the " (deleted)" that /proc puts after a path. Returns whether it was there. */
bool file_trim_deleted(char *path);
/* The path of an open file, with links resolved; or `fallback` if /proc cannot tell. */
void file_real_path(int descriptor, const char *fallback, char path[PATH_MAX]);
/* Each file that is traced takes a descriptor, and without uprobe_multi each site does too. */
void file_raise_descriptor_limit(void);
/* Whether a descriptor that has just been made can be kept, and still leave enough for reading /proc. Running out there
 * would make a process look as if it had gone. */
bool file_may_keep(int descriptor);
