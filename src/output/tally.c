/* The arithmetic of the aggregating functions. Sums wrap, as they do in the kernel. */
#include "output/tally.h"

static size_t position_of(const struct tally *tally, size_t index)
{
	size_t low = 0, high = tally->buckets.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (tally->buckets.items[middle].index < index)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void add_to_bucket(struct tally *tally, struct tally_bucket bucket)
{
	size_t at = position_of(tally, bucket.index);

	if (at < tally->buckets.count && tally->buckets.items[at].index == bucket.index) {
		int64_t *count = &tally->buckets.items[at].count;

		*count = (int64_t)((uint64_t)*count + (uint64_t)bucket.count);
		return;
	}
	vector_push(&tally->buckets, bucket);
	memmove(tally->buckets.items + at + 1, tally->buckets.items + at, (tally->buckets.count - 1 - at) * sizeof(bucket));
	tally->buckets.items[at] = bucket;
}

void tally_merge(struct tally *into, const struct tally *from, enum aggregator aggregator)
{
	if (from->count == 0)
		return;
	if (aggregator != AGGREGATOR_MIN && aggregator != AGGREGATOR_MAX)
		into->sum = (__int128_t)((__uint128_t)into->sum + (__uint128_t)from->sum);
	else if (into->count == 0 || (from->sum < into->sum) == (aggregator == AGGREGATOR_MIN))
		into->sum = from->sum;
	into->squares += from->squares;
	into->count += from->count;
	vector_each (bucket, &from->buckets)
		add_to_bucket(into, *bucket);
}

void tally_clear(struct tally *tally)
{
	vector_free(&tally->buckets);
	*tally = (struct tally){0};
}

void tally_free(void *tally)
{
	if (tally)
		tally_clear(tally);
	free(tally);
}

static int64_t read_count(const struct tally *tally)
{
	return (int64_t)tally->count;
}

static int64_t read_sum(const struct tally *tally)
{
	return (int64_t)tally->sum;
}

static int64_t read_average(const struct tally *tally)
{
	return tally->count ? (int64_t)(tally->sum / (__int128_t)tally->count) : 0;
}

static int64_t read_minimum(const struct tally *tally)
{
	return tally->count ? (int64_t)tally->sum : INT64_MAX;
}

static int64_t read_maximum(const struct tally *tally)
{
	return tally->count ? (int64_t)tally->sum : INT64_MIN;
}

static uint64_t square_root(__uint128_t square)
{
	uint64_t root = 0;

	for (uint64_t bit = 1ULL << 63; bit; bit >>= 1)
		if ((__uint128_t)(root | bit) * (root | bit) <= square)
			root |= bit;
	return root;
}

/* The mean is truncated before it is squared, as in DTrace. */
static int64_t read_deviation(const struct tally *tally)
{
	if (tally->count == 0)
		return 0;

	__int128_t mean = read_average(tally);
	__uint128_t squared_mean = (__uint128_t)(mean * mean);
	__uint128_t mean_square = tally->squares / tally->count;

	return mean_square > squared_mean ? (int64_t)square_root(mean_square - squared_mean) : 0;
}

static int64_t read_weights(const struct tally *tally)
{
	uint64_t total = 0;

	vector_each (bucket, &tally->buckets)
		total += (uint64_t)bucket->count;
	return (int64_t)total;
}

static int64_t (*const readers[])(const struct tally *) = {
	[AGGREGATOR_COUNT] = read_count,       [AGGREGATOR_SUM] = read_sum,     [AGGREGATOR_AVG] = read_average,
	[AGGREGATOR_MIN] = read_minimum,       [AGGREGATOR_MAX] = read_maximum, [AGGREGATOR_STDDEV] = read_deviation,
	[AGGREGATOR_HISTOGRAM] = read_weights,
};

bool tally_has_value(const struct tally *tally, const struct measure *measure)
{
	return tally->count || measure->aggregator == AGGREGATOR_COUNT || measure->aggregator == AGGREGATOR_SUM ||
	       measure->aggregator == AGGREGATOR_HISTOGRAM;
}

bool measure_can_merge(const struct measure *measure)
{
	return !measure->lacks_counts ||
	       (measure->aggregator != AGGREGATOR_AVG && measure->aggregator != AGGREGATOR_STDDEV);
}

int64_t tally_divide(int64_t value, const struct measure *measure)
{
	return measure->divisor == -1 ? (int64_t) - (uint64_t)value : value / measure->divisor;
}

int64_t tally_value(const struct tally *tally, const struct measure *measure)
{
	return tally ? tally_divide(readers[measure->aggregator](tally), measure) : 0;
}

int64_t tally_bucket_count(const struct tally *tally, size_t index)
{
	if (!tally)
		return 0;

	size_t at = position_of(tally, index);

	return at < tally->buckets.count && tally->buckets.items[at].index == index ? tally->buckets.items[at].count : 0;
}

__int128_t tally_rank(const struct tally *tally, const struct measure *measure)
{
	__uint128_t total = 0;

	if (!tally)
		return 0;
	if (measure->aggregator != AGGREGATOR_HISTOGRAM)
		return readers[measure->aggregator](tally);
	vector_each (bucket, &tally->buckets)
		total +=
			(__uint128_t)((__int128_t)buckets_label(&measure->aggregation->buckets, bucket->index) * bucket->count);
	return (__int128_t)total;
}

bool tally_percentile(const struct tally *tally, uint32_t millionths, size_t *index)
{
	__int128_t total = 0, seen = 0;

	if (!tally)
		return false;
	vector_each (bucket, &tally->buckets) {
		if (bucket->count < 0)
			return false;
		total += bucket->count;
	}
	vector_each (bucket, &tally->buckets) {
		seen += bucket->count;
		if (seen > 0 && seen * 1000000 >= total * millionths) {
			*index = bucket->index;
			return true;
		}
	}
	return false;
}
