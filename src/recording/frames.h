/* The frames of recorded stacks. Formats take a stack as addresses and ask for their names, so each distinct frame
 * gets a number to stand for its address. A zeroed struct holds none. */
#pragma once

#include "output/names.h"
#include "util/arena.h"
#include "util/table.h"
#include "util/vector.h"

struct frames {
	struct table numbers;
	VECTOR(struct symbol_names) names; /* by number, from 1 */
	struct arena arena;
};

/* Takes a frame as text_add_location() writes it. */
uint64_t frames_number(struct frames *frames, const char *text);
struct name_source frames_name_source(struct frames *frames);
void frames_free(struct frames *frames);
