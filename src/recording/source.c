/* Reads the lines of one file: its headers, its intervals, and what it says was lost. */
#include <errno.h>
#include <inttypes.h>

#include "output/json_header.h"
#include "recording/fields.h"
#include "recording/state.h"
#include "util/clock.h"

enum {
	MAX_OPTIONS_TO_RAISE = 16,
	MAX_HOSTS = 1 << 16,
};

static void apply_option(struct replay *replay, const struct json_option *option, const json_t *value)
{
	const char *asked = (const char *)replay->request.settings + option->offset;
	struct buffer text = {0};
	struct error ignored;

	/* settings_set() knows the limits of each. */
	field_add_json(&text, (json_t *)value);
	if (option->is_flag)
		*(bool *)((char *)&replay->settings + option->offset) = json_is_true(value) || *(const bool *)asked;
	else
		settings_set(&replay->settings, option->name, buffer_text(&text), &ignored);
	buffer_free(&text);
}

void source_apply_options(struct replay *replay, const json_t *options)
{
	for (const struct json_option *option = json_options; options && option->name; option++)
		if (json_object_get(options, option->name))
			apply_option(replay, option, json_object_get(options, option->name));
}

static const char *keep(struct source *source, const char *name)
{
	return arena_string(&source->replay->arena, field_text_or_empty(source->reader.line, name));
}

static int define_aggregations(struct source *source, const json_t *list, struct error *error)
{
	struct replay *replay = source->replay;
	struct definition *definition;

	for (size_t i = 0; i < json_array_size(list); i++) {
		int result =
			definitions_define(&replay->definitions, json_array_get(list, i), source->reader.path, &definition, error);

		if (result == -EBADMSG)
			reader_reject(&source->reader, source->reader.line_number);
		else if (result < 0)
			return result;
	}
	source->run.measure_count = json_array_size(list);
	return 0;
}

/* A file that is named twice, or one that freopen() went on to. */
static void warn_of_repeat(struct source *source)
{
	struct replay *replay = source->replay;
	char *key = memory_format("%s %s %" PRIu64, source->run.host, source->run.boot_id, source->run.start);
	struct table_entry *entry = table_put(&replay->runs, key, strlen(key));

	if (entry->value && source->run.start)
		diagnostics_notice_once(&replay->journal.diagnostics,
		                        "warning: %s and %s are of the same run; what is in both is counted twice",
		                        (const char *)entry->value, source->reader.path);
	entry->value = (void *)source->reader.path;
	free(key);
}

int source_begin(struct source *source, struct error *error)
{
	struct replay *replay = source->replay;
	const json_t *header = source->reader.line, *aggregations = json_object_get(header, "aggregations");
	struct run_info *run = &source->run;

	*run = (struct run_info){
		.version = keep(source, "sdttrace"),
		.title = field_text(header, "title") ? keep(source, "title") : source->reader.path,
		.command = keep(source, "command"),
		.host = keep(source, "host"),
		.kernel = keep(source, "kernel"),
		.machine = keep(source, "machine"),
		.boot_id = keep(source, "boot_id"),
	};
	field_signed(header, "time_origin", &run->time_origin);
	field_unsigned(header, "time", &run->start);
	field_unsigned(header, "interval", &run->interval);
	source->stated = source->listed = source->counted = (struct summary){0};
	source->is_described = json_is_array(aggregations);
	source->has_intervals = false;
	if (define_aggregations(source, aggregations, error) < 0)
		return -error->code;
	if (replay->is_stretch && !run->interval && (!source->is_described || run->measure_count))
		return error_set(error, EINVAL,
		                 "%s was recorded without --interval, so it has no stretches for --from and --to to pick\n"
		                 "  record with --interval 1s, for example",
		                 source->reader.path);
	warn_of_repeat(source);
	return 0;
}

void source_align(struct source *source)
{
	const struct run_info *own = &source->run, *common = &source->replay->run;
	bool has_same_clock = *own->boot_id && strcmp(own->boot_id, common->boot_id) == 0;

	source->shift = has_same_clock ? 0 : (int64_t)((uint64_t)own->time_origin - (uint64_t)common->time_origin);
	source_read_time(source, source->reader.line, "time", &source->time);
}

bool source_read_time(const struct source *source, const json_t *line, const char *name, uint64_t *time)
{
	uint64_t own;

	if (!field_unsigned(line, name, &own))
		return false;

	__int128_t shifted = (__int128_t)own + source->shift;

	*time = shifted < 0 ? 0 : shifted > INT64_MAX ? INT64_MAX : (uint64_t)shifted;
	return true;
}

const struct host *source_host(struct source *source, const json_t *line)
{
	struct replay *replay = source->replay;
	const char *name = field_text(line, "host");

	if (!name && !replay->is_merged)
		return NULL;
	if (!name || replay->hosts.count >= MAX_HOSTS)
		name = source->run.host;

	struct table_entry *entry = table_put(&replay->hosts, name, strlen(name));

	if (!entry->value)
		entry->value = arena_copy(&replay->arena, &(struct host){entry->key, (uint32_t)replay->hosts.count - 1},
		                          sizeof(struct host));
	return entry->value;
}

static void write_interval(struct source *source, struct interval *interval)
{
	struct output *output = replay_start_output(source->replay, interval->start);
	VECTOR(struct report) reports = {0};

	if (!output || !output->methods->interval)
		return;
	vector_each (share, &source->shares) {
		if (*share && (*share)->interval.by_key.count) {
			struct rows_column column = totals_column(*share, &(*share)->interval);

			vector_push(&reports, (struct report){0});
			rows_report(&column, 1, &reports.items[reports.count - 1]);
		}
	}
	interval->results.reports = reports.items;
	interval->results.count = reports.count;
	output->methods->interval(output, interval);
	vector_each (report, &reports)
		report_free(report);
	vector_free(&reports);
}

static int read_interval(struct source *source, json_t *line, struct error *error)
{
	struct replay *replay = source->replay;
	struct interval interval = {.results.run = &replay->run, .host = source_host(source, line)};
	uint64_t *end = &interval.results.summary.time, rows;

	if (!source_read_time(source, line, "start", &interval.start) || !source_read_time(source, line, "time", end) ||
	    !field_unsigned(line, "rows", &rows))
		return -EBADMSG;
	if (totals_take_rows(source, rows, true, error) < 0)
		return -error->code;
	source->has_intervals = true;

	/* By its middle, so that two stretches which meet share no interval and miss none. */
	bool is_picked = stretch_has(&replay->stretch, (interval.start + *end) / 2);

	if (is_picked) {
		replay_note_picked(replay, interval.start, *end);
		write_interval(source, &interval);
	}
	vector_each (share, &source->shares) {
		if (*share && is_picked)
			rows_merge(&(*share)->intervals, &(*share)->interval, (*share)->definition->measure.aggregator);
		if (*share)
			rows_free(&(*share)->interval);
	}
	return 0;
}

/* Drops are reported up to a second after they happen, and the stretch may end half an interval later than asked. */
static bool may_be_in_stretch(const struct source *source, uint64_t time)
{
	const struct stretch *stretch = &source->replay->stretch;
	__int128_t margin = source->run.interval / 2;

	return time + margin >= stretch->from && time - margin - NANOSECONDS_PER_SECOND < (__int128_t)stretch->to;
}

static int read_drop(struct source *source, const json_t *line)
{
	struct loss loss = {.kind = field_text(line, "kind"), .option = field_text(line, "option")};

	if (!loss.kind || !field_unsigned(line, "count", &loss.count) ||
	    !source_read_time(source, line, "time", &loss.time))
		return -EBADMSG;
	source->listed.drops += loss.count;
	if (!may_be_in_stretch(source, loss.time))
		return 0;
	source->counted.drops += loss.count;
	if (loss.option && source->options_to_raise.count < MAX_OPTIONS_TO_RAISE)
		table_put(&source->options_to_raise, loss.option, strlen(loss.option));

	struct output *output = replay_start_output(source->replay, loss.time);

	if (output)
		OUTPUT_CALL(output, loss, &loss);
	return 0;
}

/* A gap has no known length, so it counts for every stretch. */
static int read_gap(struct source *source, const json_t *line)
{
	struct replay *replay = source->replay;
	struct gap gap = {field_text(line, "kind"), field_text(line, "file"), .remedy = field_text(line, "remedy")};
	const char *cause = field_text(line, "cause");
	uint32_t pid;

	if (!gap.kind || !cause)
		return -EBADMSG;
	field_id(line, "pid", &pid);
	gap.pid = (pid_t)pid;
	source->listed.gaps++;
	if (replay->is_merged || !replay->request.methods)
		diagnostics_gap(&replay->journal.diagnostics, gap, "%s: %s", source->reader.path, cause);
	else
		diagnostics_gap(&replay->journal.diagnostics, gap, "%s", cause);
	if (!replay->is_stretch)
		replay_write_gaps(replay, source->time);
	return 0;
}

static int read_summary(struct source *source, const json_t *line)
{
	struct summary *stated = &source->stated;

	field_unsigned(line, "cut_strings", &stated->cut_strings);
	field_unsigned(line, "gaps", &stated->gaps);
	return field_unsigned(line, "drops", &stated->drops) && field_unsigned(line, "faults", &stated->faults) ? 0
	                                                                                                        : -EBADMSG;
}

static uint64_t unlisted(uint64_t stated, uint64_t listed)
{
	return stated > listed ? stated - listed : 0;
}

static void report_flaw(struct source *source, char *cause, const char *remedy)
{
	if (cause)
		diagnostics_gap(&source->replay->journal.diagnostics,
		                (struct gap){"recording", source->reader.path, .remedy = remedy}, "%s", cause);
	free(cause);
}

static void report_losses(struct source *source, const struct summary *own)
{
	const struct diagnostics *diagnostics = &source->replay->journal.diagnostics;
	struct buffer text = {0};

	if (summary_describe_losses(&text, own)) {
		table_each (option, &source->options_to_raise)
			buffer_format(&text, "%s -x %s", option->previous ? "," : "; next time raise", option->key);
		diagnostics_notice(diagnostics, "%s is incomplete (%s)", source->reader.path, buffer_text(&text));
	}
	if (own->cut_strings)
		diagnostics_notice(diagnostics, "%s has %" PRIu64 " cut string%s; next time raise -x strsize",
		                   source->reader.path, own->cut_strings, own->cut_strings == 1 ? "" : "s");
	table_free(&source->options_to_raise, NULL);
	buffer_free(&text);
}

/* What only the summary counts cannot be placed in time, so it counts for every stretch. */
static void close_recording(struct source *source)
{
	struct replay *replay = source->replay;
	struct summary *all = &replay->results.summary, own = source->counted;
	uint64_t unlisted_gaps = unlisted(source->stated.gaps, source->listed.gaps);
	bool lacks_totals = source->run.measure_count && !source->has_intervals;

	replay->is_merged |= source->reader.line != NULL;
	own.drops += unlisted(source->stated.drops, source->listed.drops);
	own.faults += unlisted(source->stated.faults, source->listed.faults);
	own.gaps = source->listed.gaps + unlisted_gaps;
	own.cut_strings = source->stated.cut_strings;
	report_losses(source, &own);
	report_flaw(source, reader_describe_damage(&source->reader), NULL);
	report_flaw(source, reader_describe_cut(&source->reader),
	            lacks_totals ? "aggregations are written at the end; with --interval, a cut recording has them too"
	                         : NULL);
	totals_close(source);
	all->records += own.records;
	all->drops += own.drops;
	all->faults += own.faults;
	all->cut_strings += own.cut_strings;
	all->gaps += unlisted_gaps;
	all->time = source->time > all->time ? source->time : all->time;
}

/* For a line that the reader has moved past. */
static int act_on_line(struct source *source, enum line_type type, json_t *line, struct error *error)
{
	switch (type) {
	case LINE_RECORD:
		return records_replay(source, line, error);
	case LINE_INTERVAL:
		return read_interval(source, line, error);
	case LINE_FAULT:
		return records_replay_fault(source, line);
	case LINE_DROP:
		return read_drop(source, line);
	case LINE_GAP:
		return read_gap(source, line);
	case LINE_SUMMARY:
		return read_summary(source, line);
	default:
		return 0;
	}
}

static int take_line(struct source *source, struct error *error)
{
	struct reader *reader = &source->reader;
	enum line_type type = reader->type;
	size_t line_number = reader->line_number;
	json_t *line = json_incref(reader->line);
	int result = reader_next(reader, error);

	source->burst++;
	if (result == 0)
		result = act_on_line(source, type, line, error);
	json_decref(line);
	if (result != -EBADMSG)
		return result;
	reader_reject(reader, line_number);
	return 0;
}

int source_step(struct source *source, struct error *error)
{
	struct reader *reader = &source->reader;
	struct share *share;
	int result;

	if (reader->type == LINE_CLOSE) {
		close_recording(source);
		result = reader_next(reader, error);
		if (result == 0 && reader->type == LINE_HEADER && (result = source_begin(source, error)) == 0)
			source_align(source);
	} else if (reader->type == LINE_AGGREGATION || reader->type == LINE_UNPRINTED) {
		/* A row of an interval whose own line was damaged must not pass for a total. */
		result = json_object_get(reader->line, "start") ? reader_next(reader, error)
		                                                : totals_take_row(source, false, &share, error);
	} else {
		result = take_line(source, error);
	}
	if (reader->type > LINE_HEADER)
		source_read_time(source, reader->line, "time", &source->time);
	return result;
}

void source_free(struct source *source)
{
	totals_free_shares(source);
	table_free(&source->options_to_raise, NULL);
	reader_close(&source->reader);
}
