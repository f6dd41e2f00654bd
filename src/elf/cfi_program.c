/* Interprets call frame instructions (DWARF 5, section 6.4.2), following only the CFA, the frame pointer and the return
 * address. libdw can do this for one address at a time, but starts the function afresh for each. */
#include "elf/cfi_program.h"

#include <dwarf.h>

enum {
	MAX_REMEMBERED = 8,
	OPERAND_MASK = 0x3f, /* of the three instructions that hold an operand in their opcode */
};

enum location_kind {
	LOCATION_UNCHANGED,
	LOCATION_UNDEFINED,
	LOCATION_AT_CFA,
	LOCATION_AT_SP,
	LOCATION_AT_FP,
	LOCATION_IN_REGISTER, /* the offset is DWARF's number for it */
	LOCATION_UNKNOWN,
};

/* Where the caller's value of a register is. */
struct location {
	enum location_kind kind;
	uint64_t offset;
};

struct state {
	uint64_t cfa_register, cfa_offset;
	struct cfi_cursor cfa_expression; /* if `at` is set, the CFA is this DWARF expression */
	struct location frame_pointer, return_address;
};

struct machine {
	const struct cfi_function *function;
	struct cfi_table *table;
	uint64_t sp, fp; /* DWARF's numbers for them */
	uint64_t address;
	struct state state, initial, remembered[MAX_REMEMBERED];
	size_t remembered_count;
	bool is_lost;
};

struct operands {
	uint64_t reg;
	uint64_t number;
	struct cfi_cursor block;
};

uint64_t cfi_take_fixed(struct cfi_cursor *cursor, size_t size)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size && cursor->at < cursor->end; i++)
		value |= (uint64_t)*cursor->at++ << (8 * i);
	return value;
}

static uint64_t take_leb128(struct cfi_cursor *cursor, bool is_signed)
{
	uint64_t value = 0, byte;
	unsigned shift = 0;

	do {
		byte = cfi_take_fixed(cursor, 1);
		value |= (byte & 0x7f) << shift;
		shift += 7;
	} while ((byte & 0x80) && shift < 64);
	return is_signed && (byte & 0x40) && shift < 64 ? value | UINT64_MAX << shift : value;
}

uint64_t cfi_take_unsigned(struct cfi_cursor *cursor)
{
	return take_leb128(cursor, false);
}

int64_t cfi_take_signed(struct cfi_cursor *cursor)
{
	return (int64_t)take_leb128(cursor, true);
}

static bool take_operation(struct cfi_cursor *expression, uint8_t operation)
{
	if (expression->at == expression->end || *expression->at != operation)
		return false;
	expression->at++;
	return true;
}

static enum abi_rule_kind base_kind(const struct machine *machine, uint64_t reg)
{
	if (reg == machine->sp)
		return ABI_RULE_SP;
	return reg == machine->fp ? ABI_RULE_FP : ABI_RULE_UNKNOWN;
}

/* Compilers and linkers write two shapes: "REGISTER + N, dereferenced, plus M", and the one for a PLT. */
static void describe_cfa_expression(const struct machine *machine, struct abi_rule *rule)
{
	static const uint8_t plt_test[] = {DW_OP_lit15, DW_OP_and, DW_OP_lit11, DW_OP_ge};
	struct cfi_cursor expression = machine->state.cfa_expression;
	enum abi_rule_kind kind = base_kind(machine, cfi_take_fixed(&expression, 1) - DW_OP_breg0);

	rule->cfa_offset = (int32_t)cfi_take_signed(&expression);
	if (kind == ABI_RULE_SP &&
	    memmem(expression.at, (size_t)(expression.end - expression.at), plt_test, sizeof(plt_test))) {
		rule->kind = ABI_RULE_PLT;
		return;
	}
	if (take_operation(&expression, DW_OP_deref))
		rule->flags |= ABI_RULE_INDIRECT;
	if (rule->flags && take_operation(&expression, DW_OP_plus_uconst))
		rule->cfa_addend = (int16_t)cfi_take_unsigned(&expression);
	rule->kind = expression.at == expression.end ? kind : ABI_RULE_UNKNOWN;
}

/* From DWARF's number to the place in struct pt_regs; -1 if it is no general register. */
static int register_place(uint16_t machine, uint64_t reg)
{
	static const uint8_t x86_64[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0};
	static const uint8_t x86_32[] = {10, 11, 12, 5, 19, 4, 13, 14};

	if (machine == EM_AARCH64)
		return reg <= 30 ? (int)reg : -1;
	if (machine == EM_386)
		return reg < ARRAY_SIZE(x86_32) ? x86_32[reg] : -1;
	return reg < ARRAY_SIZE(x86_64) ? x86_64[reg] : -1;
}

static void describe_return_register(const struct machine *machine, struct abi_rule *rule)
{
	int place = register_place(machine->function->machine, machine->state.return_address.offset);

	rule->flags |= ABI_RULE_RETURN_IN_REGISTER;
	rule->return_offset = place * (int)sizeof(uint64_t);
	if (place < 0)
		rule->kind = ABI_RULE_UNKNOWN;
}

static struct abi_rule describe(const struct machine *machine)
{
	const struct state *state = &machine->state;
	enum location_kind fp = state->frame_pointer.kind, return_address = state->return_address.kind;
	struct abi_rule rule = {
		.kind = base_kind(machine, state->cfa_register),
		.cfa_offset = (int32_t)state->cfa_offset,
		.fp_offset = (int32_t)state->frame_pointer.offset,
		.return_offset = (int32_t)state->return_address.offset,
	};

	if (machine->is_lost)
		return (struct abi_rule){.kind = ABI_RULE_UNKNOWN};
	if (return_address == LOCATION_UNDEFINED)
		return (struct abi_rule){.kind = ABI_RULE_END};
	if (state->cfa_expression.at)
		describe_cfa_expression(machine, &rule);
	if (fp == LOCATION_AT_CFA || fp == LOCATION_AT_FP)
		rule.flags |= ABI_RULE_SAVES_FP | (fp == LOCATION_AT_FP ? ABI_RULE_FP_FROM_FP : 0);
	if (machine->function->is_signal_frame && return_address == LOCATION_AT_SP && fp == LOCATION_AT_SP)
		rule.kind = ABI_RULE_SIGNAL;
	else if (return_address == LOCATION_UNCHANGED && machine->function->machine == EM_AARCH64)
		rule.flags |= ABI_RULE_RETURN_IN_LINK;
	else if (return_address == LOCATION_IN_REGISTER)
		describe_return_register(machine, &rule);
	else if (return_address != LOCATION_AT_CFA)
		rule.kind = ABI_RULE_UNKNOWN;
	return rule;
}

static void advance(struct machine *machine, const struct operands *operands)
{
	uint64_t distance = operands->number * machine->function->code_factor;

	if (!distance || machine->address >= machine->function->end)
		return;
	vector_push(&machine->table->rows, (struct cfi_row){.address = machine->address, .rule = describe(machine)});
	machine->address += distance;
}

static void locate(struct machine *machine, uint64_t reg, enum location_kind kind, uint64_t offset)
{
	if (reg == machine->fp)
		machine->state.frame_pointer = (struct location){kind, offset};
	else if (reg == machine->function->return_register)
		machine->state.return_address = (struct location){kind, offset};
}

static void save_at_cfa(struct machine *machine, const struct operands *operands)
{
	locate(machine, operands->reg, LOCATION_AT_CFA, operands->number);
}

static void save_at_expression(struct machine *machine, const struct operands *operands)
{
	struct cfi_cursor expression = operands->block;
	enum abi_rule_kind base = base_kind(machine, cfi_take_fixed(&expression, 1) - DW_OP_breg0);
	uint64_t offset = (uint64_t)cfi_take_signed(&expression);

	if (base == ABI_RULE_UNKNOWN || expression.at != expression.end)
		locate(machine, operands->reg, LOCATION_UNKNOWN, 0);
	else
		locate(machine, operands->reg, base == ABI_RULE_SP ? LOCATION_AT_SP : LOCATION_AT_FP, offset);
}

static void save_in_register(struct machine *machine, const struct operands *operands)
{
	locate(machine, operands->reg, LOCATION_IN_REGISTER, operands->number);
}

static void save_elsewhere(struct machine *machine, const struct operands *operands)
{
	locate(machine, operands->reg, LOCATION_UNKNOWN, 0);
}

static void undefine(struct machine *machine, const struct operands *operands)
{
	locate(machine, operands->reg, LOCATION_UNDEFINED, 0);
}

static void keep(struct machine *machine, const struct operands *operands)
{
	locate(machine, operands->reg, LOCATION_UNCHANGED, 0);
}

static void restore(struct machine *machine, const struct operands *operands)
{
	const struct state *initial = &machine->initial;
	struct location location = operands->reg == machine->fp ? initial->frame_pointer : initial->return_address;

	locate(machine, operands->reg, location.kind, location.offset);
}

static void push_state(struct machine *machine, const struct operands *operands)
{
	(void)operands;
	if (machine->remembered_count < MAX_REMEMBERED)
		machine->remembered[machine->remembered_count++] = machine->state;
	else
		machine->is_lost = true;
}

static void pop_state(struct machine *machine, const struct operands *operands)
{
	(void)operands;
	if (machine->remembered_count)
		machine->state = machine->remembered[--machine->remembered_count];
	else
		machine->is_lost = true;
}

static void set_cfa_register(struct machine *machine, const struct operands *operands)
{
	machine->state.cfa_register = operands->reg;
	machine->state.cfa_expression.at = NULL;
}

static void set_cfa_offset(struct machine *machine, const struct operands *operands)
{
	machine->state.cfa_offset = operands->number;
}

static void set_cfa(struct machine *machine, const struct operands *operands)
{
	set_cfa_register(machine, operands);
	set_cfa_offset(machine, operands);
}

static void set_cfa_expression(struct machine *machine, const struct operands *operands)
{
	machine->state.cfa_expression = operands->block;
}

/* Operands: r a register; u a number; U and S an unsigned and a signed number to scale by the data factor; 1, 2 and 4 a
 * number of that many bytes; b a block. R and N are a register and a number in the opcode. */
static const struct instruction {
	const char *operands;
	void (*run)(struct machine *machine, const struct operands *operands);
} instructions[] = {
	[DW_CFA_nop] = {"", NULL},
	[DW_CFA_advance_loc] = {"N", advance},
	[DW_CFA_advance_loc1] = {"1", advance},
	[DW_CFA_advance_loc2] = {"2", advance},
	[DW_CFA_advance_loc4] = {"4", advance},
	[DW_CFA_offset] = {"RU", save_at_cfa},
	[DW_CFA_offset_extended] = {"rU", save_at_cfa},
	[DW_CFA_offset_extended_sf] = {"rS", save_at_cfa},
	[DW_CFA_expression] = {"rb", save_at_expression},
	[DW_CFA_register] = {"ru", save_in_register},
	[DW_CFA_val_offset] = {"rU", save_elsewhere},
	[DW_CFA_val_offset_sf] = {"rS", save_elsewhere},
	[DW_CFA_val_expression] = {"rb", save_elsewhere},
	[DW_CFA_undefined] = {"r", undefine},
	[DW_CFA_same_value] = {"r", keep},
	[DW_CFA_restore] = {"R", restore},
	[DW_CFA_restore_extended] = {"r", restore},
	[DW_CFA_remember_state] = {"", push_state},
	[DW_CFA_restore_state] = {"", pop_state},
	[DW_CFA_def_cfa] = {"ru", set_cfa},
	[DW_CFA_def_cfa_sf] = {"rS", set_cfa},
	[DW_CFA_def_cfa_register] = {"r", set_cfa_register},
	[DW_CFA_def_cfa_offset] = {"u", set_cfa_offset},
	[DW_CFA_def_cfa_offset_sf] = {"S", set_cfa_offset},
	[DW_CFA_def_cfa_expression] = {"b", set_cfa_expression},
	[DW_CFA_AARCH64_negate_ra_state] = {"", NULL}, /* the unwinder strips every return address's signature */
	[DW_CFA_GNU_args_size] = {"u", NULL},
};

static struct cfi_cursor take_block(struct cfi_cursor *cursor)
{
	uint64_t size = cfi_take_unsigned(cursor), room = (uint64_t)(cursor->end - cursor->at);
	struct cfi_cursor block = {cursor->at, cursor->at + (size < room ? size : room)};

	cursor->at = block.end;
	return block;
}

static struct operands take_operands(struct cfi_cursor *cursor, const char *form, uint64_t opcode, uint64_t factor)
{
	struct operands operands = {.reg = opcode & OPERAND_MASK, .number = opcode & OPERAND_MASK};

	for (; *form; form++) {
		if (*form == 'r')
			operands.reg = cfi_take_unsigned(cursor);
		else if (*form == 'u')
			operands.number = cfi_take_unsigned(cursor);
		else if (*form == 'U' || *form == 'S')
			operands.number = take_leb128(cursor, *form == 'S') * factor;
		else if (*form == 'b')
			operands.block = take_block(cursor);
		else if (*form <= '4')
			operands.number = cfi_take_fixed(cursor, (size_t)(*form - '0'));
	}
	return operands;
}

static void run(struct machine *machine, struct cfi_cursor cursor)
{
	while (cursor.at < cursor.end && !machine->is_lost) {
		uint64_t opcode = cfi_take_fixed(&cursor, 1);
		const struct instruction *instruction = &instructions[opcode > OPERAND_MASK ? opcode & ~OPERAND_MASK : opcode];

		machine->is_lost = !instruction->operands;
		if (machine->is_lost)
			return;

		struct operands operands =
			take_operands(&cursor, instruction->operands, opcode, machine->function->data_factor);

		if (instruction->run)
			instruction->run(machine, &operands);
	}
}

void cfi_run(const struct cfi_function *function, struct cfi_table *table)
{
	static const struct {
		uint16_t machine;
		uint8_t sp, fp;
	} numbers[] = {{EM_X86_64, 7, 6}, {EM_386, 4, 5}, {EM_AARCH64, 31, 29}};
	struct machine machine = {.function = function, .table = table, .address = function->start};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (numbers[i].machine == function->machine) {
			machine.sp = numbers[i].sp;
			machine.fp = numbers[i].fp;
		}
	}
	run(&machine, function->common_instructions);
	machine.initial = machine.state;
	run(&machine, function->instructions);
	advance(&machine, &(struct operands){.number = 1});
	vector_push(&table->rows, (struct cfi_row){.address = function->end, .is_gap = true});
}
