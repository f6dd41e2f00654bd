/* The source line at an address, and the calls that were inlined there. */
#pragma once

#include "elf/debug_info.h"

enum {
	LINES_MAX_LEVELS = 64
};

/* The strings last as long as the object. */
struct source_line {
	const char *function; /* of an inlined call, mangled if the language mangles; NULL in the outermost level */
	const char *file;     /* relative to the compiler's folder if it lies there; NULL if unknown */
	uint32_t line;
};

/* Fills the levels, outermost first, and returns their number: 0 where there is no DWARF. The first is the function
 * that has the frame, and each level's line is the one at which it calls the next. */
size_t lines_at(struct debug_info *info, uint64_t address, struct source_line levels[LINES_MAX_LEVELS]);
