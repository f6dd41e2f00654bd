/* The types, enumerators and global variables in one file's DWARF, by name and by address. */
#pragma once

#include "elf/debug_info.h"

/* One definition of a name. Those that units repeat are there once. */
struct dwarf_name {
	struct dwarf_name *next;
	Dwarf_Die die;
	int tag;
	const char *scope;   /* the innermost namespace, Go package or scoped enum; or "" */
	unsigned depth;      /* of the namespaces around it */
	uint64_t size, line; /* of an enumerator: its value, and 0 */
};

struct dwarf_index {
	struct table names;     /* a name with no scope -> struct dwarf_name */
	struct table variables; /* an address as linked -> Dwarf_Die */
	struct arena arena;
};

/* Reads the top of every unit. It borrows from `info`, which must have DWARF. */
struct dwarf_index *dwarf_index_new(const struct debug_info *info);
void dwarf_index_free(struct dwarf_index *index);

enum dwarf_language {
	LANGUAGE_C,
	LANGUAGE_CXX,
	LANGUAGE_RUST,
	LANGUAGE_GO,
	LANGUAGE_OTHER,
};

enum dwarf_language die_language(Dwarf_Die *die);
/* Of an enumerator or a constant. */
int64_t die_value(Dwarf_Die *die);
