/* Mirrors the kernel's own checks, so that one bad instruction does not fail a whole link. */
#include "elf/instructions.h"

#include <elf.h>

#include "util/file.h"

/* What arch/arm64/kernel/probes/decode-insn.c can neither step nor simulate. The first row that matches decides. */
static bool can_probe_arm64(uint32_t instruction)
{
	static const struct {
		uint32_t mask, value;
		bool is_allowed;
	} rows[] = {
		{0xffffffff, 0xd503201f, true},  /* nop */
		{0xffffff3f, 0xd503241f, true},  /* bti */
		{0xffffff9f, 0xd503231f, true},  /* paciasp and its kin */
		{0xfffff01f, 0xd503201f, false}, /* other hints */
		{0xff000000, 0xd4000000, false}, /* brk, svc, hlt */
		{0xfff8f01f, 0xd500401f, false}, /* msr from an immediate */
		{0xfff00000, 0xd5100000, false}, /* msr from a register */
		{0xfe1ff800, 0xd61f0800, false}, /* authenticated branches and returns */
		{0x3b000000, 0x18000000, false}, /* loads of literals */
		{0x3f800000, 0x08000000, false}, /* exclusive loads and stores */
		{0x3b200c00, 0x19000400, false}, /* memory copy and set */
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if ((instruction & rows[i].mask) == rows[i].value)
			return rows[i].is_allowed;
	return true;
}

/* On x86 the kernel refuses lock and segment prefixes, traps and halts, and misreads some vector instructions as jumps.
 */
static bool can_probe_instruction(const struct object *object, uint64_t offset)
{
	static const unsigned char refused[] = {0x26, 0x2e, 0x36, 0x3e, 0xf0, 0xcc, 0xcd, 0xf4, 0xc4, 0xc5, 0x62};
	unsigned char code[4];

	if (!file_read_at(object->descriptor, offset, code, sizeof(code)))
		return false;
	if (object->machine == EM_AARCH64)
		return offset % sizeof(code) == 0 &&
		       can_probe_arm64(code[0] | code[1] << 8 | code[2] << 16 | (uint32_t)code[3] << 24);

	size_t first = 0;

	while (first < sizeof(code) - 1 && code[first] == 0x66)
		first++;
	return !memchr(refused, code[first], sizeof(refused));
}

const char *instruction_problem(const struct object *object, uint64_t offset)
{
	static const unsigned char nop5[] = {0x0f, 0x1f, 0x44, 0, 0};
	unsigned char code[sizeof(nop5)];

	if (!can_probe_instruction(object, offset))
		return "the kernel cannot probe its first instruction";
	if (file_read_at(object->descriptor, offset, code, sizeof(code)) && !memcmp(code, nop5, sizeof(code)))
		return "it starts with a 5-byte nop, which some kernels replace with a call";
	return NULL;
}
