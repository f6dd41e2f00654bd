/* Running the instructions of one entry of .eh_frame. */
#pragma once

#include "elf/cfi.h"

/* Reading past the end gives zeros. */
struct cfi_cursor {
	const uint8_t *at, *end;
};

uint64_t cfi_take_fixed(struct cfi_cursor *cursor, size_t size);
uint64_t cfi_take_unsigned(struct cfi_cursor *cursor);
int64_t cfi_take_signed(struct cfi_cursor *cursor);

/* An FDE (frame description entry), with what it inherits from its CIE (common information entry). */
struct cfi_function {
	uint16_t machine;
	uint64_t start, end;
	uint64_t code_factor, data_factor; /* the second is negative, and wraps */
	uint64_t return_register;
	bool is_signal_frame;
	struct cfi_cursor common_instructions, instructions;
};

/* Appends the function's rows, and a gap at its end. */
void cfi_run(const struct cfi_function *function, struct cfi_table *table);
