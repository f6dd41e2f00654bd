/* A parsed format of printf() and its kin. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
	FORMAT_ABSENT = -1,
	FORMAT_STAR = -2, /* taken from an integer argument before the converted one */
};

/* Literal text, then at most one conversion. */
struct format_piece {
	struct format_piece *next;
	const char *text; /* with %% already made % */
	size_t text_size;
	char conversion; /* 'd', 's', 'Y', ...; or 0 */
	bool is_alternate, pads_with_zeros, aligns_left, shows_plus, shows_space, groups_digits;
	bool takes_aggregation; /* %@ */
	bool is_short, is_long; /* h; l or ll */
	int width, precision;
};

struct format {
	struct format_piece *pieces;
};
