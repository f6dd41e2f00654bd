/* What has been aggregated under one key, and the figures that follow from it. A zeroed tally is empty. */
#pragma once

#include "codegen/record_schema.h"

struct tally_bucket {
	uint32_t index;
	int64_t count;
};

struct tally {
	__int128_t sum; /* for min() and max(), that value; in a histogram, the sum of each value times its weight */
	__uint128_t squares;
	uint64_t count;                      /* of updates */
	VECTOR(struct tally_bucket) buckets; /* those that were ever updated, ascending */
};

/* How the tallies of one aggregation are to be read. */
struct measure {
	const struct aggregation *aggregation;
	enum aggregator aggregator;
	int64_t divisor;   /* from normalize(); never 0 */
	bool lacks_counts; /* read from a recording that has values, but not how many updates made them */
};

void tally_merge(struct tally *into, const struct tally *from, enum aggregator aggregator);
/* Leaves it empty. */
void tally_clear(struct tally *tally);
/* For one on the heap, or NULL. */
void tally_free(void *tally);

/* False for the avg, min, max or stddev of no values. */
bool tally_has_value(const struct tally *tally, const struct measure *measure);

/* False for the avg() or stddev() of a measure that lacks counts: tally_merge() would give a wrong value. */
bool measure_can_merge(const struct measure *measure);

/* The functions below take NULL for a key that the aggregation lacks, which reads as 0. */

/* The value to show, divided by the divisor. For a histogram it is the sum of the buckets' counts. */
int64_t tally_value(const struct tally *tally, const struct measure *measure);
int64_t tally_divide(int64_t value, const struct measure *measure);
/* The count of one bucket, not divided. */
int64_t tally_bucket_count(const struct tally *tally, size_t index);
/* What rows are sorted by: the value before division, or in a histogram the sum of each label times its count. */
__int128_t tally_rank(const struct tally *tally, const struct measure *measure);
/* Finds the bucket that holds the value which `millionths` of all values do not exceed. Fails if the histogram is
 * empty or has a negative count. */
bool tally_percentile(const struct tally *tally, uint32_t millionths, size_t *index);
