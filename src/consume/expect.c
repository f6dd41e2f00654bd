/* Checking an expectation. A percentile is only known to lie in a bucket, so every figure is a range, and a comparison
 * holds when it does for the whole of both ranges. */
#include "consume/expect_tree.h"
#include "output/digits.h"

struct range {
	int64_t low, high;
};

void expect_free(struct expectation *expectation)
{
	arena_free(&expectation->arena);
	free(expectation);
}

const char *expect_text(const struct expectation *expectation)
{
	return expectation->text;
}

static bool is_selected(const struct operand *operand, const struct row *row)
{
	for (size_t i = 0; i < operand->aggregation->key_count; i++) {
		struct value key = value_as_text(&row->keys[i]);

		if (operand->keys[i] && value_compare(operand->keys[i], &key) != 0)
			return false;
	}
	return true;
}

/* Merges the selected rows, and returns how many they were. */
static int64_t select_rows(const struct operand *operand, struct total *total, struct tally *merged)
{
	struct report report;
	int64_t count = 0;

	total_report(&total, 1, &report);
	for (const struct row *row = report.rows; row < report.rows + report.row_count; row++) {
		if (is_selected(operand, row)) {
			tally_merge(merged, row->tallies[0], total->measure.aggregator);
			count++;
		}
	}
	report_free(&report);
	return count;
}

/* Fails if there is no such figure, as with the average of nothing. */
static bool figure_of(const struct operand *operand, const struct measure *measure, const struct tally *merged,
                      int64_t rows, struct range *range)
{
	size_t index;

	if (operand->figure == FIGURE_PERCENTILE) {
		if (!tally_percentile(merged, (uint32_t)operand->number, &index))
			return false;
		range->low = buckets_lowest(&measure->aggregation->buckets, index);
		range->high = buckets_highest(&measure->aggregation->buckets, index);
		return true;
	}
	if (operand->figure == FIGURE_ROWS)
		range->low = rows;
	else if (operand->figure == FIGURE_COUNT && measure->aggregator != AGGREGATOR_HISTOGRAM)
		range->low = (int64_t)merged->count;
	else
		range->low = tally_value(merged, measure);
	range->high = range->low;
	return operand->figure != FIGURE_VALUE || tally_has_value(merged, measure);
}

static void describe(struct buffer *actual, struct range range)
{
	if (range.low == range.high)
		digits_add_signed(actual, range.low);
	else if (range.low == INT64_MIN)
		buffer_format(actual, "at most %lld", (long long)range.high);
	else if (range.high == INT64_MAX)
		buffer_format(actual, "at least %lld", (long long)range.low);
	else
		buffer_format(actual, "between %lld and %lld", (long long)range.low, (long long)range.high);
}

static bool evaluate(const struct operand *operand, struct totals *totals, struct range *range, struct buffer *actual)
{
	*range = (struct range){operand->number, operand->number};
	if (operand->figure == FIGURE_NUMBER)
		return true;

	struct total *total = &totals->items[operand->aggregation->index];
	struct tally merged = {0};
	int64_t rows = select_rows(operand, total, &merged);
	bool exists = figure_of(operand, &total->measure, &merged, rows, range);

	buffer_format(actual, "%s%s %s", actual->size ? "; " : "", operand->text, exists ? "is " : "has no value");
	if (exists)
		describe(actual, *range);
	if (total->was_reset)
		buffer_add_string(actual, " after the script's clear() or trunc()");
	tally_clear(&merged);
	return exists;
}

bool expect_holds(const struct expectation *expectation, struct totals *totals, struct buffer *actual)
{
	struct range left, right;
	bool has_left = evaluate(&expectation->left, totals, &left, actual);
	bool has_right = evaluate(&expectation->right, totals, &right, actual);

	if (!has_left || !has_right)
		return false;

	unsigned possible = (left.low < right.high ? OUTCOME_LESS : 0) | (left.high > right.low ? OUTCOME_GREATER : 0) |
	                    (left.low <= right.high && left.high >= right.low ? OUTCOME_EQUAL : 0);
	bool holds = (possible & ~expectation->outcomes) == 0;

	if (!holds && (possible & expectation->outcomes))
		buffer_add_string(actual, "; the buckets are too wide to tell, so use a finer lquantize() or llquantize()");
	return holds;
}
