/* In which of a site's arguments the bytes of a parameter or a result lie: by DWARF, or by the calling convention. */
#pragma once

#include "dwarf/types.h"
#include "elf/conventions.h"

enum {
	PLACES_MAX_PIECES = 64
};

/* Bytes of a value. One in memory can run on through several arguments. */
struct piece {
	uint32_t offset, size;
	uint32_t argument; /* may be beyond the last */
	bool is_float;
};

enum place_kind {
	PLACE_UNKNOWN,
	PLACE_OPTIMISED_OUT,
	PLACE_ELSEWHERE, /* in a register that is no argument */
	PLACE_PIECES,    /* those in floating-point registers are left out */
};

struct place {
	enum place_kind kind;
	struct piece pieces[PLACES_MAX_PIECES];
	size_t count;
};

/* A function, and how much its parameters so far have taken up. */
struct placing {
	const struct object *object;
	enum dwarf_language language;
	enum convention_kind convention;
	uint32_t registers, floats, stack_bytes;
	uint32_t spill_bytes; /* that Go sets aside for those in registers */
	bool is_lost;         /* after a parameter whose place the convention does not tell */
};

/* The scalars in a type, as pieces with no argument. Returns false if there are too many, or some are not known. */
bool places_flatten(const struct type *type, struct place *scalars);
/* By DWARF, at the function's first instruction. */
void place_by_location(const struct placing *placing, Dwarf_Die *function, uint64_t address, Dwarf_Die *parameter,
                       uint32_t size, struct place *place);
/* By the convention: first for the result, which can take a register, and then for each parameter in turn. */
void places_allow_for_result(struct placing *placing, const struct type *result);
void place_by_convention(struct placing *placing, const struct type *type, struct place *place);
