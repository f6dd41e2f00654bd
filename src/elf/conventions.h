/* Where each machine's calling conventions have a function's arguments and its results. */
#pragma once

#include "elf/object.h"
#include "elf/symbols.h"

enum convention_kind {
	CONVENTION_C,
	CONVENTION_GO,
	CONVENTION_UNKNOWN, /* Go's assembly, or a Go whose table of functions cannot be read */
	CONVENTION_COUNT,
};

enum convention_kind convention_of(struct object *object, const struct symbol *function);
/* At a function's first instruction: all ABI_MAX_ARGUMENTS, the registers first. False for a machine that is not known.
 */
bool convention_arguments(uint16_t machine, enum convention_kind kind, struct arena *arena,
                          struct site_argument *arguments);
/* The registers that hold results at a return. Returns their number. */
size_t convention_results(uint16_t machine, enum convention_kind kind, struct arena *arena,
                          struct site_argument *results, size_t room);
/* How many of the arguments are registers, and which of them has that number in DWARF, or -1. */
size_t convention_register_count(uint16_t machine, enum convention_kind kind);
int convention_find_register(uint16_t machine, enum convention_kind kind, uint64_t dwarf_number);
