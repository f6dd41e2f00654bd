/* Where to probe a function so that it fires once for each call. */
#pragma once

#include "disasm/code.h"

struct function_entry {
	uint64_t address;
	struct instruction_list
		loops; /* the jumps back to that address, after which it must not fire; the caller frees it */
};

/* Returns NULL, or why there is no such place, as a phrase. */
const char *entry_find(struct code_reader *reader, uint64_t function, bool is_go, struct function_entry *entry);
