/* Reads the line table, and descends through the inlined calls that cover an address. */
#include "elf/lines.h"

#include <dwarf.h>

/* Line 0 marks code that stands for no line. */
static void set_place(struct source_line *level, Dwarf_Die *unit, const char *file, uint64_t line)
{
	const char *folder = die_string(unit, DW_AT_comp_dir);
	size_t length = folder ? strlen(folder) : 0;

	if (!file || !line)
		return;
	if (length && !strncmp(file, folder, length) && file[length] == '/')
		file += length + 1;
	while (!strncmp(file, "./", 2))
		file += 2;
	level->file = file;
	level->line = (uint32_t)line;
}

/* Finds the outermost inlined call in the scope that covers the address. */
static bool find_call(Dwarf_Die *scope, uint64_t address, int depth, Dwarf_Die *call)
{
	die_each_child (child, scope) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, address) > 0) {
			*call = child;
			return true;
		}
		if (tag == DW_TAG_lexical_block && depth < DEBUG_INFO_MAX_DEPTH && find_call(&child, address, depth + 1, call))
			return true;
	}
	return false;
}

static const char *calling_file(Dwarf_Die *unit, Dwarf_Die *call)
{
	Dwarf_Files *files;
	size_t count;

	return dwarf_getsrcfiles(unit, &files, &count)
	           ? NULL
	           : dwarf_filesrc(files, die_number(call, DW_AT_call_file, SIZE_MAX), NULL, NULL);
}

size_t lines_at(struct debug_info *info, uint64_t address, struct source_line levels[LINES_MAX_LEVELS])
{
	Dwarf_Die unit, scope, call;
	size_t count = 1;
	int number;

	if (!debug_info_unit_at(info, address, &unit))
		return 0;
	levels[0] = (struct source_line){0};
	for (bool has_scope = debug_info_function_at(info, address, &scope);
	     has_scope && find_call(&scope, address, 0, &call); scope = call) {
		const char *name = die_string(&call, DW_AT_linkage_name) ?: die_string(&call, DW_AT_name);

		set_place(&levels[count - 1], &unit, calling_file(&unit, &call), die_number(&call, DW_AT_call_line, 0));
		if (count == LINES_MAX_LEVELS)
			return count;
		levels[count++] = (struct source_line){.function = name ?: "[unknown]"};
	}

	Dwarf_Line *row = dwarf_getsrc_die(&unit, address);

	if (row && !dwarf_lineno(row, &number))
		set_place(&levels[count - 1], &unit, dwarf_linesrc(row, NULL, NULL), (unsigned)number);
	return count;
}
