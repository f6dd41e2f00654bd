/* Unwind rules for Go code. */
#pragma once

#include "elf/cfi.h"

/* Returns whether it has appended rows. */
bool go_frames_add(const struct elf_file *file, struct cfi_table *table);
