/* Searches the VM's code for a few patterns of bytes. */
#include "stacks/erlang_variables.h"

#include "elf/symbols.h"

enum {
	OPCODE_MOV = 0x8b,
	OPCODE_LEA = 0x8d,
	REFERENCE_SIZE = 6, /* the opcode, ModRM and a distance */
	SHIFT_SIZE = 4,
	BEFORE_SHIFT = 64, /* bytes that are searched */
	AFTER_SHIFT = 40,
};

struct piece {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
};

static struct piece read_piece(const struct object *object, uint64_t address, uint64_t size)
{
	uint64_t offset = elf_file_offset(object->file, address, size, 0);
	const Elf_Data *data = offset ? elf_file_bytes(object->file, offset, size, ELF_T_BYTE) : NULL;

	return data ? (struct piece){data->d_buf, data->d_size, address} : (struct piece){0};
}

static struct piece read_section(const struct object *object, const char *name)
{
	const struct elf_section *section = elf_file_section(object->file, name);

	return section ? read_piece(object, section->header.sh_addr, section->header.sh_size) : (struct piece){0};
}

static struct piece read_function(struct object *object, const char *name)
{
	const struct symbol *symbol = NULL;

	if (symbols_find(object_symbols(object), name, &symbol) != SYMBOL_FOUND)
		return (struct piece){0};
	return read_piece(object, symbol->address, symbol->size);
}

/* Returns what follows the text among the constants, if two more bytes do; else NULL. */
static const char *find_text(const struct object *object, const char *text)
{
	struct piece constants = read_section(object, ".rodata");
	const char *found = constants.size > 2 ? memmem(constants.bytes, constants.size - 2, text, strlen(text)) : NULL;

	return found ? found + strlen(text) : NULL;
}

unsigned erlang_find_release(const struct object *object)
{
	const char *digits = find_text(object, "than the current (Erlang/OTP ");

	return digits ? (unsigned)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 10) : 0;
}

bool erlang_has_jit(const struct object *object)
{
	return find_text(object, "/jit-%d.dump");
}

/* The address in .bss that a `mov` or `lea` with its opcode here takes relative to %rip. */
static uint64_t reference_at(const struct elf_section *bss, const struct piece *code, size_t at)
{
	int32_t distance;

	if (!bss || at + REFERENCE_SIZE > code->size || (code->bytes[at] != OPCODE_MOV && code->bytes[at] != OPCODE_LEA) ||
	    (code->bytes[at + 1] & 0xc7) != 5)
		return 0;
	memcpy(&distance, code->bytes + at + 2, sizeof(distance));

	uint64_t address = code->address + at + REFERENCE_SIZE + (uint64_t)distance;

	return address - bss->header.sh_addr < bss->header.sh_size ? address : 0;
}

uint64_t erlang_find_variable(struct object *object, const char *function)
{
	const struct elf_section *bss = elf_file_section(object->file, ".bss");
	struct piece code = read_function(object, function);
	uint64_t lowest = 0;

	for (size_t at = 0; at < code.size; at++) {
		uint64_t address = reference_at(bss, &code, at);

		if (address && (!lowest || address < lowest))
			lowest = address;
	}
	return lowest;
}

bool erlang_uses_offset(struct object *object, const char *function, uint32_t offset)
{
	struct piece code = read_function(object, function);

	for (size_t at = 0; at + REFERENCE_SIZE <= code.size; at++)
		if (code.bytes[at] == OPCODE_MOV && code.bytes[at + 1] >> 6 == 2 &&
		    !memcmp(code.bytes + at + 2, &offset, sizeof(offset)))
			return true;
	return false;
}

/* shl $bits, %r64 */
static bool is_shift(const struct piece *code, size_t at, uint8_t bits)
{
	const uint8_t *bytes = code->bytes + at;

	return at + SHIFT_SIZE <= code->size && bytes[3] == bits && bytes[1] == 0xc1 && (bytes[0] & 0xfe) == 0x48 &&
	       (bytes[2] & 0xf8) == 0xe0;
}

/* find_range() takes the index and then the tables' address, and multiplies by the sizes of a table and of a Range.
 * All copies of it must agree. */
uint64_t erlang_find_ranges(struct object *object, uint64_t *code_index)
{
	const struct elf_section *bss = elf_file_section(object->file, ".bss");
	struct piece code = read_section(object, ".text");
	uint64_t ranges = 0, known = *code_index;

	for (size_t shift = 0; shift < code.size; shift++) {
		uint64_t found[2] = {0};
		size_t count = 0, next = shift + SHIFT_SIZE;

		if (!is_shift(&code, shift, 5))
			continue;
		while (next < shift + AFTER_SHIFT && !is_shift(&code, next, 4))
			next++;
		for (size_t at = shift < BEFORE_SHIFT ? 0 : shift - BEFORE_SHIFT; at < next; at++) {
			uint64_t address = reference_at(bss, &code, at);

			if (address)
				found[count++ % 2] = address;
		}
		if (next == shift + AFTER_SHIFT || count != 2 || (known && known != found[0] && known != found[1]))
			continue;

		/* Where the index has a symbol, the order does not matter. */
		bool is_swapped = found[1] == known;

		if ((ranges && ranges != found[!is_swapped]) || (*code_index && *code_index != found[is_swapped]))
			return 0;
		*code_index = found[is_swapped];
		ranges = found[!is_swapped];
	}
	return ranges;
}
