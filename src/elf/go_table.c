/* Finds .gopclntab, and checks every offset in it. */
#include "elf/go_table.h"

#include "util/table.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* The words of runtime.pcHeader, after its first eight bytes. */
enum header_word {
	FUNCTION_COUNT,
	TEXT_START = 2,
	NAMES_OFFSET,
	UNITS_OFFSET,
	VALUES_OFFSET = 6,
	FUNCTIONS_OFFSET,
	HEADER_WORDS,
};

/* Offsets in runtime._func. Go 1.20 added four bytes before the flags. */
enum {
	FUNCTION_NAME = 4,
	FUNCTION_ARGUMENT_BYTES = 8,
	FUNCTION_FRAME_SIZES = 16,
	FUNCTION_FLAGS = 37,
	FUNCTION_SIZE = 44,
	MODULE_TEXT_WORD = 22, /* in runtime.moduledata */
	MAX_NAME = 16384,
	MAX_CANDIDATES = 16,
};

struct bytes {
	const uint8_t *start;
	uint64_t size, address;
};

/* 0 beyond the end. */
static uint64_t number_at(struct bytes bytes, uint64_t offset, size_t size)
{
	uint64_t number = 0;

	if (bytes.start && offset <= bytes.size && size <= bytes.size - offset)
		memcpy(&number, bytes.start + offset, size);
	return number;
}

static struct bytes section_bytes(const struct elf_file *file, const char *name)
{
	const struct elf_section *section = elf_file_section(file, name);
	const Elf_Data *data = section ? elf_file_data(file, (size_t)(section - file->sections.items)) : NULL;

	return data ? (struct bytes){data->d_buf, data->d_size, section->header.sh_addr} : (struct bytes){0};
}

bool go_is_file(const struct elf_file *file)
{
	return elf_file_section(file, ".go.buildinfo") || elf_file_section(file, ".note.go.buildid") ||
	       elf_file_section(file, ".gopclntab");
}

/* From Go 1.26 on, only the module's record says where its code starts. That record opens with the table's address. */
static uint64_t find_text_start(const struct elf_file *file, struct bytes table, size_t word)
{
	struct bytes module = section_bytes(file, ".go.module");
	const struct elf_section *text = elf_file_section(file, ".text");

	if (number_at(module, 0, word) == table.address && module.size)
		return number_at(module, MODULE_TEXT_WORD * word, word);
	/* Go's own linker, which makes no .eh_frame, puts its code first. */
	return text && !elf_file_section(file, ".eh_frame") ? text->header.sh_addr : 0;
}

static bool read_functions(struct go_table *table, struct bytes list, uint64_t count, uint64_t text, bool is_1_20)
{
	if (count >= list.size / 8)
		return false;
	for (uint64_t i = 0; i < count; i++) {
		uint64_t start = number_at(list, i * 8, 4), end = number_at(list, i * 8 + 8, 4);
		uint64_t record = number_at(list, i * 8 + 4, 4), name = number_at(list, record + FUNCTION_NAME, 4);

		if (end < start || record + FUNCTION_SIZE - 4 > list.size || name >= table->names.d_size)
			return false;

		const char *text_of_name = (const char *)table->names.d_buf + name;
		size_t room = table->names.d_size - name;

		if (end > start && *text_of_name && memchr(text_of_name, 0, room < MAX_NAME ? room : MAX_NAME))
			vector_push(&table->functions,
			            (struct go_function){text_of_name, text + start, end - start,
			                                 (uint32_t)number_at(list, record + FUNCTION_FRAME_SIZES, 4),
			                                 (uint32_t)number_at(list, record + FUNCTION_ARGUMENT_BYTES, 4),
			                                 (uint8_t)number_at(list, record + FUNCTION_FLAGS + (is_1_20 ? 4 : 0), 1)});
	}
	return table->functions.count > 0;
}

/* A function and the wrapper that adapts it to the other calling convention have one name here. As in the symbol
 * table, the one that takes its arguments on the stack gets a suffix: the assembly, or else the wrapper, which comes
 * later. A generic function's instances can share a name too. */
static void tell_twins_apart(struct go_table *table)
{
	struct table seen = {0};

	vector_each (function, &table->functions) {
		struct table_entry *entry = table_put(&seen, function->name, strlen(function->name));
		struct go_function *first = entry->value;

		if (!first) {
			entry->value = function;
		} else if (!strchr(function->name, '[')) {
			struct go_function *twin = first->flags & GO_IS_ASSEMBLY ? first : function;

			twin->name = arena_format(&table->arena, "%s.abi0", function->name);
		}
	}
	table_free(&seen, NULL);
}

static struct go_table *read_table(const struct elf_file *file, struct bytes bytes)
{
	uint64_t magic = number_at(bytes, 0, 6), header[HEADER_WORDS];
	size_t word = file->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;

	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || number_at(bytes, 7, 1) != word)
		return NULL;
	for (size_t i = 0; i < HEADER_WORDS; i++)
		header[i] = number_at(bytes, 8 + i * word, word);
	if (header[NAMES_OFFSET] > header[UNITS_OFFSET] || header[UNITS_OFFSET] > header[VALUES_OFFSET] ||
	    header[VALUES_OFFSET] > header[FUNCTIONS_OFFSET] || header[FUNCTIONS_OFFSET] > bytes.size)
		return NULL;

	struct go_table *table = memory_new(1, sizeof(*table));
	struct bytes list = {bytes.start + header[FUNCTIONS_OFFSET], bytes.size - header[FUNCTIONS_OFFSET], 0};
	uint64_t text = header[TEXT_START] ? header[TEXT_START] : find_text_start(file, bytes, word);

	table->names.d_buf = (void *)(bytes.start + header[NAMES_OFFSET]);
	table->names.d_size = header[UNITS_OFFSET] - header[NAMES_OFFSET];
	table->values = bytes.start + header[VALUES_OFFSET];
	table->end = list.start;
	table->address_unit = (uint8_t)number_at(bytes, 6, 1);
	if (text > UINT64_MAX / 2 || !elf_file_code_offset(file, text, 1) ||
	    !read_functions(table, list, header[FUNCTION_COUNT], text, magic == MAGIC_1_20)) {
		go_table_free(table);
		return NULL;
	}
	tell_twins_apart(table);
	return table;
}

/* In a PIE, the system's linker merges the table's section into this one. */
static struct go_table *search_section(const struct elf_file *file, struct bytes bytes)
{
	struct go_table *table = NULL;

	for (uint64_t at = 0, tries = 0; at < bytes.size && tries < MAX_CANDIDATES && !table; at += 4) {
		if ((number_at(bytes, at, 6) | 1) != MAGIC_1_20 || !number_at(bytes, at + 7, 1))
			continue;
		table = read_table(file, (struct bytes){bytes.start + at, bytes.size - at, bytes.address + at});
		tries++;
	}
	return table;
}

struct go_table *go_table_new(const struct elf_file *file)
{
	static const char *const sections[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
	struct go_table *table = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(sections) && !table && go_is_file(file); i++)
		table = search_section(file, section_bytes(file, sections[i]));
	return table;
}

void go_table_free(struct go_table *table)
{
	if (!table)
		return;
	vector_free(&table->functions);
	arena_free(&table->arena);
	free(table);
}

static int compare_address(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key, start = ((const struct go_function *)item)->address;

	return (address > start) - (address < start);
}

const struct go_function *go_table_find(const struct go_table *table, uint64_t address)
{
	return table ? bsearch(&address, table->functions.items, table->functions.count, sizeof(struct go_function),
	                       compare_address)
	             : NULL;
}

struct go_frame_cursor go_frames_of(const struct go_table *table, const struct go_function *function)
{
	bool has_any = function->frame_sizes && function->frame_sizes < (size_t)(table->end - table->values);

	return (struct go_frame_cursor){table, has_any ? table->values + function->frame_sizes : table->end,
	                                .end = function->address, .function_end = function->address + function->size,
	                                .frame_size = -1};
}

static uint32_t take_varint(struct go_frame_cursor *cursor)
{
	uint32_t value = 0;

	for (unsigned shift = 0; shift < 32 && cursor->at < cursor->table->end; shift += 7) {
		value |= (uint32_t)(*cursor->at & 0x7f) << shift;
		if (!(*cursor->at++ & 0x80))
			break;
	}
	return value;
}

/* Each stretch is a change of the value, with its sign in the lowest bit, and then a length. */
bool go_frames_next(struct go_frame_cursor *cursor)
{
	uint32_t change = take_varint(cursor);
	uint64_t length = change ? (uint64_t)take_varint(cursor) * cursor->table->address_unit : 0;

	if (!length || length > cursor->function_end - cursor->end)
		return false;
	cursor->frame_size = (int32_t)((uint32_t)cursor->frame_size + (change & 1 ? ~(change >> 1) : change >> 1));
	cursor->start = cursor->end;
	cursor->end += length;
	return true;
}
