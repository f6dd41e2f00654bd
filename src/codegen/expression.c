/* Code for constants, operators and casts. */
#include "codegen/builtin.h"

/* For each operator: the instruction or condition when it is signed, and when it is not. */
static const uint8_t opcodes[][2] = {
	[OP_ADD] = {BPF_ADD, BPF_ADD},        [OP_SUBTRACT] = {BPF_SUB, BPF_SUB},
	[OP_MULTIPLY] = {BPF_MUL, BPF_MUL},   [OP_DIVIDE] = {BPF_DIV, BPF_DIV},
	[OP_REMAINDER] = {BPF_MOD, BPF_MOD},  [OP_AND] = {BPF_AND, BPF_AND},
	[OP_OR] = {BPF_OR, BPF_OR},           [OP_XOR] = {BPF_XOR, BPF_XOR},
	[OP_SHIFT_LEFT] = {BPF_LSH, BPF_LSH}, [OP_SHIFT_RIGHT] = {BPF_ARSH, BPF_RSH},
	[OP_EQUAL] = {BPF_JEQ, BPF_JEQ},      [OP_NOT_EQUAL] = {BPF_JNE, BPF_JNE},
	[OP_LESS] = {BPF_JSLT, BPF_JLT},      [OP_LESS_EQUAL] = {BPF_JSLE, BPF_JLE},
	[OP_GREATER] = {BPF_JSGT, BPF_JGT},   [OP_GREATER_EQUAL] = {BPF_JSGE, BPF_JGE},
};

/* Negates `reg` if `sign` is all ones. */
static void apply_sign(struct code *code, int reg, int sign)
{
	code_operate(code, BPF_XOR, reg, sign);
	code_operate(code, BPF_SUB, reg, sign);
}

static void take_sign(struct code *code, int sign, int reg)
{
	code_move(code, sign, reg);
	code_operate_number(code, BPF_ARSH, sign, 63);
	apply_sign(code, reg, sign);
}

/* BPF has no signed division before Linux 6.6. */
static void divide_signed(struct code *code, enum operation operation)
{
	take_sign(code, R2, R0);
	take_sign(code, R3, R1);
	code_operate(code, opcodes[operation][0], R0, R1);
	if (operation == OP_DIVIDE)
		code_operate(code, BPF_XOR, R2, R3);
	apply_sign(code, R0, R2);
}

void emit_arithmetic(struct generator *generator, enum operation operation, bool is_unsigned)
{
	bool divides = operation == OP_DIVIDE || operation == OP_REMAINDER;

	if (divides)
		generator_require(generator, BPF_JNE, R1, 0, ABI_FAULT_DIVIDE_BY_ZERO);
	if (operation == OP_SHIFT_LEFT || operation == OP_SHIFT_RIGHT)
		code_operate_number(generator->code, BPF_AND, R1, 63);
	if (divides && !is_unsigned)
		divide_signed(generator->code, operation);
	else
		code_operate(generator->code, opcodes[operation][is_unsigned], R0, R1);
}

/* R0 = (R0 condition R1). */
static void compare(struct code *code, int condition)
{
	code_move(code, R2, R0);
	code_set(code, R0, 1);

	struct jump holds = code_jump_if_registers(code, condition, R2, R1);

	code_set(code, R0, 0);
	code_land(code, holds);
}

/* R0 = (R0 != 0), without a branch for the verifier to follow. */
static void make_truth(struct code *code)
{
	code_set(code, R1, 0);
	code_operate(code, BPF_SUB, R1, R0);
	code_operate(code, BPF_OR, R0, R1);
	code_operate_number(code, BPF_RSH, R0, 63);
}

static void emit_truth(struct generator *generator, const struct node *node)
{
	emit_value(generator, node);
	if (node->kind != NODE_BINARY || node->operation < OP_EQUAL)
		make_truth(generator->code);
}

typedef void emitter(struct generator *generator, const struct node *node);

/* Leaves the left operand in R0 and the right one in R1. */
static void emit_operands(struct generator *generator, const struct node *node, emitter *emit)
{
	emit(generator, node->left);
	if (emit == emit_value && node->right->kind == NODE_INTEGER) {
		code_set(generator->code, R1, node->right->value);
		return;
	}

	struct slot left = generator_save(generator, R0);

	emit(generator, node->right);
	code_move(generator->code, R1, R0);
	generator_restore(generator, R0, left);
}

static void emit_comparison(struct generator *generator, const struct node *node)
{
	struct code *code = generator->code;
	bool is_string = node->left->type->kind == TYPE_STRING;

	emit_operands(generator, node, node->right->type->kind == TYPE_STACK ? emit_kept_stack : emit_value);
	if (is_string && node->right->type->kind == TYPE_STRING) {
		code_move(code, R2, R1);
		code_move(code, R1, R0);
		code_set(code, R3, generator->compiled->layout.strsize);
		code_call(code, "string_compare");
		code_set(code, R1, 0);
	} else if (is_string) {
		code_operate_number(code, BPF_AND, R0, ~ABI_STRING_UNSET);
	}
	compare(code, opcodes[node->operation][node->is_unsigned && !is_string]);
}

static void emit_binary(struct generator *generator, const struct node *node)
{
	struct usage before = generator->usage;

	if (node->operation == OP_LOGICAL_XOR) {
		emit_operands(generator, node, emit_truth);
		code_operate(generator->code, BPF_XOR, R0, R1);
	} else if (node->operation == OP_LOGICAL_AND || node->operation == OP_LOGICAL_OR) {
		emit_truth(generator, node->left);

		struct jump decided =
			code_jump_if(generator->code, node->operation == OP_LOGICAL_AND ? BPF_JEQ : BPF_JNE, R0, 0);

		emit_truth(generator, node->right);
		code_land(generator->code, decided);
	} else if (node->operation >= OP_EQUAL) {
		emit_comparison(generator, node);
	} else {
		emit_operands(generator, node, emit_value);
		emit_arithmetic(generator, node->operation, node->is_unsigned);
	}
	if (node->type->kind != TYPE_POINTER)
		generator->usage = before;
}

static void emit_unary(struct generator *generator, const struct node *node)
{
	if (node->operation == OP_NOT) {
		emit_truth(generator, node->left);
		code_operate_number(generator->code, BPF_XOR, R0, 1);
		return;
	}
	emit_value(generator, node->left);
	if (node->operation == OP_NEGATE)
		code_operate_number(generator->code, BPF_MUL, R0, -1);
	else if (node->operation == OP_COMPLEMENT)
		code_operate_number(generator->code, BPF_XOR, R0, -1);
}

static void emit_conditional(struct generator *generator, const struct node *node)
{
	emit_value(generator, node->condition);

	struct usage before = generator->usage;
	struct jump otherwise = code_jump_if(generator->code, BPF_JEQ, R0, 0);

	emit_value(generator, node->left);

	struct jump done = code_jump(generator->code);
	uint64_t temporaries = generator->usage.temporaries;

	generator->usage = before;
	code_land(generator->code, otherwise);
	emit_value(generator, node->right);
	code_land(generator->code, done);
	if (generator->usage.temporaries < temporaries)
		generator->usage.temporaries = temporaries;
}

static void emit_comma(struct generator *generator, const struct node *node)
{
	emit_value(generator, node->left);
	emit_value(generator, node->right);
}

static void emit_cast(struct generator *generator, const struct node *node)
{
	struct code *code = generator->code;
	const struct type *from = node->left->type, *to = node->type;

	if (from->kind == TYPE_ARRAY && node_lies_in_kernel(node->left))
		emit_address(generator, node);
	else
		emit_value(generator, node->left);
	if (to->kind == TYPE_STRING && from->kind != TYPE_STRING) {
		struct jump is_null = code_jump_if(code, BPF_JEQ, R0, 0);

		code_move(code, R3, R0);
		generator_temporary(generator, R2, generator->compiled->layout.string_room);
		code_set(code, R4, from->kind == TYPE_ARRAY && from->size ? (int64_t)from->size : -1);
		generator_call_reading(generator, "pointer_string", node_points_to_kernel(node->left));
		code_land(code, is_null);
	} else if (from->kind == TYPE_STRING && to->kind != TYPE_STRING) {
		code_move(code, R1, R0);
		code_call(code, "string_pointer");
	}
	if (to->kind == TYPE_INTEGER)
		code_narrow(code, R0, to->size, to->is_signed);
}

static void emit_integer(struct generator *generator, const struct node *node)
{
	code_set(generator->code, R0, node->value);
}

static void emit_string(struct generator *generator, const struct node *node)
{
	generator_constant(generator, R0, node->text, strlen(node->text) + 1);
}

static void emit_argument(struct generator *generator, const struct node *node)
{
	generator->needs |= NEED_ARGUMENTS;
	code_set(generator->code, R2, node->value);
	generator_call_checked(generator, "argument_read");
}

static void emit_builtin(struct generator *generator, const struct node *node)
{
	const struct descriptor *descriptor = descriptor_of(node->builtin);

	generator->needs |= descriptor->needs;
	descriptor->emit(generator, node);
}

static void emit_aggregate(struct generator *generator, const struct node *node)
{
	descriptor_of(node->left->builtin)->emit(generator, node);
}

void emit_value(struct generator *generator, const struct node *node)
{
	static emitter *const emitters[NODE_KIND_COUNT] = {
		[NODE_INTEGER] = emit_integer,     [NODE_STRING] = emit_string,
		[NODE_VARIABLE] = emit_load,       [NODE_ARGUMENT] = emit_argument,
		[NODE_BUILTIN] = emit_builtin,     [NODE_UNARY] = emit_unary,
		[NODE_BINARY] = emit_binary,       [NODE_CONDITIONAL] = emit_conditional,
		[NODE_COMMA] = emit_comma,         [NODE_ASSIGN] = emit_assignment,
		[NODE_CAST] = emit_cast,           [NODE_MEMBER] = emit_load,
		[NODE_INDEX] = emit_load,          [NODE_DEREFERENCE] = emit_load,
		[NODE_ADDRESS] = emit_address,     [NODE_STRUCT] = emit_struct,
		[NODE_AGGREGATE] = emit_aggregate,
	};
	const size_t longest_clause = 250000;
	uint32_t slots = generator->usage.slots;

	if (generator->code->instructions.count > longest_clause)
		generator_exceed(generator, "this clause needs more than 250,000 instructions", "split it");
	if (!generator->has_failed)
		emitters[node->kind](generator, node);
	generator->usage.slots = slots;
}

void emit_kept_stack(struct generator *generator, const struct node *node)
{
	struct layout *layout = &generator->compiled->layout;

	emit_value(generator, node);
	layout->keeps_stacks = true;
	/* The stack is hashed as a key is. */
	if (layout->key_size < layout->stack_size)
		layout->key_size = layout->stack_size;
	code_move(generator->code, R1, R0);
	generator_temporary(generator, R2, ABI_KEY_WORDS * sizeof(uint64_t));
	code_call(generator->code, "stack_keep");
}

void emit_present_value(struct generator *generator, const struct node *node)
{
	emit_value(generator, node);
	if (node->type->kind == TYPE_STRING && node->kind != NODE_STRING)
		generator_require(generator, BPF_JNE, R0, ABI_STRING_NULL, ABI_FAULT_BAD_ADDRESS);
}
