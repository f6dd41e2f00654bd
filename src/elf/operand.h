/* Reading a note's argument text, such as "-4@8(%rsp) 8@%rdi", in the assembler syntax of the file's machine. */
#pragma once

#include <stdbool.h>

#include "elf/site.h"
#include "elf/symbols.h"
#include "util/arena.h"

/* What operands need to know of the file that they are in. */
struct operand_context {
	uint16_t machine;
	bool is_fixed;                /* linked to run at one address: not PIE, and no library */
	bool is_program;              /* so its thread-local block lies at a known place */
	uint64_t global_offset_table; /* or 0 */
	uint64_t thread_block_size;   /* how far below the thread pointer that block starts, on x86 */
	struct symbols *symbols;
	struct arena *arena; /* owns the results */
};

bool operand_knows_machine(uint16_t machine);
/* Fills the site's arguments, given its address. Never fails: a bad operand gets a `problem` of its own, and does not
 * affect the others. */
void operand_parse_all(const struct operand_context *context, const char *text, struct site *site);
