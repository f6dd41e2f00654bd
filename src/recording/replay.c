/* Opens the recordings, takes their lines in order of time, and ends the output. */
#include <errno.h>

#include "recording/state.h"

enum {
	MAX_NAMED_HOSTS = 3,
	MAX_NAMED_HOST_SIZE = 64,
};

static const char *name_hosts(struct replay *replay)
{
	struct buffer names = {0};
	struct table hosts = {0};
	size_t named = 0;

	for (size_t i = 0; i < replay->request.path_count; i++)
		table_put(&hosts, replay->sources[i].run.host, strlen(replay->sources[i].run.host));
	table_each (host, &hosts)
		if (named++ < MAX_NAMED_HOSTS)
			buffer_format(&names, "%s%.*s", host->previous ? " + " : "", MAX_NAMED_HOST_SIZE, host->key);
	if (named > MAX_NAMED_HOSTS)
		buffer_format(&names, " + %zu more", named - MAX_NAMED_HOSTS);

	const char *text = arena_string(&replay->arena, buffer_text(&names));

	table_free(&hosts, NULL);
	buffer_free(&names);
	return text;
}

static void list_measures(struct replay *replay, struct run_info *run)
{
	struct measure *measures = arena_new(&replay->arena, (replay->definitions.list.count + 1) * sizeof(*measures));

	run->measures = measures;
	run->measure_count = replay->definitions.list.count;
	vector_each (definition, &replay->definitions.list)
		*measures++ = (*definition)->measure;
}

/* The common clock is the one that started first, so that no time on it is negative. */
static void merge_headers(struct replay *replay)
{
	struct source *first = replay->sources, *end = first + replay->request.path_count, *oldest = first;
	struct run_info *run = &replay->run;
	bool is_described = true;

	for (struct source *source = first; source < end; source++)
		oldest = source->run.time_origin < oldest->run.time_origin ? source : oldest;
	*run = oldest->run;
	run->title = first->run.title;
	run->command = first->run.command;
	run->host = replay->is_merged ? name_hosts(replay) : run->host;
	run->start = UINT64_MAX;
	for (struct source *source = first; source < end; source++) {
		source_align(source);
		run->start = source->time < run->start ? source->time : run->start;
		run->interval = source->run.interval ? run->interval : 0;
		is_described &= source->is_described;
	}
	run->measure_count = 0;
	if (is_described)
		list_measures(replay, run);
	source_apply_options(replay, json_object_get(first->reader.line, "options"));
}

static int open_sources(struct replay *replay, struct error *error)
{
	const struct replay_request *request = &replay->request;

	if (recordings_check_output(request->paths, request->path_count, request->output_path, error) < 0)
		return -error->code;
	for (size_t i = 0; i < request->path_count; i++) {
		struct source *source = &replay->sources[i];

		source->replay = replay;
		if (reader_open(&source->reader, request->paths[i], error) < 0 || source_begin(source, error) < 0)
			return -error->code;
	}
	merge_headers(replay);
	return stretch_resolve(&replay->stretch, request->from, request->to, &replay->run, error);
}

struct replay *replay_open(const struct replay_request *request, struct error *error)
{
	struct replay *replay = memory_new(1, sizeof(*replay));

	replay->request = *request;
	replay->settings = *request->settings;
	replay->sources = memory_new(request->path_count, sizeof(*replay->sources));
	replay->is_merged = request->path_count > 1;
	replay->is_stretch = request->from || request->to;
	replay->picked = (struct stretch){UINT64_MAX, 0};
	replay->frames = &replay->own_frames;
	journal_init(&replay->journal, request->diagnostics);
	replay->output = (struct output){
		.style = {.settings = &replay->settings, .names = frames_name_source(replay->frames)},
		.diagnostics = &replay->journal.diagnostics,
		.run = &replay->run,
	};
	if (open_sources(replay, error) == 0)
		return replay;
	replay_free(replay);
	return NULL;
}

void replay_share_frames(struct replay *replay, struct replay *other)
{
	replay->frames = other->frames;
	replay->output.style.names = other->output.style.names;
}

void replay_free(struct replay *replay)
{
	if (!replay)
		return;
	output_free(&replay->output);
	for (size_t i = 0; i < replay->request.path_count; i++)
		source_free(&replay->sources[i]);
	for (size_t i = 0; i < replay->results.count; i++)
		report_free((struct report *)&replay->results.reports[i]);
	vector_each (sum, &replay->sums)
		rows_free(&sum->rows);
	vector_free(&replay->sums);
	parsed_row_free(&replay->row);
	definitions_free(&replay->definitions);
	frames_free(&replay->own_frames);
	table_free(&replay->probes, NULL);
	table_free(&replay->runs, NULL);
	table_free(&replay->hosts, NULL);
	buffer_free(&replay->text);
	buffer_free(&replay->padded);
	buffer_free(&replay->json);
	journal_free(&replay->journal);
	arena_free(&replay->arena);
	free(replay->sources);
	free(replay);
}

const struct run_info *replay_run(const struct replay *replay)
{
	return &replay->run;
}

const struct results *replay_results(const struct replay *replay)
{
	return &replay->results;
}

struct output *replay_output(struct replay *replay)
{
	return &replay->output;
}

struct output *replay_start_output(struct replay *replay, uint64_t time)
{
	const struct output_methods *methods = replay->request.methods;

	if (!methods || replay->output_error.code)
		return NULL;
	if (replay->output.methods)
		return &replay->output;
	if (output_open(&replay->output, methods, replay->request.output_path, &replay->output_error) < 0)
		return NULL;
	/* A stretch is a run of its own, but text keeps the times that --from and --to take. */
	if (replay->is_stretch && !methods->is_plain_text && time > replay->run.start)
		replay->run.start = time;
	output_start(&replay->output);
	return &replay->output;
}

void replay_note_picked(struct replay *replay, uint64_t start, uint64_t end)
{
	replay->picked.from = start < replay->picked.from ? start : replay->picked.from;
	replay->picked.to = end > replay->picked.to ? end : replay->picked.to;
}

void replay_write_gaps(struct replay *replay, uint64_t time)
{
	struct output *output = replay_start_output(replay, time);

	for (; output && replay->gaps_written < replay->journal.gaps.count; replay->gaps_written++)
		OUTPUT_CALL(output, gap, &replay->journal.gaps.items[replay->gaps_written], time);
}

/* For a format that shows no records the order does not matter, and one file at a time takes less memory. */
static struct source *next_source(struct replay *replay, struct source *current)
{
	const struct output_methods *methods = replay->request.methods;
	struct source *next = NULL;

	if (current && current->reader.type != LINE_END && (!methods || methods->is_cumulative))
		return current;
	array_each (source, replay->sources, replay->request.path_count)
		if (source->reader.type != LINE_END && (!next || source->time < next->time))
			next = source;
	return next;
}

static int check_output(struct replay *replay, struct error *error)
{
	if (!replay->output_error.code)
		return sink_check(&replay->output.sink, error);
	*error = replay->output_error;
	return -error->code;
}

static int explain_empty_stretch(const struct replay *replay, uint64_t start, struct error *error)
{
	struct run_info run = replay->run;
	struct buffer span = {0};

	run.start = start;
	run_add_date(&span, &run, start);
	buffer_add_string(&span, " to ");
	run_add_date(&span, &run, replay->results.summary.time);
	error_set(error, ERANGE,
	          "the range is empty: no interval has its middle in it, and no record lies in it\n"
	          "  the recording runs from 0s to %.2fs, which is %s",
	          run_offset(&run, replay->results.summary.time), buffer_text(&span));
	buffer_free(&span);
	return -error->code;
}

static void write_totals(struct replay *replay, struct output *output)
{
	struct results due = replay->results;
	struct report *reports = memory_new(due.count, sizeof(*reports));

	due.reports = reports;
	due.count = 0;
	for (size_t i = 0; i < replay->results.count; i++)
		if (replay->sums.items[i].is_due && replay->results.reports[i].row_count)
			reports[due.count++] = replay->results.reports[i];
	OUTPUT_CALL(output, totals, &due);
	sink_flush(&output->sink);
	free(reports);
}

int replay_read(struct replay *replay, struct error *error)
{
	struct summary *summary = &replay->results.summary;
	uint64_t start = replay->run.start;

	for (struct source *source = NULL; (source = next_source(replay, source));) {
		if (source_step(source, error) < 0)
			return -error->code;
		sink_spill(&replay->output.sink);
		if (check_output(replay, error) < 0)
			return -error->code;
	}
	if (replay->is_stretch && !replay->picked.to && !summary->records)
		return explain_empty_stretch(replay, start, error);
	replay->final_run = replay->run;
	if (replay->is_stretch && replay->picked.to) {
		replay->final_run.start = replay->picked.from;
		summary->time = replay->picked.to;
	}
	list_measures(replay, &replay->final_run);
	totals_report(replay);
	replay->results.run = &replay->final_run;
	summary->gaps += replay->journal.gap_count;
	summary->listed_gaps = replay->journal.gaps.items;
	summary->listed_gap_count = replay->journal.gaps.count;
	replay_write_gaps(replay, summary->time);

	struct output *output = replay_start_output(replay, summary->time);

	if (output)
		write_totals(replay, output);
	return check_output(replay, error);
}

int replay_finish(struct replay *replay, struct error *error)
{
	if (!replay->output.methods)
		return 0;
	OUTPUT_CALL(&replay->output, finish, &replay->results.summary);
	sink_close(&replay->output.sink);
	return sink_check(&replay->output.sink, error);
}
