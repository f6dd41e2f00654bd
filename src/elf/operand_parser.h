/* What the operand grammars of the different machines share. */
#pragma once

#include "elf/operand.h"

/* Places in the kernel's struct pt_regs. */
enum {
	X86_BP = 4,
	X86_BX = 5,
	X86_R11 = 6,
	X86_R10 = 7,
	X86_R9 = 8,
	X86_R8 = 9,
	X86_AX = 10,
	X86_CX = 11,
	X86_DX = 12,
	X86_SI = 13,
	X86_DI = 14,
	X86_IP = 16,
	X86_SP = 19,
	ARM64_SP = 31,
};

struct operand_parser {
	const struct operand_context *context;
	uint64_t site_address;
	const char *at; /* the text that is left of this one operand */
	struct abi_operand operand;
	unsigned register_width; /* if the operand is a bare register */
	const char *problem;
};

/* A sum of numbers and at most one symbol. */
struct operand_sum {
	uint64_t number;
	const struct symbol *symbol; /* or NULL */
	const char *modifier;        /* what follows the symbol's `@`, or "" */
};

/* Calls that return bool give false after operand_fail(), except for operand_accept(). */
bool operand_fail(struct operand_parser *parser, const char *format, ...) PRINTF_LIKE(2);
/* Takes the text if it comes next, after any spaces. */
bool operand_accept(struct operand_parser *parser, const char *text);
bool operand_expect(struct operand_parser *parser, const char *text);
/* Takes a run of letters, digits, `_`, `.` and `$`, which may be empty. */
const char *operand_word(struct operand_parser *parser);
bool operand_sum(struct operand_parser *parser, struct operand_sum *sum);

/* Each parses what follows the size prefix. */
bool operand_parse_x86(struct operand_parser *parser);
bool operand_parse_arm64(struct operand_parser *parser);
