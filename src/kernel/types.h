/* The running kernel's types, functions and tracepoints, from its BTF, as D's types. Nothing is read until the first
 * question. Modules are not looked at. What these functions return lives as long as the `kernel_types`. */
#pragma once

#include "lang/outside.h"
#include "util/table.h"

/* A zeroed one is ready for use. */
struct kernel_types {
	struct btf *btf;
	bool has_tried;
	struct type **imported; /* by BTF id */
	struct arena arena;
};

void kernel_types_free(struct kernel_types *types);
/* NULL if the kernel has none. */
const struct btf *kernel_types_btf(struct kernel_types *types);
const struct type *kernel_types_import(struct kernel_types *types, uint32_t id);

/* These return NULL for an unknown name. */
const struct type *kernel_types_find(struct kernel_types *types, enum outside_name kind, const char *name);
const struct type *kernel_types_find_enumerator(struct kernel_types *types, const char *name, int64_t *value);
/* The type of a function. BTF has few of the variables. */
const struct type *kernel_types_find_function(struct kernel_types *types, const char *name);
