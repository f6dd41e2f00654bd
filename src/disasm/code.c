/* Reads code from a file, and finds the bounds of functions by their symbols or else their unwind tables. */
#include "disasm/code.h"

#include "util/file.h"

enum {
	LARGEST_GUESS = 64 << 10
};

void code_reader_free(struct code_reader *reader)
{
	x86_decoder_free(reader->decoder);
	vector_free(&reader->unwind.rows);
	vector_free(&reader->bytes);
}

/* The unwind row that covers the address, or NULL. */
static const struct cfi_row *row_at(struct code_reader *reader, uint64_t address)
{
	size_t after = 0;

	if (!reader->has_read_unwind)
		cfi_read_functions(reader->object->file, &reader->unwind);
	reader->has_read_unwind = true;
	for (size_t high = reader->unwind.rows.count; after < high;) {
		size_t middle = after + (high - after) / 2;

		if (reader->unwind.rows.items[middle].address <= address)
			after = middle + 1;
		else
			high = middle;
	}
	return after && !reader->unwind.rows.items[after - 1].is_gap ? &reader->unwind.rows.items[after - 1] : NULL;
}

enum frame_state code_frame_at(struct code_reader *reader, uint64_t address)
{
	const struct cfi_row *row = row_at(reader, address);
	int32_t pushed_by_call = reader->object->machine == EM_AARCH64 ? 0 : reader->object->pointer_size;

	if (!row)
		return FRAME_UNKNOWN;
	return row->rule.kind == ABI_RULE_SP && row->rule.cfa_offset == pushed_by_call ? FRAME_EMPTY : FRAME_IN_USE;
}

static const struct elf_section *code_section_at(const struct elf_file *file, uint64_t address)
{
	vector_each (section, &file->sections)
		if ((section->header.sh_flags & SHF_EXECINSTR) && address - section->header.sh_addr < section->header.sh_size)
			return section;
	return NULL;
}

static struct code_region region_of_row(const struct cfi_table *table, const struct cfi_row *row)
{
	const struct cfi_row *first = row, *last = row;

	while (first > table->rows.items && !first[-1].is_gap)
		first--;
	while (!last->is_gap && last + 1 < table->rows.items + table->rows.count)
		last++;
	return (struct code_region){.start = first->address, .end = last->address};
}

struct code_region code_region_at(struct code_reader *reader, uint64_t address)
{
	const struct elf_section *section = code_section_at(reader->object->file, address);
	const struct symbols *symbols = object_symbols(reader->object);
	const struct symbol *symbol = symbols_function_at(symbols, address);

	if (!section || strstr(section->name, "plt"))
		return (struct code_region){0};
	if (symbol && symbol->size)
		return (struct code_region){symbol->address, symbol->address + symbol->size, symbol, false};

	const struct cfi_row *row = row_at(reader, address);

	if (row)
		return region_of_row(&reader->unwind, row);

	const struct symbol *next = symbols_function_after(symbols, address);
	uint64_t end = section->header.sh_addr + section->header.sh_size;

	if (next && next->address < end)
		end = next->address;
	return end - address > LARGEST_GUESS ? (struct code_region){0} : (struct code_region){address, end, NULL, true};
}

/* The bytes last until the next call. Their size is 0 if they cannot be read. */
static struct code_bytes read_bytes(struct code_reader *reader, struct code_region region)
{
	uint64_t size = region.end - region.start;
	uint64_t offset = size > CODE_LARGEST_FUNCTION ? 0 : elf_file_code_offset(reader->object->file, region.start, size);

	if (!offset || !size)
		return (struct code_bytes){0};
	if (size > reader->bytes.capacity)
		reader->bytes.items = memory_resize(reader->bytes.items, reader->bytes.capacity = size, 1);
	if (!file_read_at(reader->object->descriptor, offset, reader->bytes.items, size))
		return (struct code_bytes){0};
	return (struct code_bytes){reader->bytes.items, size, region.start};
}

const char *code_decode(struct code_reader *reader, struct code_region region, struct instruction_list *list)
{
	struct code_bytes code = read_bytes(reader, region);

	if (!code.size)
		return "its size is not known, or is over 4 MiB";
	if (reader->object->machine == EM_AARCH64)
		return arm64_decode(code, list);
	return x86_decode(&reader->decoder, reader->object->machine == EM_X86_64, code, list);
}

bool code_may_loop_to_start(struct code_reader *reader, struct code_region region)
{
	return reader->object->machine == EM_AARCH64 || x86_may_loop_to_start(read_bytes(reader, region));
}

uint64_t code_table_target(struct code_reader *reader, const struct jump_table *table, uint32_t index)
{
	uint64_t size = table->is_relative ? sizeof(int32_t) : reader->object->pointer_size, entry = 0;
	uint64_t offset =
		table->address ? elf_file_offset(reader->object->file, table->address + index * size, size, 0) : 0;

	if (!offset || !file_read_at(reader->object->descriptor, offset, &entry, size))
		return 0;
	return table->is_relative ? table->address + (uint64_t)(int32_t)entry : entry;
}
