/* Decodes x86 with Capstone. The library is loaded on first use: it has some 77,000 relocations, for which every run
 * would otherwise wait. */
#include <capstone.h>
#include <dlfcn.h>

#include "disasm/instruction.h"
#include "elf/operand_parser.h"

/* Only the static build defines these. */
#pragma weak cs_open
#pragma weak cs_option
#pragma weak cs_malloc
#pragma weak cs_disasm_iter
#pragma weak cs_free
#pragma weak cs_close

#define TEXT_OF(number) #number
#define LIBRARY_OF(major) "libcapstone.so." TEXT_OF(major)
#define LIBRARY LIBRARY_OF(CS_API_MAJOR)

enum {
	MAX_TABLE_ENTRIES = 1 << 16,
	LOCK_PREFIX = 0xf0,
	TWO_BYTE_OPCODE = 0x0f,
};

struct x86_decoder {
	__typeof__(cs_disasm_iter) *next;
	__typeof__(cs_free) *free;
	__typeof__(cs_close) *close;
	csh handle;
	cs_insn *decoded;
};

/* What the instructions so far tell of the next indirect jump. */
struct history {
	uint64_t addresses[ABI_REGISTER_COUNT]; /* that a lea has put in each register */
	uint64_t sums;                          /* a bit for each register that has just been added to */
	struct jump_table table;
};

#define FIND(library, function) ((library) ? (__typeof__(function) *)dlsym(library, #function) : (function))

static struct x86_decoder *decoder_new(bool is_64_bit)
{
	void *library = cs_open ? NULL : dlopen(LIBRARY, RTLD_NOW);
	csh handle;

	if ((!library && !cs_open) || FIND(library, cs_open)(CS_ARCH_X86, is_64_bit ? CS_MODE_64 : CS_MODE_32, &handle))
		return NULL;
	FIND(library, cs_option)(handle, CS_OPT_DETAIL, CS_OPT_ON);

	struct x86_decoder *decoder = memory_new(1, sizeof(*decoder));

	*decoder = (struct x86_decoder){FIND(library, cs_disasm_iter), FIND(library, cs_free), FIND(library, cs_close),
	                                handle, FIND(library, cs_malloc)(handle)};
	return decoder;
}

void x86_decoder_free(struct x86_decoder *decoder)
{
	if (!decoder)
		return;
	decoder->free(decoder->decoded, 1);
	decoder->close(&decoder->handle);
	free(decoder);
}

/* ABI_REGISTER_ZERO for all but whole general registers. */
static uint8_t register_number(unsigned name)
{
	static const unsigned in_pt_regs[][2] = {
		{X86_REG_R15, X86_REG_R15D}, {X86_REG_R14, X86_REG_R14D}, {X86_REG_R13, X86_REG_R13D},
		{X86_REG_R12, X86_REG_R12D}, {X86_REG_RBP, X86_REG_EBP},  {X86_REG_RBX, X86_REG_EBX},
		{X86_REG_R11, X86_REG_R11D}, {X86_REG_R10, X86_REG_R10D}, {X86_REG_R9, X86_REG_R9D},
		{X86_REG_R8, X86_REG_R8D},   {X86_REG_RAX, X86_REG_EAX},  {X86_REG_RCX, X86_REG_ECX},
		{X86_REG_RDX, X86_REG_EDX},  {X86_REG_RSI, X86_REG_ESI},  {X86_REG_RDI, X86_REG_EDI},
	};

	for (size_t i = 0; i < ARRAY_SIZE(in_pt_regs); i++)
		if (name == in_pt_regs[i][0] || name == in_pt_regs[i][1])
			return (uint8_t)i;
	return name == X86_REG_RSP || name == X86_REG_ESP ? X86_SP : ABI_REGISTER_ZERO;
}

/* `code` is the low four bits of a conditional jump's opcode. An odd one is the opposite of the one before. */
static struct abi_test test_of_condition(unsigned code)
{
	struct abi_test test = {.kind = ABI_TEST_FLAGS};

	for (unsigned flags = 0; flags < 32; flags++) {
		bool carry = flags & 1, parity = flags & 2, zero = flags & 4, sign = flags & 8, overflow = flags & 16;
		const bool holds[] = {
			overflow, carry, zero, carry || zero, sign, parity, sign != overflow, zero || sign != overflow};

		test.value |= (int64_t)(holds[code / 2] != (code & 1)) << flags;
	}
	return test;
}

static void describe_indirect_jump(const cs_x86_op *operand, const struct history *history, struct instruction *jump)
{
	const x86_op_mem *memory = &operand->mem;

	jump->flow = FLOW_INDIRECT;
	if (operand->type == X86_OP_REG) {
		jump->test = (struct abi_test){0, ABI_TEST_TARGET, register_number(operand->reg), ABI_REGISTER_ZERO, 0};
		if (history->sums >> jump->test.base & 1) {
			jump->flow = FLOW_SWITCH;
			jump->table = history->table;
		}
		return;
	}
	if (memory->base == X86_REG_RIP || (!memory->base && !memory->index)) {
		jump->flow = FLOW_SLOT;
		return;
	}
	jump->test = (struct abi_test){memory->disp, memory->segment ? ABI_TEST_UNKNOWN : ABI_TEST_TARGET_IN_MEMORY,
	                               register_number(memory->base), register_number(memory->index),
	                               (uint8_t)__builtin_ctz((unsigned)memory->scale | 8)};
	if (memory->index)
		jump->table = (struct jump_table){
			.address = memory->base ? history->addresses[jump->test.base] : (uint64_t)memory->disp,
			.count = history->table.count,
		};
}

/* Returns false for an instruction that is not understood. */
static bool describe(const cs_insn *decoded, const struct history *history, struct instruction *instruction)
{
	const cs_x86 *detail = &decoded->detail->x86;
	const uint8_t *opcode = detail->opcode;
	bool is_direct = detail->op_count && detail->operands[0].type == X86_OP_IMM, is_long = opcode[0] == TWO_BYTE_OPCODE;
	uint8_t last = opcode[is_long];

	switch (decoded->id) {
	case X86_INS_NOP:
		instruction->flow = FLOW_PADDING;
		return true;
	case X86_INS_RET:
		instruction->flow = FLOW_RETURN;
		return true;
	case X86_INS_UD2:
	case X86_INS_INT3:
	case X86_INS_HLT:
		instruction->flow = FLOW_TRAP;
		return true;
	case X86_INS_CALL:
		instruction->flow = FLOW_CALL;
		break;
	case X86_INS_JMP:
		instruction->flow = FLOW_JUMP;
		if (!is_direct)
			describe_indirect_jump(&detail->operands[0], history, instruction);
		break;
	case X86_INS_JCXZ:
	case X86_INS_JECXZ:
	case X86_INS_JRCXZ:
	case X86_INS_LOOP:
	case X86_INS_LOOPE:
	case X86_INS_LOOPNE:
	case X86_INS_XBEGIN:
		instruction->flow = FLOW_BRANCH;
		instruction->test.kind = ABI_TEST_UNKNOWN;
		break;
	case X86_INS_LJMP:
	case X86_INS_RETF:
	case X86_INS_RETFQ:
		return false;
	default:
		/* Capstone 4 leaves out the operands of ud0 and ud1, and so has their lengths wrong. */
		if (!is_direct || (last & 0xf0) != (is_long ? 0x80 : 0x70))
			return !is_long || (last != 0xff && last != 0xb9);
		instruction->flow = FLOW_BRANCH;
		instruction->test = test_of_condition(last & 0xf);
	}
	instruction->target = is_direct ? (uint64_t)detail->operands[0].imm : 0;
	return true;
}

/* A switch is: cmp $LAST, %index; lea TABLE(%rip), %base; movslq (%base,%index,4), %to; add %base, %to; jmp *%to. */
static void remember(const cs_insn *decoded, struct history *history)
{
	const cs_x86 *detail = &decoded->detail->x86;
	const cs_x86_op *to = &detail->operands[0], *from = &detail->operands[1];

	if ((detail->op_count < 2 && decoded->id != X86_INS_POP) || decoded->id == X86_INS_TEST)
		return;
	if (decoded->id == X86_INS_CMP) {
		bool is_bound = from->type == X86_OP_IMM && (uint64_t)from->imm < MAX_TABLE_ENTRIES;

		history->table.count = is_bound ? (uint32_t)from->imm + 1 : 0;
		return;
	}

	uint8_t written = to->type == X86_OP_REG ? register_number(to->reg) : ABI_REGISTER_ZERO;
	bool is_memory = from->type == X86_OP_MEM, is_lea = decoded->id == X86_INS_LEA;

	if (written == ABI_REGISTER_ZERO)
		return;
	if (decoded->id == X86_INS_MOVSXD && is_memory && from->mem.scale == 4) {
		history->table.address = history->addresses[register_number(from->mem.base)];
		history->table.is_relative = true;
	}
	history->addresses[written] =
		is_lea && from->mem.base == X86_REG_RIP ? decoded->address + decoded->size + (uint64_t)from->mem.disp : 0;
	history->sums &= ~(1ULL << written);
	if ((decoded->id == X86_INS_ADD && from->type != X86_OP_IMM) || (is_lea && from->mem.base && from->mem.index))
		history->sums |= 1ULL << written;
}

const char *x86_decode(struct x86_decoder **decoder, bool is_64_bit, struct code_bytes code,
                       struct instruction_list *list)
{
	struct history history = {0};

	if (!*decoder && !(*decoder = decoder_new(is_64_bit)))
		return "the disassembler " LIBRARY " is not installed";
	for (cs_insn *decoded = (*decoder)->decoded; code.size;) {
		struct instruction instruction = {.address = code.address, .is_lock = *code.bytes == LOCK_PREFIX};

		if (!(*decoder)->next((*decoder)->handle, &code.bytes, &code.size, &code.address, decoded) ||
		    !describe(decoded, &history, &instruction))
			return "it has an instruction that the disassembler does not know";
		instruction.size = (uint8_t)decoded->size;
		vector_push(&list->items, instruction);
		remember(decoded, &history);
		if (instruction.flow > FLOW_PADDING)
			history.sums = 0;
	}
	return NULL;
}

bool x86_may_loop_to_start(struct code_bytes code)
{
	for (size_t end = 2; end <= code.size; end++) {
		const uint8_t *after = code.bytes + end;
		int32_t far = 0;

		if ((int8_t)after[-1] == -(int64_t)end && (after[-2] == 0xeb || (after[-2] & 0xf0) == 0x70))
			return true;
		if (end > sizeof(far))
			memcpy(&far, after - sizeof(far), sizeof(far));
		if (far == -(int64_t)end && (after[-5] == 0xe9 || (after[-5] & 0xf0) == 0x80))
			return true;
	}
	return false;
}
