/* Adds up the rows of an aggregation by function, and by its keys that are no stacks. */
#include "output/stack_table.h"

#include "util/table.h"

enum {
	WIDEST_NAME = 48, /* a longer one pushes the last column aside */
	MOST_GROUPS = 10,
};

struct share {
	const char *name;
	double self, total;
	const struct row *last_row; /* a recursive function counts once in each stack */
	const char *place;          /* the line with the most of `self`, or NULL */
	double at_place;
};

struct shares {
	struct table groups, functions, places; /* a name -> struct share */
	struct buffer name;
	double sum;
};

/* Takes the name that has been put together. */
static struct share *find_share(struct shares *shares, struct table *table)
{
	struct table_entry *entry = table_put(table, buffer_text(&shares->name), shares->name.size);

	if (!entry->value) {
		entry->value = memory_new(1, sizeof(struct share));
		((struct share *)entry->value)->name = entry->key;
	}
	shares->name.size = 0;
	return entry->value;
}

static void add_self(struct shares *shares, const struct style *style, const struct value *stack,
                     struct share *function, double value)
{
	struct value innermost = *stack;

	innermost.size = sizeof(uint64_t);
	innermost.is_cut = false;
	function->self += value;

	struct buffer frames = text_frames(style, VALUE_SYMBOL, &innermost);
	size_t length = strlen(function->name);

	text_each_frame (frame, &frames) {
		if (strncmp(frame, function->name, length) != 0 ||
		    strncmp(frame + length, TEXT_BEFORE_FILE, strlen(TEXT_BEFORE_FILE)) != 0)
			continue;
		buffer_add_string(&shares->name, frame);

		struct share *place = find_share(shares, &shares->places);

		place->self += value;
		if (place->self > function->at_place) {
			function->at_place = place->self;
			function->place = place->name + length + strlen(TEXT_BEFORE_FILE);
		}
	}
	buffer_free(&frames);
}

static void add_row(struct shares *shares, const struct style *style, const struct report *report,
                    const struct row *row, double value)
{
	const struct value *innermost = NULL;

	shares->sum += value;
	array_each (key, row->keys, report->key_count) {
		if (key->kind == VALUE_STACK) {
			innermost = value_depth(key) ? key : innermost;
			continue;
		}
		buffer_add_string(&shares->name, shares->name.size ? "  " : "");
		text_add_brief_keys(&shares->name, style, key, 1);
	}
	if (shares->name.size)
		find_share(shares, &shares->groups)->total += value;
	array_each (key, row->keys, report->key_count) {
		for (size_t i = 0; key->kind == VALUE_STACK && i < value_depth(key); i++) {
			text_add_location(&shares->name, style, VALUE_SYMBOL, key->pid, value_frame(key, i));

			struct share *function = find_share(shares, &shares->functions);

			function->total += function->last_row == row ? 0 : value;
			function->last_row = row;
			if (i == 0 && key == innermost)
				add_self(shares, style, key, function, value);
		}
	}
}

static int compare_shares(const void *left_item, const void *right_item)
{
	const struct share *left = left_item, *right = right_item;

	if (left->self != right->self)
		return left->self < right->self ? 1 : -1;
	if (left->total != right->total)
		return left->total < right->total ? 1 : -1;
	return strcmp(left->name, right->name);
}

/* The caller frees the result. */
static struct share *rank(const struct table *table)
{
	struct share *ranked = memory_new(table->count + 1, sizeof(*ranked)), *next = ranked;

	table_each (entry, table)
		*next++ = *(const struct share *)entry->value;
	qsort(ranked, table->count, sizeof(*ranked), compare_shares);
	return ranked;
}

static void add_rest(struct buffer *out, size_t shown, size_t count)
{
	if (shown < count)
		buffer_format(out, "        and %zu more\n", count - shown);
}

static void add_groups(struct buffer *out, const struct shares *shares)
{
	struct share *groups = rank(&shares->groups);
	size_t count = shares->groups.count < MOST_GROUPS ? shares->groups.count : MOST_GROUPS;

	for (size_t i = 0; i < count; i++)
		buffer_format(out, "%5.1f%%  %s\n", 100 * groups[i].total / shares->sum, groups[i].name);
	add_rest(out, count, shares->groups.count);
	free(groups);
}

static void add_functions(struct buffer *out, const struct style *style, const struct shares *shares)
{
	struct share *functions = rank(&shares->functions);
	size_t count = settings_limit_rows(style->settings, shares->functions.count), width = strlen("FUNCTION");

	for (size_t i = 0; i < count; i++)
		if (strlen(functions[i].name) > width && strlen(functions[i].name) <= WIDEST_NAME)
			width = strlen(functions[i].name);
	buffer_format(out, "\n  SELF   TOTAL  %-*s%s\n", shares->places.count ? (int)width : 0, "FUNCTION",
	              shares->places.count ? "  BUSIEST LINE" : "");
	array_each (function, functions, count)
		buffer_format(out, "%5.1f%%  %5.1f%%  %-*s%s%s\n", 100 * function->self / shares->sum,
		              100 * function->total / shares->sum, function->place ? (int)width : 0, function->name,
		              function->place ? "  " : "", function->place ? function->place : "");
	add_rest(out, count, shares->functions.count);
	free(functions);
}

static bool suits(const struct report *report)
{
	bool has_stack = false;

	for (size_t i = 0; report->row_count && i < report->key_count; i++)
		has_stack |= report->rows->keys[i].kind == VALUE_STACK;
	return has_stack && !report->format && report->measure_count == 1 &&
	       (report->measures->aggregator == AGGREGATOR_COUNT || report->measures->aggregator == AGGREGATOR_SUM);
}

bool stack_table_add(struct buffer *out, const struct style *style, const struct report *report)
{
	if (!style->settings->stacktable || !suits(report))
		return false;

	struct style merging = *style;
	struct shares shares = {0};

	merging.hides_addresses = true;
	array_each (row, report->rows, report->row_count) {
		int64_t value = tally_value(row->tallies[0], report->measures);

		if (value > 0)
			add_row(&shares, &merging, report, row, (double)value);
	}
	buffer_format(out, "%.0f %s\n", shares.sum,
	              *report->measures->aggregation->name ? report->measures->aggregation->name : "in all");
	add_groups(out, &shares);
	add_functions(out, style, &shares);
	table_free(&shares.groups, free);
	table_free(&shares.functions, free);
	table_free(&shares.places, free);
	buffer_free(&shares.name);
	return true;
}
