/* Which package would bring a file's symbols and DWARF. */
#pragma once

#include "elf/object.h"
#include "util/buffer.h"

/* Appends what to do, as "install libc6-dbg". */
void package_add_debug_advice(struct buffer *text, const struct object *object);
