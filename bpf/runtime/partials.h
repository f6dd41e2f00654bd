/* The sums of avg() and stddev(), wherever their partial result lies. */
#pragma once

#include "runtime.h"

INLINE void add_wide(u64 *low, u64 *high, u64 low_part, u64 high_part)
{
	high_part += __sync_fetch_and_add(low, low_part) + low_part < low_part;
	if (high_part)
		__sync_fetch_and_add(high, high_part);
}

INLINE void add_moments(struct abi_partial *partial, s64 value)
{
	u64 magnitude = value < 0 ? -(u64)value : (u64)value, high = magnitude >> 32, low = (u32)magnitude;
	u64 cross = high * low, square_low = low * low + (cross << 33);

	add_wide((u64 *)&partial->value, (u64 *)&partial->value_high, value, value >> 63);
	add_wide(&partial->squares_low, &partial->squares_high, square_low,
	         high * high + (cross >> 31) + (square_low < cross << 33));
}
