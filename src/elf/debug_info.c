/* Opens DWARF through libdw, and finds the unit and the function at an address.
 *
 * Left to itself, libdw opens any path that a file names for its dwz or .dwo part, be that a device. So dwz's file is
 * found here and handed over, and .dwo files are never asked for. */
#include "elf/debug_info.h"

#include <dwarf.h>
#include <endian.h>

#include "elf/debug_file.h"
#include "util/file.h"

#define MAX_DWARF_BYTES (4ULL << 30)

/* What the section takes in memory, once libdw has inflated it. */
static uint64_t inflated_size(const struct elf_file *file, const struct elf_section *section)
{
	const GElf_Shdr *header = &section->header;
	union {
		Elf32_Chdr narrow;
		Elf64_Chdr wide;
		struct __attribute__((packed)) {
			char magic[4];
			uint64_t size;
		} gnu;
	} start = {.wide = {0}};

	file_read_at(file->descriptor, header->sh_offset, &start, sizeof(start));
	if (header->sh_flags & SHF_COMPRESSED)
		return file->header.e_ident[EI_CLASS] == ELFCLASS32 ? start.narrow.ch_size : start.wide.ch_size;
	return strstr(section->name, "zdebug") ? be64toh(start.gnu.size) : header->sh_size;
}

static bool is_too_large(const struct elf_file *file)
{
	uint64_t room = MAX_DWARF_BYTES;

	vector_each (section, &file->sections) {
		uint64_t size = strstr(section->name, "debug_") ? inflated_size(file, section) : 0;

		if (size > room)
			return true;
		room -= size;
	}
	return false;
}

/* libdw hands out a string without looking for its end. A sound section of these kinds ends in a zero already, or in a
 * unit that has nothing in it. */
static void end_strings(const struct elf_file *file, Elf *handle)
{
	static const char *const names[] = {"debug_str", "debug_line_str", "debug_info", "debug_types"};

	for (size_t i = 0; i < file->sections.count; i++) {
		const char *name = strstr(file->sections.items[i].name, "debug_");

		for (size_t j = 0; name && j < ARRAY_SIZE(names); j++) {
			bool is_meant = strcspn(name, ".") == strlen(names[j]) && !strncmp(name, names[j], strlen(names[j]));
			Elf_Data *data = is_meant ? elf_getdata(elf_getscn(handle, i), NULL) : NULL;

			if (data && data->d_buf && data->d_size)
				((char *)data->d_buf)[data->d_size - 1] = '\0';
		}
	}
}

/* libdw changes the sections that it inflates, so it gets a handle of its own. */
static Dwarf *begin(struct debug_info *info, const struct elf_file *file, Elf **handle)
{
	if (is_too_large(file)) {
		info->problem = "it is larger than 4 GiB";
		return NULL;
	}
	*handle = elf_begin(file->descriptor, ELF_C_READ, NULL);

	Dwarf *dwarf = *handle ? dwarf_begin_elf(*handle, DWARF_C_READ, NULL) : NULL;

	if (dwarf)
		end_strings(file, *handle);
	else
		info->problem = "it is damaged, or compressed in a way that this libelf does not know";
	return dwarf;
}

static void open_dwarf(struct debug_info *info, const struct object *object, const struct elf_file *file)
{
	bool has_shared_part = false;

	vector_each (section, &file->sections)
		has_shared_part |= strstr(section->name, "debugaltlink") || strstr(section->name, "debug_sup");
	if (has_shared_part) {
		info->files[1] = debug_file_open_shared(file, object->root);
		if (!info->files[1])
			info->problem = "the part that dwz has moved to another file is missing";
		info->shared = info->files[1] ? begin(info, info->files[1], &info->handles[1]) : NULL;
		if (!info->shared)
			return;
	}
	info->dwarf = begin(info, file, &info->handles[0]);
	if (info->dwarf && info->shared)
		dwarf_setalt(info->dwarf, info->shared);
}

struct debug_info *object_local_debug_info(struct object *object)
{
	if (object->debug_info)
		return object->debug_info;

	struct debug_info *info = object->debug_info = memory_new(1, sizeof(*info));

	if (elf_file_section(object->file, ".debug_info") || elf_file_section(object->file, ".zdebug_info"))
		open_dwarf(info, object, object->file);
	else if ((info->files[0] = debug_file_open(object->file, object->path, object->root, ".debug_info")))
		open_dwarf(info, object, info->files[0]);
	else
		info->may_be_fetched = true;
	return info;
}

struct debug_info *object_debug_info(struct object *object)
{
	struct debug_info *info = object_local_debug_info(object);

	if (info->may_be_fetched && (info->files[0] = debug_file_fetch(object->file, ".debug_info")))
		open_dwarf(info, object, info->files[0]);
	info->may_be_fetched = false;
	return info;
}

static void free_ranges(void *item)
{
	struct code_ranges *ranges = item;

	vector_free(&ranges->items);
	free(ranges);
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	table_free(&info->functions, free_ranges);
	vector_free(&info->units.items);
	dwarf_end(info->dwarf);
	dwarf_end(info->shared);
	for (size_t i = 0; i < ARRAY_SIZE(info->files); i++) {
		elf_end(info->handles[i]);
		debug_file_close(info->files[i]);
	}
	free(info);
}

/* A linker leaves the code that it has discarded at address 0 or 1. */
static void add_ranges(struct code_ranges *ranges, Dwarf_Die *die)
{
	enum {
		MAX_RANGES = 1 << 22
	};
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; ranges->items.count < MAX_RANGES && (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start > 1 && start < end)
			vector_push(&ranges->items, (struct code_range){start, end, *die});
}

static int compare_ranges(const void *left_item, const void *right_item)
{
	const struct code_range *left = left_item, *right = right_item;

	return (left->start > right->start) - (left->start < right->start);
}

static void sort_ranges(struct code_ranges *ranges)
{
	if (ranges->items.count)
		qsort(ranges->items.items, ranges->items.count, sizeof(struct code_range), compare_ranges);
}

static bool find_range(const struct code_ranges *ranges, uint64_t address, Dwarf_Die *die)
{
	size_t after = 0;

	for (size_t high = ranges->items.count; after < high;) {
		size_t middle = after + (high - after) / 2;

		if (ranges->items.items[middle].start <= address)
			after = middle + 1;
		else
			high = middle;
	}
	if (!after || address >= ranges->items.items[after - 1].end)
		return false;
	*die = ranges->items.items[after - 1].die;
	return true;
}

/* Clang and Go write no .debug_aranges, so each unit is asked for its own ranges. */
bool debug_info_unit_at(struct debug_info *info, uint64_t address, Dwarf_Die *unit)
{
	if (info->dwarf && !info->has_units) {
		for (Dwarf_CU *each = NULL; !dwarf_get_units(info->dwarf, each, &each, NULL, NULL, unit, NULL);)
			if (unit->addr)
				add_ranges(&info->units, unit);
		sort_ranges(&info->units);
		info->has_units = true;
	}
	return find_range(&info->units, address, unit);
}

/* Functions lie in namespaces, in classes, and as lambdas in other functions. */
static void add_functions(struct code_ranges *ranges, Dwarf_Die *parent, int depth)
{
	die_each_child (child, parent) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_subprogram)
			add_ranges(ranges, &child);
		if (tag != DW_TAG_inlined_subroutine && depth < DEBUG_INFO_MAX_DEPTH)
			add_functions(ranges, &child, depth + 1);
	}
}

bool debug_info_function_at(struct debug_info *info, uint64_t address, Dwarf_Die *function)
{
	Dwarf_Die unit;

	if (!debug_info_unit_at(info, address, &unit))
		return false;

	struct table_entry *entry = table_put(&info->functions, &unit.addr, sizeof(unit.addr));

	if (!entry->value) {
		entry->value = memory_new(1, sizeof(struct code_ranges));
		add_functions(entry->value, &unit, 0);
		sort_ranges(entry->value);
	}
	return find_range(entry->value, address, function);
}

const char *die_string(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t fallback)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ? fallback : number;
}

bool die_flag(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	bool flag;

	return !dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag) && flag;
}

bool die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *result)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), result);
}
