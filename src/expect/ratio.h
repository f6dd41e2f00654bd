/* Exact fractions. With floating point, 100 * 1.1 would not be 110. */
#pragma once

#include <stdbool.h>

/* In lowest terms. A denominator of 0 marks an overflow, which every operation passes on. */
struct ratio {
	__int128_t numerator, denominator;
};

static inline struct ratio ratio_whole(__int128_t number)
{
	return (struct ratio){number, 1};
}

struct ratio ratio_negate(struct ratio value);
struct ratio ratio_add(struct ratio left, struct ratio right);
struct ratio ratio_multiply(struct ratio left, struct ratio right);
/* Of a value that is not 0. */
struct ratio ratio_invert(struct ratio value);
/* Of values that have not overflowed. It returns -1, 0 or 1, and cannot overflow itself. */
int ratio_compare(struct ratio left, struct ratio right);

static inline long double ratio_approximate(struct ratio value)
{
	return (long double)value.numerator / (long double)value.denominator;
}
