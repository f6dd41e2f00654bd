/* The in-kernel runtime, relocated for this kernel and cut into functions that can be linked with generated ones. */
#pragma once

#include "codegen/code.h"
#include "util/error.h"

struct runtime_function {
	struct code code;
	uint32_t type; /* in the runtime's BTF */
	bool is_hot;
};

struct runtime;

struct runtime *runtime_open(struct error *error);
void runtime_free(struct runtime *runtime);
/* NULL if there is none of that name. */
const struct runtime_function *runtime_find(const struct runtime *runtime, const char *name);
/* The type for a program's first function. */
uint32_t runtime_entry_type(const struct runtime *runtime);
int runtime_btf_descriptor(const struct runtime *runtime);
