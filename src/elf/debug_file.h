/* Finding the separate debug file that holds a stripped file's symbols or DWARF. Each function returns NULL if there is
 * none. `root` is searched before "/", and may be NULL. */
#pragma once

#include "elf/elf_file.h"

/* Looks by build id, then by .gnu_debuglink, for a file that has this section. Only one that is proved to belong, by
 * build id or checksum, is taken. */
struct elf_file *debug_file_open(const struct elf_file *file, const char *path, const char *root, const char *section);
/* The file that dwz has made of what several debug files share, and that `debug` names in .gnu_debugaltlink. */
struct elf_file *debug_file_open_shared(const struct elf_file *debug, const char *root);
/* Asks the servers of DEBUGINFOD_URLS, which can take long. */
struct elf_file *debug_file_fetch(const struct elf_file *file, const char *section);
/* MiniDebugInfo: the symbols that Fedora and its kin keep compressed in .gnu_debugdata. */
struct elf_file *debug_file_unpack(const struct elf_file *file);
void debug_file_close(struct elf_file *debug);
