/* Inlining at the level of instructions. The callee's stack goes below the caller's, after the registers that it
 * would have had to preserve. */
#include "load/inliner.h"

enum {
	STACK_POINTER = BPF_REG_10,
	DEEPEST_STACK = 256, /* of the 512 bytes that a whole chain of calls may use */
	UNKNOWN_STACK = 1024,
};

static bool is_jump(const struct bpf_insn *at)
{
	int class = BPF_CLASS(at->code), operation = BPF_OP(at->code);

	return (class == BPF_JMP || class == BPF_JMP32) && operation != BPF_CALL && operation != BPF_EXIT;
}

/* The exit after a bound that always holds (see at_most() in the runtime) stays an exit, or the verifier would have a
 * second path to follow from each of them. */
static bool is_return(const struct code *code, size_t index)
{
	const struct bpf_insn *at = &code->instructions.items[index];

	if (at->code != (BPF_JMP | BPF_EXIT))
		return false;
	return index < 2 || at[-2].code != (BPF_JMP | BPF_JLE | BPF_X) || at[-2].off != 2 ||
	       at[-1].imm != ABI_OUT_OF_BOUNDS;
}

static bool accesses_stack(const struct bpf_insn *at)
{
	int class = BPF_CLASS(at->code);

	return class == BPF_LDX ? at->src_reg == STACK_POINTER
	                        : (class == BPF_ST || class == BPF_STX) && at->dst_reg == STACK_POINTER;
}

static bool copies_stack_pointer(const struct bpf_insn *at)
{
	return at->code == (BPF_ALU64 | BPF_MOV | BPF_X) && at->src_reg == STACK_POINTER;
}

/* clang takes an address on the stack by a copy of the pointer, followed at once by an addition. */
static int stack_size(const struct code *code)
{
	int size = 0;

	vector_each (at, &code->instructions) {
		int depth = accesses_stack(at) ? -at->off : 0;

		if (copies_stack_pointer(at))
			depth = at[1].code == (BPF_ALU64 | BPF_ADD) && at[1].dst_reg == at->dst_reg ? -at[1].imm : UNKNOWN_STACK;
		if (size < depth)
			size = depth;
	}
	return ROUND_UP(size, 8);
}

/* A bit for each of R6 to R9 that the code names. */
static unsigned preserved_registers(const struct code *code)
{
	unsigned named = 0;

	vector_each (at, &code->instructions)
		named |= 1U << at->dst_reg | 1U << at->src_reg;
	return named & 0xfU << R6;
}

/* Returns the new depth of the stack. */
static int transfer(struct code *out, unsigned registers, int depth, bool saves)
{
	for (int reg = R6; reg <= R9; reg++) {
		if (!(registers >> reg & 1))
			continue;
		depth += 8;
		vector_push(&out->instructions, (struct bpf_insn){
											.code = (saves ? BPF_STX : BPF_LDX) | BPF_MEM | BPF_DW,
											.dst_reg = saves ? STACK_POINTER : reg,
											.src_reg = saves ? reg : STACK_POINTER,
											.off = (int16_t)-depth,
										});
	}
	return depth;
}

static void expand(struct inliner *inliner, struct code *out, const struct code *code, int shift, bool is_inlined);

static void expand_call(struct inliner *inliner, struct code *out, const char *name, int depth)
{
	const struct code *callee = inliner->find(inliner->context, name);

	if (!callee || callee->instructions.count > inliner->budget || depth + 4 * 8 + stack_size(callee) > DEEPEST_STACK) {
		code_call(out, name);
		return;
	}

	unsigned registers = preserved_registers(callee);

	inliner->budget -= callee->instructions.count;
	expand(inliner, out, callee, transfer(out, registers, depth, true), true);
	transfer(out, registers, depth, false);
}

static void expand(struct inliner *inliner, struct code *out, const struct code *code, int shift, bool is_inlined)
{
	size_t count = code->instructions.count;
	size_t *moved = memory_new(count + 1, sizeof(*moved));
	int depth = shift + stack_size(code);

	for (size_t i = 0; i < count; i++) {
		struct bpf_insn copy = code->instructions.items[i];

		moved[i] = out->instructions.count;
		if (code_is_call(&copy)) {
			expand_call(inliner, out, code->callees.items[copy.imm], depth);
			continue;
		}
		if (accesses_stack(&copy))
			copy.off = (int16_t)(copy.off - shift);
		if (i > 0 && copies_stack_pointer(&code->instructions.items[i - 1]))
			copy.imm -= shift;
		vector_push(&out->instructions, copy);
	}
	moved[count] = out->instructions.count;
	for (size_t i = 0; i < count && out->instructions.items; i++) {
		const struct bpf_insn *original = &code->instructions.items[i];
		struct bpf_insn *copy = &out->instructions.items[moved[i]];

		if (is_jump(original))
			copy->off = (int16_t)(moved[i + 1 + original->off] - moved[i] - 1);
		else if (is_inlined && is_return(code, i))
			*copy = (struct bpf_insn){.code = BPF_JMP | BPF_JA, .off = (int16_t)(moved[count] - moved[i] - 1)};
	}
	free(moved);
}

void inliner_expand(struct inliner *inliner, struct code *out, const struct code *code)
{
	/* The verifier will not have a register saved before it has been set. */
	for (int reg = R6; reg <= R9; reg++)
		code_set(out, reg, 0);
	expand(inliner, out, code, 0, false);
}
