/* The edges of histogram buckets. Power and log-linear buckets mirror around a centre bucket that holds zero. */
#include "util/buckets.h"

enum {
	POWERS_PER_SIDE = 63
};

static int64_t power(int64_t base, int64_t exponent)
{
	uint64_t result = 1;

	while (exponent-- > 0)
		result *= (uint64_t)base;
	return (int64_t)result;
}

/* llquantize()'s steps for one magnitude. Magnitude 0 has only the integers below the factor, so at most that many
 * steps. */
static int64_t steps_at(const struct buckets *buckets, int64_t magnitude)
{
	return magnitude == 0 && buckets->step > buckets->factor ? buckets->factor : buckets->step;
}

/* How many buckets a magnitude has: its steps, less those below factor^magnitude, which smaller magnitudes cover. */
static size_t count_at(const struct buckets *buckets, int64_t magnitude)
{
	int64_t steps = steps_at(buckets, magnitude);

	return (size_t)(steps - steps / buckets->factor);
}

static size_t centre(const struct buckets *buckets)
{
	if (buckets->kind == BUCKETS_POWERS)
		return POWERS_PER_SIDE;
	return count_at(buckets, buckets->low) + (size_t)(buckets->high - buckets->low) * count_at(buckets, 1) + 1;
}

/* The lowest value of a positive bucket, counted from the one that follows the centre. */
static int64_t positive_edge(const struct buckets *buckets, size_t index)
{
	if (buckets->kind == BUCKETS_POWERS)
		return power(2, (int64_t)index);

	int64_t magnitude = buckets->low;

	while (magnitude <= buckets->high && index >= count_at(buckets, magnitude))
		index -= count_at(buckets, magnitude++);

	int64_t start = power(buckets->factor, magnitude);
	int64_t steps = steps_at(buckets, magnitude);

	return index == 0 ? start : start * buckets->factor / steps * (steps / buckets->factor + (int64_t)index);
}

size_t buckets_count(const struct buckets *buckets)
{
	if (buckets->kind == BUCKETS_NONE)
		return 0;
	if (buckets->kind == BUCKETS_LISTED)
		return buckets->edge_count + 1;
	if (buckets->kind == BUCKETS_LINEAR)
		return (size_t)((buckets->high - buckets->low) / buckets->step) + 2;
	return 2 * centre(buckets) + 1;
}

int64_t buckets_label(const struct buckets *buckets, size_t index)
{
	if (buckets->kind == BUCKETS_LISTED)
		return index == 0 ? buckets->edges[0] - 1 : buckets->edges[index - 1];
	if (buckets->kind == BUCKETS_LINEAR)
		return index == 0 ? buckets->low - 1 : buckets->low + (int64_t)(index - 1) * buckets->step;

	size_t middle = centre(buckets);

	if (index == middle)
		return 0;
	return index > middle ? positive_edge(buckets, index - middle - 1) : -positive_edge(buckets, middle - index - 1);
}

int64_t buckets_lowest(const struct buckets *buckets, size_t index)
{
	if (index == 0)
		return INT64_MIN;
	if (!buckets_are_mirrored(buckets) || index > centre(buckets))
		return buckets_label(buckets, index);
	return buckets_label(buckets, index - 1) + 1;
}

int64_t buckets_highest(const struct buckets *buckets, size_t index)
{
	return index + 1 < buckets_count(buckets) ? buckets_lowest(buckets, index + 1) - 1 : INT64_MAX;
}

size_t buckets_find(const struct buckets *buckets, int64_t value)
{
	size_t first = 0, end = buckets_count(buckets);

	while (end - first > 1) {
		size_t middle = (first + end) / 2;

		if (buckets_lowest(buckets, middle) <= value)
			first = middle;
		else
			end = middle;
	}
	return first;
}

bool buckets_are_valid(const struct buckets *buckets)
{
	int64_t low = buckets->low, high = buckets->high, step = buckets->step, factor = buckets->factor, limit = 1;

	if (step < 1 || step > UINT16_MAX || low < INT32_MIN || high > INT32_MAX || low > high)
		return false;
	if (buckets->kind == BUCKETS_LINEAR)
		return (high - low) / step >= 1 && (high - low) / step <= UINT16_MAX;
	if (low < 0 || factor < 2 || factor > UINT16_MAX || (factor % step != 0 && step % factor != 0))
		return false;
	for (int64_t magnitude = 0; magnitude <= high; magnitude++)
		if (__builtin_mul_overflow(limit, factor, &limit))
			return false;
	return power(factor, low ? low + 1 : 2) % step == 0;
}
