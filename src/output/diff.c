/* Pairs the rows of two runs by the text of their keys, and writes them with the largest change first. Frames are
 * compared without their offsets, which change with every build. */
#include "output/diff.h"

#include <inttypes.h>

#include "lang/builtin.h"
#include "output/digits.h"
#include "output/groups.h"
#include "output/json.h"
#include "output/json_value.h"

enum {
	SHOWN_ROWS = 20,
	NUMBER_WIDTH = 15,
	PERCENT_WIDTH = 9,
	P99 = 990000,
};

/* A key's tally in one run. Both members are NULL if that run lacks the aggregation. */
struct side {
	const struct measure *measure;
	const struct tally *tally;
};

struct change {
	const char *key;
	struct side before, after;
	__uint128_t size;
};

struct changes {
	VECTOR(struct change) list; /* largest first */
	struct table before, after;
};

struct figure {
	bool exists;
	int64_t value;
};

static const struct report *with_rows(const struct report *report)
{
	return report && report->row_count ? report : NULL;
}

struct report_pairs diff_pair_reports(const struct output *output, const struct results *before,
                                      const struct results *after)
{
	struct report_pairs pairs = {0};

	array_each (report, after->reports, after->count) {
		const struct aggregation *later = report->measures->aggregation;
		const struct report *other = before ? with_rows(results_find(before, later->name)) : NULL;
		const struct aggregation *earlier = other ? other->measures->aggregation : later;

		if (strcmp(earlier->function->name, later->function->name) != 0 || earlier->key_count != later->key_count)
			diagnostics_notice(output->diagnostics,
			                   "left out @%s, which has another function or other keys in each "
			                   "recording; record both with the same script",
			                   later->name);
		else if (other || report->row_count)
			vector_push(&pairs, (struct report_pair){report->measures, other, with_rows(report)});
	}
	for (size_t i = 0; before && i < before->count; i++) {
		const struct report *report = &before->reports[i];

		if (report->row_count && !results_find(after, report->measures->aggregation->name))
			vector_push(&pairs, (struct report_pair){report->measures, report, NULL});
	}
	return pairs;
}

/* A key that is absent was counted 0 times, but has no average. */
static struct figure value_of(struct side side, const struct measure *measure)
{
	if (!side.tally)
		return (struct figure){.exists = tally_has_value(&(struct tally){0}, measure)};
	return (struct figure){tally_has_value(side.tally, side.measure), tally_value(side.tally, side.measure)};
}

static int64_t sum_of(struct side side)
{
	return side.tally ? tally_divide((int64_t)side.tally->sum, side.measure) : 0;
}

static struct figure mean_of(struct side side)
{
	struct measure undivided = {.aggregator = AGGREGATOR_HISTOGRAM, .divisor = 1};
	int64_t count = tally_value(side.tally, &undivided);

	return count > 0 ? (struct figure){true, (int64_t)side.tally->sum / count} : (struct figure){0};
}

static __uint128_t distance(int64_t left, int64_t right)
{
	return (__uint128_t)(left > right ? (__int128_t)left - right : (__int128_t)right - left);
}

/* A histogram changes by the sum of its values, which counts both how often and how much. */
static struct change make_change(const char *key, struct side before, struct side after, const struct measure *measure)
{
	struct figure old = value_of(before, measure), new = value_of(after, measure);
	__uint128_t size = distance(old.exists ? old.value : 0, new.exists ? new.value : 0);

	if (measure->aggregator == AGGREGATOR_HISTOGRAM && sum_of(before) != sum_of(after))
		size = distance(sum_of(before), sum_of(after));
	return (struct change){key, before, after, size ? size : old.exists != new.exists};
}

static int compare_changes(const void *left_item, const void *right_item)
{
	const struct change *left = left_item, *right = right_item;

	return left->size != right->size ? (left->size < right->size ? 1 : -1) : strcmp(left->key, right->key);
}

static struct side side_of(const struct report *report, const struct table *groups, const struct table_entry *group)
{
	return (struct side){report ? report->measures : NULL, table_get(groups, group->key, group->key_size)};
}

static void find_changes(struct changes *changes, const struct style *style, const struct report_pair *pair,
                         group_namer *namer)
{
	*changes = (struct changes){0};
	if (pair->before)
		groups_fill(&changes->before, style, pair->before, namer);
	if (pair->after)
		groups_fill(&changes->after, style, pair->after, namer);
	table_each (group, &changes->before)
		table_put(&changes->after, group->key, group->key_size);
	table_each (group, &changes->after)
		vector_push(&changes->list, make_change(group->key, side_of(pair->before, &changes->before, group),
		                                        side_of(pair->after, &changes->after, group), pair->measure));
	if (changes->list.count)
		qsort(changes->list.items, changes->list.count, sizeof(struct change), compare_changes);
}

static void free_changes(struct changes *changes)
{
	vector_free(&changes->list);
	groups_free(&changes->before);
	groups_free(&changes->after);
}

static void add_figure(struct buffer *out, struct figure figure)
{
	if (figure.exists)
		buffer_format(out, " %*" PRId64, NUMBER_WIDTH, figure.value);
	else
		buffer_format(out, " %*s", NUMBER_WIDTH, "-");
}

static void add_figures(struct buffer *out, struct figure before, struct figure after)
{
	long double change = (long double)after.value - (long double)before.value;

	add_figure(out, before);
	add_figure(out, after);
	if (before.exists && after.exists)
		buffer_format(out, change ? " %+*.0Lf" : " %*.0Lf", NUMBER_WIDTH, change);
	else
		digits_repeat(out, ' ', NUMBER_WIDTH + 1);
	if (before.exists && after.exists && before.value && change)
		buffer_format(out, " %+*.1Lf%%", PERCENT_WIDTH - 1, 100 * change / digits_magnitude(before.value));
	else
		buffer_format(out, " %*s", PERCENT_WIDTH, !after.exists ? "gone" : !before.exists || change ? "new" : "");
}

static void add_percentile(struct buffer *out, struct side side)
{
	size_t start = out->size, index;

	buffer_add_char(out, ' ');
	if (side.tally && tally_percentile(side.tally, P99, &index))
		text_add_bucket_limit(out, &side.measure->aggregation->buckets, index);
	else
		buffer_add_char(out, '-');
	digits_align(out, start, NUMBER_WIDTH + 1);
}

static void add_change(struct buffer *out, const struct change *change, const struct measure *measure)
{
	const char *key = change->key, *space = *key ? " " : "";

	add_figures(out, value_of(change->before, measure), value_of(change->after, measure));
	if (measure->aggregator != AGGREGATOR_HISTOGRAM) {
		while (!*key && out->bytes[out->size - 1] == ' ')
			out->size--;
		buffer_format(out, "%s%s%s\n", space, space, key);
		return;
	}
	buffer_format(out, "  %s%s(count)\n", key, space);
	add_figures(out, mean_of(change->before), mean_of(change->after));
	buffer_format(out, "  %s%s(mean)\n", key, space);
	add_percentile(out, change->before);
	add_percentile(out, change->after);
	buffer_format(out, " %*s  %s%s(p99)\n", NUMBER_WIDTH + 1 + PERCENT_WIDTH, "", key, space);
}

static void name_all(struct buffer *name, const struct style *style, const struct value *keys, size_t count)
{
	(void)style, (void)keys;
	buffer_add_string(name, count ? "[all]" : "");
}

static bool can_merge(const struct report *report)
{
	return !report || report->row_count == 1 || measure_can_merge(report->measures);
}

static void write_table(struct output *output, const struct report_pair *pair)
{
	const struct aggregation *aggregation = pair->measure->aggregation;
	struct buffer *out = &output->sink.pending;
	struct changes changes;
	size_t changed = 0;

	buffer_format(out, "\n@%s = %s()\n %*s %*s %*s %*s%s\n", aggregation->name, aggregation->function->name,
	              NUMBER_WIDTH, "BEFORE", NUMBER_WIDTH, "AFTER", NUMBER_WIDTH, "CHANGE", PERCENT_WIDTH, "PERCENT",
	              aggregation->key_count ? "  KEY" : "");
	if (can_merge(pair->before) && can_merge(pair->after)) {
		find_changes(&changes, &output->style, pair, name_all);
		add_change(out, changes.list.items, pair->measure);
		free_changes(&changes);
	}
	if (aggregation->key_count == 0)
		return;
	find_changes(&changes, &output->style, pair, text_add_brief_keys);
	vector_each (change, &changes.list)
		if (change->size && changed++ < SHOWN_ROWS)
			add_change(out, change, pair->measure);
	if (changed > SHOWN_ROWS)
		buffer_format(out, "  and %zu smaller changes, which --format json lists\n", changed - SHOWN_ROWS);
	free_changes(&changes);
}

static void describe_run(struct buffer *out, const char *label, const struct results *results)
{
	struct buffer text = {0};

	results_describe(&text, results);
	buffer_add_string(out, label);
	text_add_line(out, text.bytes, text.size);
	text.size = 0;
	if (summary_describe_losses(&text, &results->summary))
		buffer_format(out, "\n        incomplete (%s)", buffer_text(&text));
	buffer_add_char(out, '\n');
	buffer_free(&text);
}

void diff_write_text(struct output *output, const struct results *before, const struct results *after)
{
	struct report_pairs pairs = diff_pair_reports(output, before, after);

	describe_run(&output->sink.pending, "before: ", before);
	describe_run(&output->sink.pending, "after:  ", after);
	vector_each (pair, &pairs)
		write_table(output, pair);
	vector_free(&pairs);
}

static void name_in_json(struct buffer *name, const struct style *style, const struct value *keys, size_t count)
{
	struct style by_function = *style;

	by_function.hides_addresses = true;
	array_each (key, keys, count) {
		json_write_comma(name);
		json_write_value(name, &by_function, key);
	}
}

static void write_side(struct buffer *out, const char *name, struct side side, const struct measure *measure)
{
	struct figure figure = value_of(side, measure);

	buffer_format(out, ",\"%s\":%s", name, figure.exists ? "" : "null");
	if (figure.exists)
		json_write_signed(out, figure.value);
	if (measure->aggregator == AGGREGATOR_HISTOGRAM) {
		buffer_format(out, ",\"%s_sum\":", name);
		json_write_signed(out, sum_of(side));
	}
}

static void write_run(struct buffer *out, const char *type, const struct results *results)
{
	const struct summary *summary = &results->summary;

	buffer_format(out, "{\"type\":\"%s\",\"host\":", type);
	json_write_text(out, results->run->host);
	JSON_FIELD(out, "command");
	json_write_text(out, results->run->command);
	JSON_FIELD(out, "duration");
	json_write_unsigned(out, results_duration(results));
	json_write_losses(out, summary);
	buffer_add_string(out, "}\n");
}

void diff_write_json(struct output *output, const struct results *before, const struct results *after)
{
	struct report_pairs pairs = diff_pair_reports(output, before, after);
	struct buffer *out = &output->sink.pending;
	struct changes changes;

	write_run(out, "before", before);
	write_run(out, "after", after);
	vector_each (pair, &pairs) {
		const struct aggregation *aggregation = pair->measure->aggregation;

		find_changes(&changes, &output->style, pair, name_in_json);
		vector_each (change, &changes.list) {
			buffer_format(out, "{\"type\":\"change\",\"name\":\"%s\",\"function\":\"%s\",\"keys\":[%s]",
			              aggregation->name, aggregation->function->name, change->key);
			write_side(out, "before", change->before, pair->measure);
			write_side(out, "after", change->after, pair->measure);
			buffer_add_string(out, "}\n");
			sink_spill(&output->sink);
		}
		free_changes(&changes);
	}
	vector_free(&pairs);
}
