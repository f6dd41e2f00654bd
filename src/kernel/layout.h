/* What the in-kernel runtime needs to be told of the kernel: see abi/kernel.h. */
#pragma once

#include "abi/kernel.h"
#include "kernel/kernel.h"
#include "util/error.h"

int kernel_find_members(struct kernel *kernel, struct abi_kernel *layout, struct error *error);

struct code_bounds {
	VECTOR(uint64_t) addresses; /* the caller frees them */
};

/* There are none if the symbols are hidden. */
struct code_bounds kernel_find_code_bounds(struct kernel *kernel);
