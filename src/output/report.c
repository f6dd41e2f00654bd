/* The order of an aggregation's rows. */
#include "output/report.h"

#include <endian.h>

struct order {
	const struct report *report;
	size_t first_key, first_measure;
	bool by_key, is_reversed;
};

static int compare_wide(__int128_t left, __int128_t right)
{
	return (left > right) - (left < right);
}

static int64_t count_at_zero(const struct tally *tally, const struct measure *measure)
{
	if (tally)
		vector_each (bucket, &tally->buckets)
			if (buckets_label(&measure->aggregation->buckets, bucket->index) == 0)
				return bucket->count;
	return 0;
}

static size_t wrap(size_t index, size_t count)
{
	return index < count ? index : index - count;
}

static int compare_keys(const struct row *left, const struct row *right, const struct order *order)
{
	int result = compare_wide(left->key_prefix, right->key_prefix);

	for (size_t i = 0; i < order->report->key_count && result == 0; i++) {
		size_t at = wrap(order->first_key + i, order->report->key_count);

		result = value_compare(&left->keys[at], &right->keys[at]);
	}
	return result;
}

static int compare_tallies(const struct row *left, const struct row *right, const struct order *order)
{
	int result = compare_wide(left->rank, right->rank);

	for (size_t i = 0; i < order->report->measure_count && result == 0; i++) {
		size_t at = wrap(order->first_measure + i, order->report->measure_count);
		const struct measure *measure = &order->report->measures[at];

		if (i > 0 || left->rank == INT64_MAX || left->rank == INT64_MIN)
			result = compare_wide(tally_rank(left->tallies[at], measure), tally_rank(right->tallies[at], measure));
		if (result == 0 && measure->aggregator == AGGREGATOR_HISTOGRAM)
			result =
				compare_wide(count_at_zero(left->tallies[at], measure), count_at_zero(right->tallies[at], measure));
	}
	return result;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct order *order = context;
	int result = order->by_key ? 0 : compare_tallies(left, right, order);

	if (result == 0)
		result = compare_keys(left, right, order);
	return order->is_reversed ? -result : result;
}

static uint64_t prefix_of(const struct value *key)
{
	uint64_t prefix = 0;

	if (key->kind != VALUE_TEXT)
		return key->bytes ? 0 : key->number;
	memcpy(&prefix, key->bytes, key->size < sizeof(prefix) ? key->size : sizeof(prefix));
	return be64toh(prefix);
}

static void remove_zero_rows(struct report *report)
{
	size_t count = 0;

	array_each (row, report->rows, report->row_count) {
		bool is_zero = true;

		for (size_t i = 0; i < report->measure_count; i++)
			is_zero &= report->measures[i].aggregator != AGGREGATOR_HISTOGRAM &&
			           tally_rank(row->tallies[i], &report->measures[i]) == 0;
		if (!is_zero)
			report->rows[count++] = *row;
	}
	report->row_count = count;
}

void report_sort(struct report *report, const struct settings *settings)
{
	struct order order = {
		.report = report,
		.first_key = settings->aggsortkeypos < report->key_count ? settings->aggsortkeypos : 0,
		.first_measure = settings->aggsortpos < report->measure_count ? settings->aggsortpos : 0,
		.by_key = settings->aggsortkey,
		.is_reversed = settings->aggsortrev,
	};

	if (settings->aggnonzero)
		remove_zero_rows(report);
	array_each (row, report->rows, report->row_count) {
		__int128_t rank = tally_rank(row->tallies[order.first_measure], &report->measures[order.first_measure]);

		row->rank = rank > INT64_MAX ? INT64_MAX : rank < INT64_MIN ? INT64_MIN : (int64_t)rank;
		row->key_prefix = report->key_count ? prefix_of(&row->keys[order.first_key]) : 0;
	}
	qsort_r(report->rows, report->row_count, sizeof(*report->rows), compare_rows, &order);
}

void report_init(struct report *report, size_t measure_count, size_t key_count, size_t most_rows)
{
	*report = (struct report){
		.measures = memory_new(measure_count, sizeof(struct measure)),
		.measure_count = measure_count,
		.key_count = key_count,
		.rows = memory_new(most_rows, sizeof(struct row)),
		.key_storage = memory_new(most_rows * key_count, sizeof(struct value)),
		.tally_storage = memory_new(most_rows * measure_count, sizeof(const struct tally *)),
	};
}

void report_free(struct report *report)
{
	free(report->measures);
	free(report->rows);
	free(report->key_storage);
	free(report->tally_storage);
}
