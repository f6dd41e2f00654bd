/* Operands in the syntax of arm64. */
#include "elf/operand_parser.h"

#include <ctype.h>

enum {
	LAST_GENERAL_REGISTER = 30,
	PAGE_OFFSET_MASK = 0xfff,
};

static const struct {
	const char *name;
	uint8_t number, width;
} special_registers[] = {
	{"sp", ARM64_SP, 8}, {"wsp", ARM64_SP, 4},          {"fp", 29, 8},
	{"lr", 30, 8},       {"xzr", ABI_REGISTER_ZERO, 8}, {"wzr", ABI_REGISTER_ZERO, 4},
};

/* register: ('x' | 'w') NUMBER | 'sp' | 'xzr' | ... */
static bool parse_register(struct operand_parser *parser, uint8_t *number, unsigned *width)
{
	const char *name = operand_word(parser);

	for (size_t i = 0; i < ARRAY_SIZE(special_registers); i++) {
		if (!strcmp(name, special_registers[i].name)) {
			*number = special_registers[i].number;
			*width = special_registers[i].width;
			return true;
		}
	}
	if (*name && isdigit((unsigned char)name[1])) {
		char *end;
		unsigned long index = strtoul(name + 1, &end, 10);

		if (strchr("vqdshb", *name))
			return operand_fail(parser, "%.16s is a floating-point or vector register, which BPF cannot read", name);
		if (strchr("xw", *name) && !*end && index <= LAST_GENERAL_REGISTER) {
			*number = (uint8_t)index;
			*width = *name == 'x' ? 8 : 4;
			return true;
		}
	}
	return operand_fail(parser, "\"%.16s\" is not a general register", name);
}

static bool is_at_register(struct operand_parser *parser)
{
	parser->at += strspn(parser->at, " ");
	return isalpha((unsigned char)*parser->at);
}

/* immediate: ['#'] (sum | ':lo12:' sum). Files load at page boundaries, so the low bits of a symbol never change. */
static bool parse_immediate(struct operand_parser *parser, int64_t *value)
{
	struct operand_sum sum;

	operand_accept(parser, "#");

	bool is_low_bits = operand_accept(parser, ":lo12:");

	if (!operand_sum(parser, &sum))
		return false;
	if (sum.symbol && (!is_low_bits || *sum.modifier))
		return operand_fail(parser, "a symbol can be used only with :lo12:");
	sum.number += sum.symbol ? sum.symbol->address : 0;
	*value = (int64_t)(is_low_bits ? sum.number & PAGE_OFFSET_MASK : sum.number);
	return true;
}

/* index: register [',' 'lsl' immediate] */
static bool parse_index(struct operand_parser *parser)
{
	unsigned width = 0;
	int64_t shift = 0;

	if (!parse_register(parser, &parser->operand.index, &width))
		return false;
	if (width != 8)
		return operand_fail(parser, "the address extends a 32-bit index, which is not supported");
	if (operand_accept(parser, ",") && !(operand_expect(parser, "lsl") && parse_immediate(parser, &shift)))
		return false;
	if (shift < 0 || shift > 3)
		return operand_fail(parser, "the shift is not 0 to 3");
	parser->operand.scale = (uint8_t)shift;
	return true;
}

static bool parse_offset(struct operand_parser *parser)
{
	int64_t value = 0;

	if (!parse_immediate(parser, &value))
		return false;
	parser->operand.offset = value;
	return true;
}

/* memory: '[' register [',' (index | immediate)] ']', from after the bracket */
static bool parse_memory(struct operand_parser *parser)
{
	unsigned width;

	parser->operand.kind = ABI_OPERAND_MEMORY;
	if (!parse_register(parser, &parser->operand.base, &width))
		return false;
	if (operand_accept(parser, ",") && !(is_at_register(parser) ? parse_index(parser) : parse_offset(parser)))
		return false;
	return operand_expect(parser, "]");
}

/* operand: memory | register | immediate */
bool operand_parse_arm64(struct operand_parser *parser)
{
	if (operand_accept(parser, "["))
		return parse_memory(parser);
	if (is_at_register(parser))
		return parse_register(parser, &parser->operand.base, &parser->register_width);
	return parse_offset(parser);
}
