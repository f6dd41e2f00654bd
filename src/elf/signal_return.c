/* Knows the code by its bytes, as debuggers do, since a stripped file has no symbol for it. */
#include "elf/signal_return.h"

#include "util/file.h"

/* mov $SYS_rt_sigreturn, %rax; syscall */
static const uint8_t code[] = {0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05};

/* The stack pointer is then at x86-64's struct ucontext. These are the offsets of its rsp, rbp and rip. */
static const struct abi_rule rule = {
	.kind = ABI_RULE_SIGNAL, .flags = ABI_RULE_INDIRECT, .cfa_offset = 160, .fp_offset = 120, .return_offset = 168};

enum {
	BLOCK_SIZE = 65536,
	MAX_SEARCHED_BYTES = 256 << 20,
};

/* Returns its address in the segment, or 0. */
static uint64_t find_code(const struct elf_file *file, const GElf_Phdr *segment)
{
	uint8_t block[BLOCK_SIZE + sizeof(code)];

	for (uint64_t at = 0; at < segment->p_filesz && at < MAX_SEARCHED_BYTES; at += BLOCK_SIZE) {
		size_t size = segment->p_filesz - at < sizeof(block) ? segment->p_filesz - at : sizeof(block);

		if (!file_read_at(file->descriptor, segment->p_offset + at, block, size))
			break;

		const uint8_t *found = memmem(block, size, code, sizeof(code));

		if (found)
			return segment->p_vaddr + at + (uint64_t)(found - block);
	}
	return 0;
}

static bool has_no_rule(const struct cfi_table *table, uint64_t start, uint64_t end)
{
	bool is_gap = true;

	vector_each (row, &table->rows) {
		if (row->address < end)
			is_gap = row->is_gap && (is_gap || row->address <= start);
	}
	return is_gap;
}

/* It is part of libc, so only a file that runs with no loader can have it: a static program, or musl's libc.so. */
bool signal_return_add_rows(const struct elf_file *file, struct cfi_table *table)
{
	if (file->header.e_machine != EM_X86_64 || !file->header.e_entry || elf_file_segment(file, PT_INTERP))
		return false;
	vector_each (segment, &file->segments) {
		uint64_t address = segment->p_type == PT_LOAD && (segment->p_flags & PF_X) ? find_code(file, segment) : 0;

		/* A return address is looked up at the byte before it, where musl has a nop for the purpose. */
		if (address && has_no_rule(table, address - 1, address + sizeof(code))) {
			vector_push(&table->rows, (struct cfi_row){.address = address - 1, .rule = rule});
			vector_push(&table->rows, (struct cfi_row){.address = address + sizeof(code), .is_gap = true});
			return true;
		}
	}
	return false;
}
