/* The code to which a signal handler returns, where it has no entry in .eh_frame: musl's __restore_rt. */
#pragma once

#include "elf/cfi.h"

/* Takes a table that is in order. Returns whether it has appended rows. */
bool signal_return_add_rows(const struct elf_file *file, struct cfi_table *table);
