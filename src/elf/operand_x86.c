/* Operands in AT&T syntax, for x86-64 and i386. A 32-bit process has its registers in the same struct pt_regs. */
#include "elf/operand_parser.h"

#include <strings.h>

struct named_register {
	uint8_t number;
	uint8_t width;
	bool is_high_byte;
};

static const struct {
	uint8_t number;
	const char *names[5]; /* of 8, 4, 2 and 1 bytes, and of the second byte */
} registers[] = {
	{X86_AX, {"rax", "eax", "ax", "al", "ah"}},
	{X86_BX, {"rbx", "ebx", "bx", "bl", "bh"}},
	{X86_CX, {"rcx", "ecx", "cx", "cl", "ch"}},
	{X86_DX, {"rdx", "edx", "dx", "dl", "dh"}},
	{X86_SI, {"rsi", "esi", "si", "sil"}},
	{X86_DI, {"rdi", "edi", "di", "dil"}},
	{X86_BP, {"rbp", "ebp", "bp", "bpl"}},
	{X86_SP, {"rsp", "esp", "sp", "spl"}},
	{X86_IP, {"rip", "eip"}},
	{X86_R8, {"r8", "r8d", "r8w", "r8b"}},
	{X86_R9, {"r9", "r9d", "r9w", "r9b"}},
	{7, {"r10", "r10d", "r10w", "r10b"}},
	{6, {"r11", "r11d", "r11w", "r11b"}},
	{3, {"r12", "r12d", "r12w", "r12b"}},
	{2, {"r13", "r13d", "r13w", "r13b"}},
	{1, {"r14", "r14d", "r14w", "r14b"}},
	{0, {"r15", "r15d", "r15w", "r15b"}},
};

static bool find_register(const char *name, struct named_register *found)
{
	static const uint8_t widths[] = {8, 4, 2, 1, 1};

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		for (size_t form = 0; form < ARRAY_SIZE(widths) && registers[i].names[form]; form++) {
			if (!strcmp(registers[i].names[form], name)) {
				*found = (struct named_register){registers[i].number, widths[form], form == 4};
				return true;
			}
		}
	}
	return false;
}

/* register: '%' NAME */
static bool parse_register(struct operand_parser *parser, struct named_register *found)
{
	if (!operand_expect(parser, "%"))
		return false;

	const char *name = operand_word(parser);

	if (find_register(name, found))
		return true;
	if (strstr(name, "mm") || !strcmp(name, "st"))
		return operand_fail(parser, "%%%.16s is a floating-point or vector register, which BPF cannot read", name);
	return operand_fail(parser, "%%%.16s is not a general register", name);
}

static bool parse_address_register(struct operand_parser *parser, uint8_t *number)
{
	struct named_register found = {0};

	if (!parse_register(parser, &found))
		return false;
	if (found.width < 4)
		return operand_fail(parser, "the address uses a register of under 32 bits");
	if (found.width == 4)
		parser->operand.flags |= ABI_OPERAND_NARROW_ADDRESS;
	*number = found.number;
	return true;
}

static bool parse_scale(struct operand_parser *parser)
{
	static const char *const scales[] = {"1", "2", "4", "8"};

	for (size_t shift = 0; shift < ARRAY_SIZE(scales); shift++) {
		if (operand_accept(parser, scales[shift])) {
			parser->operand.scale = (uint8_t)shift;
			return true;
		}
	}
	return operand_fail(parser, "the scale is not 1, 2, 4 or 8");
}

/* registers: '(' [register] [',' register [',' SCALE]] ')', from after the bracket */
static bool parse_address_registers(struct operand_parser *parser)
{
	if (!operand_accept(parser, ",")) {
		if (!parse_address_register(parser, &parser->operand.base))
			return false;
		if (!operand_accept(parser, ","))
			return operand_expect(parser, ")");
	}
	if (!parse_address_register(parser, &parser->operand.index))
		return false;
	if (operand_accept(parser, ",") && !parse_scale(parser))
		return false;
	return operand_expect(parser, ")");
}

/* Finds what the linker would have put for SYMBOL@MODIFIER. */
static bool apply_modifier(struct operand_parser *parser, const struct operand_sum *sum, uint64_t *value)
{
	const struct operand_context *context = parser->context;
	bool is_in_block = !strcasecmp(sum->modifier, "dtpoff");
	bool is_from_thread = !strcasecmp(sum->modifier, "tpoff") || !strcasecmp(sum->modifier, "ntpoff");

	if (!strcasecmp(sum->modifier, "gotoff") && context->global_offset_table) {
		*value -= context->global_offset_table;
		return true;
	}
	/* In a program, the linker turns an offset in the block into one from the thread pointer. */
	if ((is_in_block || is_from_thread) && context->is_program) {
		*value -= context->thread_block_size;
		return true;
	}
	return is_in_block || operand_fail(parser, "only the linker knew the value of @%.32s", sum->modifier);
}

/* A symbol in a file that can load anywhere becomes a distance from the site. */
static bool apply_sum(struct operand_parser *parser, const struct operand_sum *sum)
{
	struct abi_operand *operand = &parser->operand;
	uint64_t value = sum->number + (sum->symbol ? sum->symbol->address : 0);

	if (*sum->modifier) {
		if (!apply_modifier(parser, sum, &value))
			return false;
	} else if (sum->symbol && (operand->base == X86_IP || !parser->context->is_fixed)) {
		if (operand->base != X86_IP && operand->base != ABI_REGISTER_ZERO)
			return operand_fail(parser, "the address adds a register to a symbol that moves when it is loaded");
		operand->base = X86_IP;
		value -= parser->site_address;
	} else if (operand->base == X86_IP) {
		return operand_fail(parser, "the address is relative to an instruction that does not exist");
	}
	operand->offset = (int64_t)value;
	return true;
}

/* memory: ['%fs:'] [sum] [registers] */
static bool parse_memory(struct operand_parser *parser)
{
	struct operand_sum sum = {.modifier = ""};

	parser->operand.kind = ABI_OPERAND_MEMORY;
	if (parser->context->machine == EM_386)
		parser->operand.flags |= ABI_OPERAND_NARROW_ADDRESS;
	if (*parser->at != '(' && !operand_sum(parser, &sum))
		return false;
	if (operand_accept(parser, "(") && !parse_address_registers(parser))
		return false;
	return apply_sum(parser, &sum);
}

/* operand: '$' sum | register | memory */
bool operand_parse_x86(struct operand_parser *parser)
{
	struct named_register found = {0};
	struct operand_sum sum;

	if (strstr(parser->at, " PTR ") || find_register(parser->at, &found))
		return operand_fail(parser, "the operand is in Intel syntax; build without -masm=intel");
	if (operand_accept(parser, "$"))
		return operand_sum(parser, &sum) && apply_sum(parser, &sum);
	if (parser->context->machine == EM_X86_64 && operand_accept(parser, "%fs:")) {
		parser->operand.flags |= ABI_OPERAND_THREAD_RELATIVE;
		return parse_memory(parser);
	}
	if (*parser->at != '%')
		return parse_memory(parser);
	if (strchr(parser->at, ':'))
		return operand_fail(parser, "the address is in the segment %.3s, whose base is not known", parser->at);
	if (!parse_register(parser, &found))
		return false;
	parser->operand.base = found.number;
	parser->operand.flags |= found.is_high_byte ? ABI_OPERAND_HIGH_BYTE : 0;
	parser->register_width = found.width;
	return true;
}
