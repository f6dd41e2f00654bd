/* Mirrors the kernel's own checks, so that one bad instruction does not fail a whole link. */
#include "elf/instructions.h"

#include <elf.h>

#include "elf/elf_file.h"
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

/* What uprobe_init_insn() in arch/x86/kernel/uprobes.c refuses, and what it misreads. */
static bool can_probe_x86(const unsigned char *code, size_t size, bool has_rex)
{
	static const unsigned char prefixes[] = {0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3};
	static const unsigned char refused[] = {
		0x26, 0x2e, 0x36, 0x3e, 0xf0,                                           /* segment and lock prefixes */
		0xcc, 0xcd, 0xce, 0xcf, 0xf1, 0xf4, 0xfa, 0xfb,                         /* traps, and privileged ones */
		0x6c, 0x6d, 0x6e, 0x6f, 0xe4, 0xe5, 0xe6, 0xe7, 0xec, 0xed, 0xee, 0xef, /* ports */
		0x07, 0x17, 0x1f, 0x8e,                                                 /* loads of segment registers */
		0xc4, 0xc5, 0x62,                                                       /* vectors, taken for jumps */
	};
	static const unsigned char only_32_bit[] = {0x06, 0x0e, 0x16, 0x1e, 0x27, 0x2f, 0x37, 0x3f,
	                                            0x60, 0x61, 0x82, 0x9a, 0xd4, 0xd5, 0xd6, 0xea};
	size_t first = 0;

	while (first < size && (memchr(prefixes, code[first], sizeof(prefixes)) || (has_rex && code[first] >> 4 == 4)))
		first++;
	return first < size && !memchr(refused, code[first], sizeof(refused)) &&
	       !(has_rex && memchr(only_32_bit, code[first], sizeof(only_32_bit)));
}

static bool can_probe_instruction(const struct object *object, uint64_t offset)
{
	unsigned char code[15];
	size_t size = object->file->size - offset < sizeof(code) ? object->file->size - offset : sizeof(code);

	if (size < sizeof(uint32_t) || !file_read_at(object->descriptor, offset, code, size))
		return false;
	if (object->machine != EM_AARCH64)
		return can_probe_x86(code, size, object->machine == EM_X86_64);
	return offset % sizeof(uint32_t) == 0 &&
	       can_probe_arm64(code[0] | code[1] << 8 | code[2] << 16 | (uint32_t)code[3] << 24);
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
