/* From the rows that a recording printed to the totals of its run, and from those to the sum over all recordings. */
#include <errno.h>

#include "recording/state.h"

struct share *totals_share(struct source *source, struct definition *definition)
{
	uint32_t index = definition->aggregation.index;

	while (source->shares.count <= index)
		vector_push(&source->shares, NULL);
	if (!source->shares.items[index]) {
		source->shares.items[index] = memory_new(1, sizeof(struct share));
		*source->shares.items[index] = (struct share){.definition = definition, .divisor = 1};
	}
	return source->shares.items[index];
}

static void add_latest(struct source *source, struct share *share, struct parsed_row *row)
{
	/* The first release does not say where one printa() ends and the next begins, but only stacks repeat in one. */
	if (share->burst != source->burst || (!source->is_described && !row->has_stack && rows_have(&share->latest, row)))
		rows_free(&share->latest);
	share->burst = source->burst;
	share->is_unprinted = source->reader.type == LINE_UNPRINTED;
	share->is_final = json_is_true(json_object_get(source->reader.line, "final"));
	if (share->is_final) /* it is the whole sum, where the recording is the result of a merge */
		rows_free(&share->retired);
	rows_add(&share->latest, row);
}

int totals_take_row(struct source *source, bool is_of_interval, struct share **share, struct error *error)
{
	struct replay *replay = source->replay;
	struct reader *reader = &source->reader;
	int result = parsed_row_read(&replay->row, reader->line, reader->path, &replay->definitions, replay->frames, error);

	*share = result == 0 ? totals_share(source, replay->row.definition) : NULL;
	if (result == -EBADMSG)
		reader_reject(reader, reader->line_number);
	else if (result < 0)
		return result;
	if (*share) {
		(*share)->divisor = replay->row.divisor;
		if (is_of_interval)
			rows_add(&(*share)->interval, &replay->row);
		else
			add_latest(source, *share, &replay->row);
	}
	return reader_next(reader, error);
}

int totals_take_rows(struct source *source, uint64_t count, bool is_of_interval, struct error *error)
{
	struct reader *reader = &source->reader;
	struct share *share;

	source->burst++;
	for (; count > 0 && (reader->type == LINE_AGGREGATION || reader->type == LINE_UNPRINTED); count--) {
		/* If one of them was damaged, what comes next is not ours. */
		if (json_is_true(json_object_get(reader->line, "final")))
			break;
		if (totals_take_row(source, is_of_interval, &share, error) < 0)
			return -error->code;
	}
	if (count > 0 && reader->type != LINE_CLOSE && !reader->damaged_lines)
		reader_reject(reader, reader->line_number);
	source->burst++;
	return 0;
}

struct rows_column totals_column(struct share *share, struct rows *rows)
{
	return (struct rows_column){share->definition, rows, share->divisor};
}

static void add_to_sum(struct replay *replay, struct share *share, struct rows *rows, bool is_in_order)
{
	const struct measure *measure = &share->definition->measure;
	struct sum *sum = &replay->sums.items[measure->aggregation->index];

	if (rows->by_key.count == 0)
		return;
	if (sum->rows.by_key.count == 0 && is_in_order && !replay->is_merged) {
		rows_free(&sum->rows);
		sum->rows = *rows;
		sum->divisor = share->divisor;
		*rows = (struct rows){0};
		return;
	}
	/* As where each run divides by its own duration. */
	if (sum->rows.by_key.count && sum->divisor != share->divisor) {
		rows_divide(&sum->rows, measure->aggregator, sum->divisor);
		rows_divide(rows, measure->aggregator, share->divisor);
		share->divisor = 1;
	}
	sum->divisor = share->divisor;
	sum->needs_sorting = true;
	if (rows_merge(&sum->rows, rows, measure->aggregator) && !measure_can_merge(measure) && !sum->is_left_out) {
		sum->is_left_out = true;
		diagnostics_gap(
			&replay->journal.diagnostics,
			(struct gap){"recording", .remedy = "replay each file alone, or record them again"},
			"left out @%s: averages cannot be merged without their counts, which the first release did not record",
			measure->aggregation->name);
	}
}

static void write_unprinted(struct source *source, struct share *share)
{
	struct output *output = replay_start_output(source->replay, source->time);
	struct rows_column column = totals_column(share, &share->latest);
	struct report report;

	if (!output || !output->methods->unprinted)
		return;
	rows_report(&column, 1, &report);
	output->methods->unprinted(output, &report, source->time);
	report_free(&report);
}

static void close_share(struct source *source, struct share *share)
{
	struct replay *replay = source->replay;
	const struct measure *measure = &share->definition->measure;
	struct sum *sum = &replay->sums.items[measure->aggregation->index];
	bool is_cumulative = replay->request.is_cumulative || !replay_is_whole(replay);

	if (replay->is_stretch || (source->has_intervals && !source->reader.has_summary)) {
		sum->is_due = true;
		add_to_sum(replay, share, &share->intervals, false);
		return;
	}
	if (!source->is_described && share->was_printed_early && (is_cumulative || replay->request.needs_results))
		diagnostics_gap(&replay->journal.diagnostics,
		                (struct gap){"recording", source->reader.path, .remedy = "record it again"},
		                "%s has @%s only as printa() last printed it: the first release did not record its total",
		                source->reader.path, measure->aggregation->name);
	if (share->is_unprinted && replay_is_whole(replay))
		write_unprinted(source, share);
	sum->is_due |= is_cumulative || share->is_final;
	sum->was_reset |= share->was_reset && !is_cumulative;
	if (is_cumulative && share->retired.by_key.count) {
		rows_merge(&share->retired, &share->latest, measure->aggregator);
		add_to_sum(replay, share, &share->retired, false);
	} else {
		add_to_sum(replay, share, &share->latest, true);
	}
}

static void make_sums(struct replay *replay)
{
	while (replay->sums.count < replay->definitions.list.count)
		vector_push(&replay->sums, (struct sum){.divisor = 1});
}

void totals_close(struct source *source)
{
	make_sums(source->replay);
	vector_each (share, &source->shares)
		if (*share)
			close_share(source, *share);
	totals_free_shares(source);
}

void totals_free_shares(struct source *source)
{
	vector_each (share, &source->shares) {
		if (!*share)
			continue;
		rows_free(&(*share)->latest);
		rows_free(&(*share)->retired);
		rows_free(&(*share)->interval);
		rows_free(&(*share)->intervals);
		free(*share);
	}
	vector_free(&source->shares);
}

void totals_report(struct replay *replay)
{
	const struct settings *asked = replay->request.settings;
	size_t count = replay->definitions.list.count;
	struct report *reports = arena_new(&replay->arena, count * sizeof(*reports));

	make_sums(replay);
	for (size_t i = 0; i < count; i++) {
		struct sum *sum = &replay->sums.items[i];

		if (sum->is_left_out)
			rows_free(&sum->rows);
		rows_report(&(struct rows_column){replay->definitions.list.items[i], &sum->rows, sum->divisor}, 1, &reports[i]);
		reports[i].was_reset = sum->was_reset;
		if (sum->needs_sorting || asked->aggsortkey || asked->aggsortrev)
			report_sort(&reports[i], &replay->settings);
	}
	replay->results.reports = reports;
	replay->results.count = count;
}
