/* The arithmetic of fractions of 128-bit integers. */
#include "expect/ratio.h"

/* Far enough from the type's limit that a sum, or a change of sign, cannot pass it. */
#define LIMIT ((__uint128_t)1 << 125)

static __uint128_t magnitude(__int128_t value)
{
	return value < 0 ? -(__uint128_t)value : (__uint128_t)value;
}

/* Not __builtin_mul_overflow(), for which clang needs a function that libgcc lacks. */
static bool multiply(__int128_t left, __int128_t right, __int128_t *product)
{
	if (left != 0 && magnitude(right) > LIMIT / magnitude(left))
		return false;
	*product = left * right;
	return true;
}

static struct ratio reduce(__int128_t numerator, __int128_t denominator)
{
	__uint128_t divisor = magnitude(numerator);

	for (__uint128_t other = (__uint128_t)denominator; other;) {
		__uint128_t rest = divisor % other;

		divisor = other;
		other = rest;
	}
	if (denominator == 0)
		return (struct ratio){0};
	return (struct ratio){numerator / (__int128_t)divisor, denominator / (__int128_t)divisor};
}

struct ratio ratio_negate(struct ratio value)
{
	return (struct ratio){-value.numerator, value.denominator};
}

struct ratio ratio_add(struct ratio left, struct ratio right)
{
	__int128_t first, second, denominator;

	if (!multiply(left.numerator, right.denominator, &first) || !multiply(right.numerator, left.denominator, &second) ||
	    !multiply(left.denominator, right.denominator, &denominator))
		return (struct ratio){0};
	return reduce(first + second, denominator);
}

struct ratio ratio_multiply(struct ratio left, struct ratio right)
{
	__int128_t numerator, denominator;

	if (!multiply(left.numerator, right.numerator, &numerator) ||
	    !multiply(left.denominator, right.denominator, &denominator))
		return (struct ratio){0};
	return reduce(numerator, denominator);
}

struct ratio ratio_invert(struct ratio value)
{
	return (struct ratio){value.numerator < 0 ? -value.denominator : value.denominator,
	                      (__int128_t)magnitude(value.numerator)};
}

/* By their continued fractions: the whole parts decide, or else the inverses of what is left do. */
int ratio_compare(struct ratio left, struct ratio right)
{
	__int128_t left_whole = left.numerator / left.denominator, right_whole = right.numerator / right.denominator;

	if (left_whole != right_whole)
		return left_whole < right_whole ? -1 : 1;
	left.numerator %= left.denominator;
	right.numerator %= right.denominator;

	int left_sign = (left.numerator > 0) - (left.numerator < 0),
		right_sign = (right.numerator > 0) - (right.numerator < 0);

	if (left_sign != right_sign || left_sign == 0)
		return (left_sign > right_sign) - (left_sign < right_sign);
	return ratio_compare(ratio_invert(right), ratio_invert(left));
}
