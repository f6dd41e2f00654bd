/* The UTF-8 byte-order mark, which some editors put at the start of a text file. */
#pragma once

#include <string.h>

/* 3 if the text, which ends in a NUL, starts with the mark; else 0. */
static inline size_t bom_length(const char *text)
{
	return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}
