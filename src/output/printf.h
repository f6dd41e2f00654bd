/* The conversions of printf() and printa(). The compiler has parsed the format and checked the arguments. */
#pragma once

#include "lang/format.h"
#include "output/text.h"

/* Conversions use these up from the front. One that finds nothing left prints nothing. */
struct printf_arguments {
	const struct value *values;
	size_t count;
	uint32_t pid;                /* whose address a plain integer under %A is; 0 for the target's */
	const struct report *report; /* for %@, with the row; else NULL */
	const struct row *row;
	size_t next_measure;
};

void printf_add(struct buffer *out, const struct style *style, const struct format *format,
                struct printf_arguments *arguments);
/* Only the conversion of a piece, without the literal text before it. */
void printf_add_conversion(struct buffer *out, const struct style *style, const struct format_piece *piece,
                           struct printf_arguments *arguments);
/* Whether all that the conversion can print is a number. */
bool printf_is_numeric(const struct format_piece *piece);
