/* Checking expectations. A percentile is only known to lie in a bucket, so every figure is a range, and a comparison
 * holds when it does for the whole of both ranges. */
#include <inttypes.h>

#include "expect/tree.h"

struct range {
	bool exists;
	struct ratio low, high;
};

struct evaluation {
	const struct results *results, *baseline;
	const struct diagnostics *diagnostics;
	struct buffer actual; /* the values, in words */
};

static bool is_selected(const struct term *term, const struct report *report, const struct row *row)
{
	for (size_t i = 0; i < report->key_count; i++) {
		struct value key = value_as_text(&row->keys[i]);

		if (term->keys[i] && (!term->keys[i]->bytes != !key.bytes || value_compare(term->keys[i], &key) != 0))
			return false;
	}
	return true;
}

/* Merges the selected rows, and returns how many they were. */
static int64_t select_rows(const struct term *term, const struct report *report, struct tally *merged)
{
	int64_t count = 0;

	array_each (row, report->rows, report->row_count) {
		if (is_selected(term, report, row)) {
			tally_merge(merged, row->tallies[0], report->measures->aggregator);
			count++;
		}
	}
	return count;
}

static struct range between(int64_t low, int64_t high)
{
	return (struct range){true, ratio_whole(low), ratio_whole(high)};
}

/* There may be no such figure, as with the average of nothing. */
static struct range figure_of(const struct term *term, const struct measure *measure, const struct tally *merged,
                              int64_t rows)
{
	const struct buckets *buckets = &measure->aggregation->buckets;
	int64_t value = tally_value(merged, measure);
	size_t index;

	if (term->kind == TERM_PERCENTILE)
		return tally_percentile(merged, term->millionths, &index)
		           ? between(buckets_lowest(buckets, index), buckets_highest(buckets, index))
		           : (struct range){0};
	if (term->kind == TERM_ROWS)
		value = rows;
	else if (term->kind == TERM_COUNT && measure->aggregator != AGGREGATOR_HISTOGRAM)
		value = (int64_t)merged->count;
	else if (!tally_has_value(merged, measure))
		return (struct range){0};
	return between(value, value);
}

static void add_number(struct buffer *out, struct ratio number)
{
	long double value = ratio_approximate(number);

	buffer_format(out, number.denominator == 1 ? "%.0Lf" : value < 1e9L && value > -1e9L ? "%.10Lg" : "%.2Lf", value);
}

static void start_clause(struct buffer *actual, const char *subject)
{
	buffer_format(actual, "%s%s", actual->size ? "; " : "", subject);
}

static void describe(struct buffer *actual, const char *subject, struct range range)
{
	bool is_exact = range.exists && ratio_compare(range.low, range.high) == 0;
	bool has_low = range.low.numerator != INT64_MIN, has_high = range.high.numerator != INT64_MAX;

	start_clause(actual, subject);
	if (!range.exists) {
		buffer_add_string(actual, " has no value");
	} else if (is_exact || !has_low || !has_high) {
		buffer_add_string(actual, is_exact ? " is " : has_low ? " is at least " : " is at most ");
		add_number(actual, has_low ? range.low : range.high);
	} else {
		buffer_add_string(actual, " is between ");
		add_number(actual, range.low);
		buffer_add_string(actual, " and ");
		add_number(actual, range.high);
	}
}

static struct range evaluate_figure(struct evaluation *evaluation, const struct term *term)
{
	const struct report *report =
		results_find(term->is_of_baseline ? evaluation->baseline : evaluation->results, term->name);
	const struct measure *measure = report->measures;
	struct tally merged = {0};
	int64_t rows = select_rows(term, report, &merged);
	bool needs_counts = term->kind == TERM_COUNT ? measure->lacks_counts && rows > 0
	                                             : term->kind == TERM_VALUE && rows > 1 && !measure_can_merge(measure);
	struct range range = needs_counts ? (struct range){0} : figure_of(term, measure, &merged, rows);

	describe(&evaluation->actual, term->text, range);
	if (needs_counts)
		buffer_add_string(&evaluation->actual, ", since the first release did not record how many updates there were");
	if (!report->row_count && !report->was_reset)
		diagnostics_notice_once(evaluation->diagnostics, "nothing ever updated @%s%s", term->name,
		                        term->is_of_baseline ? " in the baseline" : "");
	if (report->was_reset)
		buffer_add_string(&evaluation->actual, " after the script's clear() or trunc()");
	tally_clear(&merged);
	return range;
}

static struct range multiply(struct range left, struct range right)
{
	const struct ratio corners[] = {ratio_multiply(left.low, right.low), ratio_multiply(left.low, right.high),
	                                ratio_multiply(left.high, right.low), ratio_multiply(left.high, right.high)};
	struct range range = {true, corners[0], corners[0]};

	for (const struct ratio *corner = corners; corner < corners + ARRAY_SIZE(corners); corner++) {
		if (!corner->denominator)
			return (struct range){0};
		range.low = ratio_compare(*corner, range.low) < 0 ? *corner : range.low;
		range.high = ratio_compare(*corner, range.high) > 0 ? *corner : range.high;
	}
	return range;
}

static struct range combine(enum term_kind kind, struct range left, struct range right)
{
	if (kind == TERM_SUBTRACT)
		right = (struct range){true, ratio_negate(right.high), ratio_negate(right.low)};
	if (kind == TERM_DIVIDE)
		right = (struct range){true, ratio_invert(right.high), ratio_invert(right.low)};
	if (kind == TERM_MULTIPLY || kind == TERM_DIVIDE)
		return multiply(left, right);

	struct ratio low = ratio_add(left.low, right.low), high = ratio_add(left.high, right.high);

	return (struct range){low.denominator && high.denominator, low, high};
}

static struct range evaluate(struct evaluation *evaluation, const struct term *term)
{
	if (term->kind == TERM_NUMBER)
		return (struct range){true, term->number, term->number};
	if (term->name)
		return evaluate_figure(evaluation, term);

	struct range left = evaluate(evaluation, term->left), right = evaluate(evaluation, term->right), range = {0};

	if (!left.exists || !right.exists)
		return range;

	bool divides_by_zero = term->kind == TERM_DIVIDE && right.low.numerator <= 0 && right.high.numerator >= 0;

	if (!divides_by_zero)
		range = combine(term->kind, left, right);
	if (!range.exists) {
		start_clause(&evaluation->actual, term->text);
		buffer_add_string(&evaluation->actual, divides_by_zero ? " divides by zero" : " is too large to compute");
	}
	return range;
}

static struct range evaluate_side(struct evaluation *evaluation, const struct term *term, struct estimate *estimate)
{
	size_t described = evaluation->actual.size;
	struct range range = evaluate(evaluation, term);

	if (!range.exists)
		return range;
	if (term->left && evaluation->actual.size > described)
		describe(&evaluation->actual, term->text, range);
	*estimate = (struct estimate){true, ratio_approximate(range.low), ratio_approximate(range.high)};
	return range;
}

/* A count that firings are missing from proves nothing. */
static bool is_whole(struct buffer *actual, const char *name, const struct results *results)
{
	uint64_t gaps = results->summary.gaps;

	if (gaps)
		buffer_format(actual, "; but the %s has %" PRIu64 " gap%s", name, gaps, gaps == 1 ? "" : "s");
	return gaps == 0;
}

static void judge(struct evaluation *evaluation, const struct expectation *expectation, struct verdict *verdict)
{
	struct buffer *actual = &evaluation->actual;
	struct range left = evaluate_side(evaluation, expectation->left, &verdict->left);
	struct range right = evaluate_side(evaluation, expectation->right, &verdict->right);

	if (!left.exists || !right.exists)
		return;

	int least = ratio_compare(left.low, right.high), most = ratio_compare(left.high, right.low);
	unsigned possible = (least < 0 ? OUTCOME_LESS : 0) | (most > 0 ? OUTCOME_GREATER : 0) |
	                    (least <= 0 && most >= 0 ? OUTCOME_EQUAL : 0);

	if (possible & ~expectation->outcomes) {
		if (possible & expectation->outcomes)
			buffer_add_string(actual, "; the buckets are too wide to tell, so use a finer lquantize() or llquantize()");
		return;
	}
	verdict->holds = is_whole(actual, "trace", evaluation->results) &&
	                 (!expectation->uses_baseline || is_whole(actual, "baseline", evaluation->baseline));
}

static const char *keep(struct arena *arena, const char *text)
{
	return text ? arena_string(arena, text) : NULL;
}

static void keep_summary(struct expectations *expectations, const struct results *results)
{
	struct arena *arena = &expectations->arena;
	size_t count = results->summary.listed_gap_count;
	struct gap *gaps = arena_new(arena, count * sizeof(*gaps));
	struct buffer text = {0};

	for (size_t i = 0; i < count; i++) {
		const struct gap *gap = &results->summary.listed_gaps[i];

		gaps[i] = (struct gap){.cause = keep(arena, gap->cause), .remedy = keep(arena, gap->remedy)};
	}
	expectations->summary = results->summary;
	expectations->summary.listed_gaps = gaps;
	expectations->duration = results_duration(results);
	results_describe(&text, results);
	expectations->description = keep(arena, buffer_text(&text));
	expectations->title = keep(arena, results->run->title);
	buffer_free(&text);
}

void expectations_check(struct expectations *expectations, const struct results *results, struct output *output)
{
	struct evaluation evaluation = {
		.results = results, .baseline = expectations->baseline, .diagnostics = output->diagnostics};

	keep_summary(expectations, results);
	expectations->verdicts = arena_new(&expectations->arena, (expectations->count + 1) * sizeof(struct verdict));
	for (size_t i = 0; i < expectations->count; i++) {
		struct verdict *verdict = &expectations->verdicts[i];

		evaluation.actual.size = 0;
		judge(&evaluation, &expectations->parsed[i], verdict);
		verdict->expectation = expectations->texts[i];
		verdict->actual = arena_string(&expectations->arena, buffer_text(&evaluation.actual));
		diagnostics_notice(output->diagnostics, "expectation %s: %s (%s)", verdict->holds ? "holds" : "failed",
		                   verdict->expectation, verdict->actual);
		OUTPUT_CALL(output, verdict, verdict);
	}
	buffer_free(&evaluation.actual);
}

void expectations_free(struct expectations *expectations)
{
	arena_free(&expectations->arena);
}
