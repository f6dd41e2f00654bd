/* DWARF's call frame information, boiled down to the rules that the in-kernel unwinder follows. */
#pragma once

#include "abi/unwind.h"
#include "elf/elf_file.h"

/* The unwind rule from this address on. Addresses are the file's own (ELF virtual addresses), before the load bias. */
struct cfi_row {
	uint64_t address;
	struct abi_rule rule;
	bool is_gap; /* a function ends here, and there is no rule */
};

struct cfi_table {
	VECTOR(struct cfi_row) rows; /* in order */
};

/* Reads .eh_frame. What is damaged is left out. Each function's rows end in a gap, also where the next function starts
 * at that very address. The caller frees the vector. */
void cfi_read_functions(const struct elf_file *file, struct cfi_table *table);
/* The same, with the rules of Go code and of musl's signal frame; but with only the rows that differ from the one
 * before, and one at most for an address. */
void cfi_read(const struct elf_file *file, struct cfi_table *table);
