/* Generated instructions as text. */
#include "codegen/code.h"

static const char *const operators[16] = {
	"+=", "-=", "*=", "/=", "|=", "&=", "<<=", ">>=", "= -", "%=", "^=", "=", "s>>=", "= big-endian"};
static const char *const conditions[16] = {"", "==", ">", ">=", "&", "!=", "s>", "s>=", "", "", "<", "<=", "s<", "s<="};
static const char *const widths[4] = {"u32", "u16", "u8", "u64"};

static void dump_source(const struct bpf_insn *instruction, bool is_register, FILE *out)
{
	fprintf(out, is_register ? "r%d" : "%d", is_register ? instruction->src_reg : instruction->imm);
}

static void dump_jump(const struct code *code, const struct bpf_insn *instruction, FILE *out)
{
	int operation = BPF_OP(instruction->code);

	if (code_is_call(instruction)) {
		fprintf(out, "call %s", code->callees.items[instruction->imm]);
	} else if (operation == BPF_EXIT) {
		fputs("return", out);
	} else {
		if (operation != BPF_JA) {
			fprintf(out, "if r%d %s ", instruction->dst_reg, conditions[operation >> 4]);
			dump_source(instruction, BPF_SRC(instruction->code) == BPF_X, out);
			fputc(' ', out);
		}
		fprintf(out, "goto %td", instruction - code->instructions.items + 1 + instruction->off);
	}
}

static void dump_instruction(const struct code *code, const struct bpf_insn *at, FILE *out)
{
	int class = BPF_CLASS(at->code);
	const char *width = widths[BPF_SIZE(at->code) >> 3];

	if (code_is_wide_load(at) && at->src_reg == CODE_LINK_SOURCE) {
		fprintf(out, "r%d = linked(%d) + %d", at->dst_reg, at->imm, at[1].imm);
	} else if (code_is_wide_load(at)) {
		fprintf(out, "r%d = 0x%x%08x", at->dst_reg, (unsigned)at[1].imm, (unsigned)at->imm);
	} else if (class == BPF_LDX) {
		fprintf(out, "r%d = *(%s *)(r%d + %d)", at->dst_reg, width, at->src_reg, at->off);
	} else if (class == BPF_ST || class == BPF_STX) {
		fprintf(out, "*(%s *)(r%d + %d) %s ", width, at->dst_reg, at->off,
		        BPF_MODE(at->code) == BPF_ATOMIC ? "fetch+=" : "=");
		dump_source(at, class == BPF_STX, out);
	} else if (class == BPF_JMP) {
		dump_jump(code, at, out);
	} else {
		fprintf(out, "r%d %s ", at->dst_reg, operators[BPF_OP(at->code) >> 4]);
		dump_source(at, class == BPF_ALU64 && BPF_SRC(at->code) == BPF_X, out);
	}
}

void code_dump(const struct code *code, FILE *out)
{
	vector_each (instruction, &code->instructions) {
		fprintf(out, "%6td  ", instruction - code->instructions.items);
		dump_instruction(code, instruction, out);
		fputc('\n', out);
		instruction += code_is_wide_load(instruction);
	}
}
