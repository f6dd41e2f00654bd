/* -G: an object file with nothing in it, for builds that expect to link one. */
#pragma once

#include <stdbool.h>

#include "util/buffer.h"
#include "util/error.h"

/* It is for the machine of the ELF file `model`. If that is NULL or no ELF file, as under LTO, it is for this one. */
int empty_object_write(struct buffer *out, const char *model, bool is_32_bit, struct error *error);
