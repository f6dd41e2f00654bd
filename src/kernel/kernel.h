/* What the running kernel tells of itself, as a source of names for the compiler. */
#pragma once

#include "kernel/kallsyms.h"
#include "kernel/types.h"

/* A zeroed one is ready for use, and has read nothing. It must outlast the programs that were compiled with it. */
struct kernel {
	struct kernel_types types;
	struct kallsyms symbols;
};

struct outside_source kernel_source(struct kernel *kernel);
void kernel_free(struct kernel *kernel);
