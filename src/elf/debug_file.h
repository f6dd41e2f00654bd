/* Finding the separate debug file that holds a stripped file's symbols. */
#pragma once

#include "elf/elf_file.h"

/* Looks by build id, then by .gnu_debuglink, under `root` (which may be NULL) and then under "/". Only a file that is
 * proved to belong, by build id or checksum, is taken. Returns NULL if there is none. */
struct elf_file *debug_file_open(const struct elf_file *file, const char *path, const char *root);
void debug_file_close(struct elf_file *debug);
