/* An object's DWARF, opened on first use: from the file itself, a debug file or debuginfod. */
#pragma once

#include <elfutils/libdw.h>

#include "elf/object.h"
#include "util/table.h"

struct code_range {
	uint64_t start, end; /* as linked */
	Dwarf_Die die;
};

struct code_ranges {
	VECTOR(struct code_range) items; /* in order */
};

struct debug_info {
	Dwarf *dwarf;        /* NULL if there is none, or it cannot be read */
	const char *problem; /* in the second case, why, as a phrase */
	Dwarf *shared;       /* dwz's file, or NULL */
	struct elf_file *files[2];
	Elf *handles[2];
	struct code_ranges units;
	bool has_units, may_be_fetched;
	struct table functions; /* a unit's entry -> struct code_ranges */
};

enum {
	DEBUG_INFO_MAX_DEPTH = 128 /* of entries inside entries */
};

/* It belongs to the object. */
struct debug_info *object_debug_info(struct object *object) __attribute__((returns_nonnull));
/* The same, without asking debuginfod. */
struct debug_info *object_local_debug_info(struct object *object) __attribute__((returns_nonnull));
void debug_info_free(struct debug_info *info);

/* These find what holds an address as linked, and return false if nothing does. */
bool debug_info_unit_at(struct debug_info *info, uint64_t address, Dwarf_Die *unit);
bool debug_info_function_at(struct debug_info *info, uint64_t address, Dwarf_Die *function);

/* Attributes, also those of the entry's abstract origin or declaration. They give NULL, the fallback, or false. */
const char *die_string(Dwarf_Die *die, unsigned name);
uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t fallback);
bool die_flag(Dwarf_Die *die, unsigned name);
bool die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *result);

/* Declares `child` as each child in turn. */
#define die_each_child(child, parent)                                                                \
	for (Dwarf_Die child, *child##_at = dwarf_child(parent, &(child)) ? NULL : &(child); child##_at; \
	     child##_at = dwarf_siblingof(&(child), &(child)) ? NULL : &(child))
