/* The table of functions that a Go program keeps for its own stack traces (.gopclntab), stripped or not. It is read in
 * the forms of Go 1.18 and later, which src/runtime/symtab.go describes. */
#pragma once

#include "elf/elf_file.h"
#include "util/arena.h"

enum go_function_flag {
	GO_IS_OUTERMOST = 1, /* it has no caller */
	GO_SWITCHES_STACK = 2,
	GO_IS_ASSEMBLY = 4,
};

struct go_function {
	const char *name;
	uint64_t address, size;
	uint32_t frame_sizes;    /* where those start among the table's values */
	uint32_t argument_bytes; /* that a caller sets aside on its stack */
	uint8_t flags;
};

struct go_table {
	VECTOR(struct go_function) functions; /* by address */
	Elf_Data names;
	const uint8_t *values, *end;
	uint8_t address_unit;
	struct arena arena;
};

/* Reads how far the stack pointer is below its value at the function's entry, one stretch of code at a time. */
struct go_frame_cursor {
	const struct go_table *table;
	const uint8_t *at;
	uint64_t start, end, function_end;
	int32_t frame_size;
};

bool go_is_file(const struct elf_file *file);
/* NULL if the file has no such table, or it is damaged. The file must outlive it. */
struct go_table *go_table_new(const struct elf_file *file);
void go_table_free(struct go_table *table);
/* The function that starts at the address, or NULL. Takes NULL for the table. */
const struct go_function *go_table_find(const struct go_table *table, uint64_t address);

struct go_frame_cursor go_frames_of(const struct go_table *table, const struct go_function *function);
/* Returns false after the last stretch. */
bool go_frames_next(struct go_frame_cursor *cursor);
