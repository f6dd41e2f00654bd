/* The kernel's symbols, from /proc/kallsyms, which is read at the first question. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"
#include "util/vector.h"

struct kernel_symbol {
	uint64_t address;
	const char *name, *module; /* the kernel itself is "vmlinux" */
	bool is_code;
};

/* A zeroed one is ready for use. It stays empty if the addresses are hidden from this user. */
struct kallsyms {
	bool has_tried, has_data;
	struct buffer text;
	VECTOR(struct kernel_symbol) symbols; /* by address */
};

void kallsyms_free(struct kallsyms *kallsyms);
/* These return NULL if there is none. A module of "" means any. */
const struct kernel_symbol *kallsyms_find(struct kallsyms *kallsyms, const char *module, const char *name);
const struct kernel_symbol *kallsyms_at(struct kallsyms *kallsyms, uint64_t address);
/* Why a symbol may be missing from what was read; or NULL. */
const char *kallsyms_problem(const struct kallsyms *kallsyms);
