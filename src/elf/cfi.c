/* Walks the entries of .eh_frame with libdw, and merges their rows into one table. */
#include "elf/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "elf/cfi_program.h"
#include "elf/go_frames.h"
#include "elf/signal_return.h"
#include "util/file.h"

enum {
	ENCODING_FORMAT = 0x0f,
	MAX_COMMON_BYTES = 256, /* of a CIE's instructions, which are run again for each FDE */
};

struct reader {
	const struct elf_file *file;
	Elf_Data *data;
	uint64_t address; /* of the section */
	/* The CIE (common information entry) that was used last */
	Dwarf_Off common_offset;
	bool is_common_usable;
	bool has_augmentation_data;
	uint8_t address_encoding;
	struct cfi_function common;
};

static uint64_t take_encoded(const struct reader *reader, struct cfi_cursor *cursor, uint8_t encoding)
{
	switch (encoding & ENCODING_FORMAT) {
	case DW_EH_PE_absptr:
		return cfi_take_fixed(cursor, reader->file->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8);
	case DW_EH_PE_uleb128:
		return cfi_take_unsigned(cursor);
	case DW_EH_PE_sleb128:
		return (uint64_t)cfi_take_signed(cursor);
	case DW_EH_PE_udata2:
		return cfi_take_fixed(cursor, 2);
	case DW_EH_PE_sdata2:
		return (uint64_t)(int16_t)cfi_take_fixed(cursor, 2);
	case DW_EH_PE_udata4:
		return cfi_take_fixed(cursor, 4);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cfi_take_fixed(cursor, 4);
	default:
		return cfi_take_fixed(cursor, 8);
	}
}

/* Each letter of the augmentation announces a field of its data; see the Linux Standard Base, "Exception Frames". */
static void read_augmentation(struct reader *reader, const Dwarf_CIE *common)
{
	struct cfi_cursor data = {0};

	if (common->augmentation_data && common->augmentation_data <= common->initial_instructions)
		data = (struct cfi_cursor){common->augmentation_data, common->initial_instructions};
	reader->has_augmentation_data = *common->augmentation == 'z';
	reader->address_encoding = DW_EH_PE_absptr;
	for (const char *letter = common->augmentation; *letter; letter++) {
		if (*letter == 'R')
			reader->address_encoding = (uint8_t)cfi_take_fixed(&data, 1);
		else if (*letter == 'L')
			cfi_take_fixed(&data, 1);
		else if (*letter == 'P')
			take_encoded(reader, &data, (uint8_t)cfi_take_fixed(&data, 1));
		else if (*letter == 'S')
			reader->common.is_signal_frame = true;
	}
}

static bool read_common_entry(struct reader *reader, Dwarf_Off offset)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (offset >= reader->data->d_size ||
	    dwarf_next_cfi(reader->file->header.e_ident, reader->data, true, offset, &next, &entry) ||
	    !dwarf_cfi_cie_p(&entry) ||
	    entry.cie.initial_instructions_end - entry.cie.initial_instructions > MAX_COMMON_BYTES)
		return false;
	reader->common = (struct cfi_function){
		.machine = reader->file->header.e_machine,
		.code_factor = entry.cie.code_alignment_factor,
		.data_factor = (uint64_t)entry.cie.data_alignment_factor,
		.return_register = entry.cie.return_address_register,
		.common_instructions = {entry.cie.initial_instructions, entry.cie.initial_instructions_end},
	};
	read_augmentation(reader, &entry.cie);
	return true;
}

static void read_function(struct reader *reader, const Dwarf_FDE *entry, struct cfi_table *table)
{
	struct cfi_cursor cursor = {entry->start, entry->end};

	if (entry->CIE_pointer != reader->common_offset) {
		reader->common_offset = entry->CIE_pointer;
		reader->is_common_usable = read_common_entry(reader, entry->CIE_pointer);
	}
	if (!reader->is_common_usable)
		return;

	struct cfi_function function = reader->common;

	function.start = take_encoded(reader, &cursor, reader->address_encoding);
	if ((reader->address_encoding & ~ENCODING_FORMAT) == DW_EH_PE_pcrel)
		function.start += reader->address + (uint64_t)(entry->start - (const uint8_t *)reader->data->d_buf);
	function.end = function.start + take_encoded(reader, &cursor, reader->address_encoding);

	uint64_t skipped = reader->has_augmentation_data ? cfi_take_unsigned(&cursor) : 0;

	if (function.start >= function.end || skipped > (uint64_t)(cursor.end - cursor.at))
		return;
	function.instructions = (struct cfi_cursor){cursor.at + skipped, cursor.end};
	cfi_run(&function, table);
}

/* Sorts by address. Where one function ends and the next starts, the start sorts after the gap, and so replaces it. */
static int compare_rows(const void *left_item, const void *right_item)
{
	const struct cfi_row *left = left_item, *right = right_item;

	if (left->address != right->address)
		return left->address < right->address ? -1 : 1;
	return right->is_gap - left->is_gap;
}

static void sort_rows(struct cfi_table *table)
{
	if (table->rows.count)
		qsort(table->rows.items, table->rows.count, sizeof(struct cfi_row), compare_rows);
}

static void merge_rows(struct cfi_table *table)
{
	struct cfi_row *rows = table->rows.items;
	size_t count = 0;

	vector_each (row, &table->rows) {
		if (count && rows[count - 1].address == row->address)
			count--;
		if (!count || rows[count - 1].is_gap != row->is_gap ||
		    memcmp(&rows[count - 1].rule, &row->rule, sizeof(row->rule)) != 0)
			rows[count++] = *row;
	}
	table->rows.count = count;
}

/* With no section headers, .eh_frame_hdr leads to the entries, and an empty one ends them. The header has a version,
 * three encodings, and then their address. */
static void find_entries_by_segment(struct reader *reader)
{
	const GElf_Phdr *header = elf_file_segment(reader->file, PT_GNU_EH_FRAME);
	uint8_t bytes[4 + sizeof(uint64_t)];
	struct cfi_cursor cursor = {bytes + 4, bytes + sizeof(bytes)};

	if (!header || !file_read_at(reader->file->descriptor, header->p_offset, bytes, sizeof(bytes)) || bytes[0] != 1)
		return;
	reader->address = take_encoded(reader, &cursor, bytes[1]);
	if ((bytes[1] & ~ENCODING_FORMAT) == DW_EH_PE_pcrel)
		reader->address += header->p_vaddr + 4;
	vector_each (segment, &reader->file->segments) {
		uint64_t skipped = reader->address - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && skipped < segment->p_filesz && !reader->data)
			reader->data =
				elf_file_bytes(reader->file, segment->p_offset + skipped, segment->p_filesz - skipped, ELF_T_BYTE);
	}
}

void cfi_read_functions(const struct elf_file *file, struct cfi_table *table)
{
	const struct elf_section *section = elf_file_section(file, ".eh_frame");
	struct reader reader = {.file = file, .common_offset = (Dwarf_Off)-1};
	Dwarf_CFI_Entry entry;

	if (section) {
		reader.data = elf_file_data(file, (size_t)(section - file->sections.items));
		reader.address = section->header.sh_addr;
	} else {
		find_entries_by_segment(&reader);
	}
	for (Dwarf_Off offset = 0, next = 0; reader.data && offset < reader.data->d_size; offset = next) {
		int result = dwarf_next_cfi(file->header.e_ident, reader.data, true, offset, &next, &entry);

		if (result > 0 || next <= offset || table->rows.count >> ABI_UNWIND_ROW_BITS)
			break;
		if (result == 0 && !dwarf_cfi_cie_p(&entry))
			read_function(&reader, &entry.fde, table);
	}
	sort_rows(table);
}

void cfi_read(const struct elf_file *file, struct cfi_table *table)
{
	cfi_read_functions(file, table);
	if (go_frames_add(file, table))
		sort_rows(table);
	merge_rows(table);
	if (signal_return_add_rows(file, table)) {
		sort_rows(table);
		merge_rows(table);
	}
}
