/* Finds instructions that run once or never, on which a uprobe can hold a semaphore up at no cost. */
#include "elf/object.h"
#include "elf/symbols.h"
#include "util/file.h"

/* The kernel refuses nops with a segment prefix, and the 5-byte one is unsafe. */
static bool is_usable_nop(uint16_t machine, const unsigned char code[4])
{
	static const unsigned char arm64_nop[] = {0x1f, 0x20, 0x03, 0xd5};

	if (machine == EM_AARCH64)
		return !memcmp(code, arm64_nop, sizeof(arm64_nop));
	if (code[0] == 0x0f)
		return code[1] == 0x1f && code[2] != 0x44;
	return code[0] == 0x90 || (code[0] == 0x66 && (code[1] == 0x90 || (code[1] == 0x0f && code[2] == 0x1f)));
}

static uint64_t padding_after(const struct object *object, const struct symbol *function, const struct symbol *next)
{
	uint64_t end = function->address + function->size;
	unsigned char code[4];

	if (!function->size || end >= next->address || symbols_function_at(object->symbols, end))
		return 0;

	uint64_t offset = elf_file_code_offset(object->file, end, 1);

	if (!offset || !file_read_at(object->descriptor, offset, code, sizeof(code)))
		return 0;
	return is_usable_nop(object->machine, code) ? offset : 0;
}

static bool is_site(const struct object *object, uint64_t offset)
{
	vector_each (site, &object->sites) {
		if (site->offset == offset || site->wide_nop_offset == offset)
			return true;
	}
	return false;
}

uint64_t object_spare_instruction(struct object *object, size_t index)
{
	/* A library's entry point is merely the start of its code. */
	const uint64_t once[] = {object->is_program ? object->entry_offset : 0, object->init_offset,
	                         elf_file_section_code_offset(object->file, ".fini")};

	for (size_t i = 0; i < ARRAY_SIZE(once); i++) {
		if (once[i] && !is_site(object, once[i]) && index-- == 0)
			return once[i];
	}

	const struct symbols *symbols = object_symbols(object);

	for (size_t i = 1; i < symbols->functions.count; i++) {
		uint64_t offset = padding_after(object, symbols->functions.items[i - 1], symbols->functions.items[i]);

		if (offset && !is_site(object, offset) && index-- == 0)
			return offset;
	}
	return 0;
}
