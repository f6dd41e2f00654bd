/* How alike two names are, for "did you mean". */
#pragma once

#include <stddef.h>

/* The fewest characters to add, remove, change or swap with a neighbour to turn one into the other. Case is ignored,
 * and so is all after the first 127 characters. */
size_t edit_distance(const char *left, const char *right);
