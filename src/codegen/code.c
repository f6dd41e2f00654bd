/* Assembling BPF instructions. */
#include "codegen/code.h"

static void add(struct code *code, int opcode, int to, int from, int offset, int32_t number)
{
	vector_push(
		&code->instructions,
		(struct bpf_insn){.code = opcode, .dst_reg = to, .src_reg = from, .off = (int16_t)offset, .imm = number});
}

void code_free(struct code *code)
{
	vector_free(&code->instructions);
	vector_free(&code->callees);
}

bool code_is_call(const struct bpf_insn *instruction)
{
	return instruction->code == (BPF_JMP | BPF_CALL) && instruction->src_reg == BPF_PSEUDO_CALL;
}

bool code_is_callback(const struct bpf_insn *instruction)
{
	return code_is_wide_load(instruction) && instruction->src_reg == BPF_PSEUDO_FUNC;
}

bool code_is_wide_load(const struct bpf_insn *instruction)
{
	return instruction->code == (BPF_LD | BPF_DW);
}

void code_append(struct code *code, const struct code *more)
{
	vector_each (instruction, &more->instructions) {
		if (code_is_call(instruction))
			code_call(code, more->callees.items[instruction->imm]);
		else
			vector_push(&code->instructions, *instruction);
	}
}

void code_operate(struct code *code, int operation, int to, int from)
{
	add(code, BPF_ALU64 | BPF_X | operation, to, from, 0, 0);
}

void code_operate_number(struct code *code, int operation, int to, int32_t number)
{
	add(code, BPF_ALU64 | operation, to, 0, 0, number);
}

void code_move(struct code *code, int to, int from)
{
	if (to != from)
		code_operate(code, BPF_MOV, to, from);
}

static void load_wide(struct code *code, int to, int source, uint32_t low, uint32_t high)
{
	add(code, BPF_LD | BPF_DW, to, source, 0, (int32_t)low);
	add(code, 0, 0, 0, 0, (int32_t)high);
}

void code_set(struct code *code, int to, int64_t number)
{
	if (number == (int32_t)number)
		code_operate_number(code, BPF_MOV, to, (int32_t)number);
	else
		load_wide(code, to, 0, (uint32_t)number, (uint32_t)((uint64_t)number >> 32));
}

void code_set_linked(struct code *code, int to, enum abi_link symbol, uint32_t addend)
{
	load_wide(code, to, CODE_LINK_SOURCE, symbol, addend);
}

void code_narrow(struct code *code, int reg, uint32_t size, bool is_signed)
{
	if (size == 0 || size >= 8)
		return;
	code_operate_number(code, BPF_LSH, reg, 64 - (int32_t)size * 8);
	code_operate_number(code, is_signed ? BPF_ARSH : BPF_RSH, reg, 64 - (int32_t)size * 8);
}

void code_swap_bytes(struct code *code, int reg, uint32_t size)
{
	add(code, BPF_ALU | BPF_END | BPF_TO_BE, reg, 0, 0, (int32_t)size * 8);
}

static int width(uint32_t size)
{
	return size == 1 ? BPF_B : size == 2 ? BPF_H : size == 4 ? BPF_W : BPF_DW;
}

/* A BPF load or store has a signed 16-bit offset. Adds a larger one into R5, and returns the base register to use. */
static int reach(struct code *code, int base, uint32_t *offset)
{
	if (*offset <= INT16_MAX)
		return base;
	code_move(code, R5, base);
	code_operate_number(code, BPF_ADD, R5, (int32_t)*offset);
	*offset = 0;
	return R5;
}

void code_load(struct code *code, int to, int base, uint32_t offset, uint32_t size)
{
	base = reach(code, base, &offset);
	add(code, BPF_LDX | BPF_MEM | width(size), to, base, (int)offset, 0);
}

void code_store(struct code *code, int base, uint32_t offset, int from, uint32_t size)
{
	base = reach(code, base, &offset);
	add(code, BPF_STX | BPF_MEM | width(size), base, from, (int)offset, 0);
}

void code_store_number(struct code *code, int base, uint32_t offset, int32_t number, uint32_t size)
{
	base = reach(code, base, &offset);
	add(code, BPF_ST | BPF_MEM | width(size), base, 0, (int)offset, number);
}

void code_fetch_add(struct code *code, int base, uint32_t offset, int reg)
{
	base = reach(code, base, &offset);
	add(code, BPF_STX | BPF_ATOMIC | BPF_DW, base, reg, (int)offset, BPF_FETCH);
}

struct jump code_jump_if(struct code *code, int condition, int reg, int32_t number)
{
	add(code, BPF_JMP | condition, reg, 0, 0, number);
	return (struct jump){code->instructions.count - 1};
}

struct jump code_jump(struct code *code)
{
	return code_jump_if(code, BPF_JA, 0, 0);
}

struct jump code_jump_if_registers(struct code *code, int condition, int left, int right)
{
	add(code, BPF_JMP | BPF_X | condition, left, right, 0, 0);
	return (struct jump){code->instructions.count - 1};
}

void code_land(struct code *code, struct jump jump)
{
	/* A jump's offset has 16 bits. Stay well below that, since the verifier expands some instructions into several. */
	const size_t longest = 28000;
	size_t distance = code->instructions.count - jump.index - 1;

	code->jumps_too_far |= distance > longest;
	code->instructions.items[jump.index].off = (int16_t)distance;
}

void code_call(struct code *code, const char *function)
{
	add(code, BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_CALL, 0, (int32_t)code->callees.count);
	vector_push(&code->callees, function);
}

void code_call_helper(struct code *code, enum bpf_func_id helper)
{
	add(code, BPF_JMP | BPF_CALL, 0, 0, 0, helper);
}

void code_return(struct code *code, int32_t result)
{
	code_set(code, R0, result);
	add(code, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

void code_point_at(struct code *code, int to, int address)
{
	code_set_linked(code, R5, ABI_MEMORY_LIMIT, 0);

	struct jump within = code_jump_if_registers(code, BPF_JLE, address, R5);

	code_return(code, ABI_OUT_OF_BOUNDS);
	code_land(code, within);
	code_set_linked(code, to, ABI_MAP_MEMORY, 0);
	code_operate(code, BPF_ADD, to, address);
}
