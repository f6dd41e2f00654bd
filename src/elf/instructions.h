/* Which instructions the kernel can put a uprobe on. */
#pragma once

#include "elf/object.h"

/* Why no uprobe can go at that offset in the file, as a phrase about a function that starts there; or NULL. */
const char *instruction_problem(const struct object *object, uint64_t offset);
