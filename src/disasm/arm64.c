/* Decodes arm64. Every instruction has four bytes, and those that change the flow make one small class (Arm's manual,
 * "Branches, Exception Generating and System instructions"), so no library is needed. */
#include "abi/site.h"
#include "disasm/instruction.h"

enum {
	INSTRUCTION_SIZE = 4,
	REGISTER_MASK = 31,
	ZERO_REGISTER = 31,
};

static uint64_t target_of(uint64_t address, uint32_t word, unsigned lowest_bit, unsigned bits)
{
	int32_t distance = (int32_t)(word >> lowest_bit << (32 - bits)) >> (32 - bits);

	return address + (uint64_t)((int64_t)distance * INSTRUCTION_SIZE);
}

/* An odd condition is the opposite of the one before, but for the last, which also means "always". */
static struct abi_test test_of_condition(unsigned code)
{
	struct abi_test test = {.kind = ABI_TEST_FLAGS};

	for (unsigned flags = 0; flags < 16; flags++) {
		bool overflow = flags & 1, carry = flags & 2, zero = flags & 4, negative = flags & 8;
		const bool holds[] = {
			zero, carry, negative, overflow, carry && !zero, negative == overflow, !zero && negative == overflow, true};

		test.value |= (int64_t)(code == 15 || holds[code / 2] != (code & 1)) << flags;
	}
	return test;
}

/* For cbz, cbnz, tbz and tbnz. */
static struct abi_test test_of_bits(uint32_t word, uint64_t mask)
{
	uint8_t number = word & REGISTER_MASK;

	return (struct abi_test){(int64_t)mask, word >> 24 & 1 ? ABI_TEST_NOT_ZERO : ABI_TEST_ZERO,
	                         number == ZERO_REGISTER ? ABI_REGISTER_ZERO : number, ABI_REGISTER_ZERO, 0};
}

/* A switch ends in an addition of two registers, and a `br` to the sum. */
static void describe_indirect_jump(uint32_t word, uint32_t previous, struct instruction *jump)
{
	uint8_t number = word >> 5 & REGISTER_MASK;
	bool is_sum = (previous & 0xff000000) == 0x8b000000 && (previous & REGISTER_MASK) == number;

	jump->flow = is_sum ? FLOW_SWITCH : FLOW_INDIRECT;
	jump->test = (struct abi_test){0, ABI_TEST_TARGET, number, ABI_REGISTER_ZERO, 0};
}

static void describe(uint32_t word, uint32_t previous, struct instruction *instruction)
{
	uint64_t address = instruction->address;

	if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
		instruction->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
		instruction->target = target_of(address, word, 0, 26);
	} else if ((word & 0xff000000) == 0x54000000) { /* b.cond */
		instruction->flow = FLOW_BRANCH;
		instruction->target = target_of(address, word, 5, 19);
		instruction->test = test_of_condition(word & 15);
	} else if ((word & 0x7e000000) == 0x34000000) { /* cbz, cbnz */
		instruction->flow = FLOW_BRANCH;
		instruction->target = target_of(address, word, 5, 19);
		instruction->test = test_of_bits(word, word >> 31 ? UINT64_MAX : UINT32_MAX);
	} else if ((word & 0x7e000000) == 0x36000000) { /* tbz, tbnz */
		instruction->flow = FLOW_BRANCH;
		instruction->target = target_of(address, word, 5, 14);
		instruction->test = test_of_bits(word, 1ULL << ((word >> 31) << 5 | (word >> 19 & 31)));
	} else if ((word & 0xfe7f0000) == 0xd63f0000) { /* blr, with or without authentication */
		instruction->flow = FLOW_CALL;
	} else if ((word & 0xfe7f0000) == 0xd61f0000) { /* br */
		describe_indirect_jump(word, previous, instruction);
	} else if ((word & 0xffff0000) == 0xd65f0000) { /* ret, retaa */
		instruction->flow = FLOW_RETURN;
	} else if (word >> 16 == 0 || (word & 0xffe0001f) == 0xd4200000 || word == 0xbea71700) { /* udf, brk, Go's UNDEF */
		instruction->flow = FLOW_TRAP;
	} else if (word == 0xd503201f) {
		instruction->flow = FLOW_PADDING;
	}
}

const char *arm64_decode(struct code_bytes code, struct instruction_list *list)
{
	uint32_t previous = 0, word;

	if ((code.address | code.size) % INSTRUCTION_SIZE)
		return "its code is not aligned";
	for (size_t at = 0; at < code.size; at += INSTRUCTION_SIZE, previous = word) {
		struct instruction instruction = {.address = code.address + at, .size = INSTRUCTION_SIZE};

		memcpy(&word, code.bytes + at, sizeof(word));
		describe(word, previous, &instruction);
		vector_push(&list->items, instruction);
	}
	return NULL;
}
