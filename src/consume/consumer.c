/* The consumer's life: opening the output, what is due at each poll, and the end of a run. */
#include <errno.h>

#include "consume/state.h"
#include "lang/builtin.h"
#include "util/clock.h"

int consumer_parse_expectations(const struct record_schema *schema, struct expectations *expectations,
                                struct error *error)
{
	struct arena arena = {0};
	int result = expectations_parse(expectations, totals_list_measures(schema, &arena),
	                                schema->program->aggregation_count, error);

	arena_free(&arena);
	return result;
}

static int check_actions(const struct record_schema *schema, const struct consumer_options *options,
                         struct error *error)
{
	vector_each (action, &schema->actions)
		if ((action->kind == ACTION_FREOPEN || action->kind == ACTION_FTRUNCATE) && !options->methods->allows_freopen)
			return source_error(error, action->call->position, "D_FREOPEN_INVALID",
			                    "--format %s writes one whole file, so %s() cannot be used; name the file with -o",
			                    options->format_name, action->call->builtin->name);
	return 0;
}

static int open_output(struct consumer *consumer, const struct consumer_options *options, struct error *error)
{
	const struct output_methods *methods = options->methods;
	struct arena *arena = &consumer->arena;

	consumer->run = (struct run_info){
		.version = options->version,
		.title = arena_string(arena, options->title),
		.command = arena_string(arena, options->command),
		.interval = methods->interval ? options->interval_ns : 0,
		.measures = totals_list_measures(consumer->schema, arena),
		.measure_count = consumer->totals.count,
	};
	run_describe_host(&consumer->run, arena);
	consumer->output = (struct output){
		.style = {.settings = &consumer->settings, .names = options->names},
		.diagnostics = &options->journal->diagnostics,
		.run = &consumer->run,
	};
	consumer->first_path = options->path ? arena_string(arena, options->path) : NULL;
	if (methods->interval_ns && options->path)
		consumer->rewrite_ns = options->interval_ns ? options->interval_ns : methods->interval_ns;
	return output_open(&consumer->output, methods, options->path, error);
}

struct consumer *consumer_new(const struct record_schema *schema, const struct settings *settings,
                              struct engine *engine, const struct consumer_options *options, struct error *error)
{
	struct consumer *consumer = memory_new(1, sizeof(*consumer));

	consumer->schema = schema;
	consumer->engine = engine;
	consumer->settings = *settings;
	consumer->expectations = options->expectations;
	consumer->problems.journal = options->journal;
	consumer->report_due = clock_now() + NANOSECONDS_PER_SECOND;
	consumer->clauses = arena_new(&consumer->arena, schema->program->clause_count * sizeof(const struct clause *));
	list_each (clause, schema->program->clauses)
		consumer->clauses[clause->index] = clause;
	totals_init(&consumer->totals, schema, options->names);
	totals_init(&consumer->interval_totals, schema, options->names);
	if (check_actions(schema, options, error) < 0 || open_output(consumer, options, error) < 0) {
		consumer_free(consumer);
		return NULL;
	}
	return consumer;
}

void consumer_free(struct consumer *consumer)
{
	if (!consumer)
		return;
	output_free(&consumer->output);
	thread_names_free(&consumer->thread_names);
	totals_free(&consumer->interval_totals);
	totals_free(&consumer->totals);
	speculations_free(&consumer->speculations);
	table_free(&consumer->probes, NULL);
	table_free(&consumer->firing_drains, NULL);
	vector_free(&consumer->values);
	arena_free(&consumer->arena);
	free(consumer);
}

static void read_counters(const struct consumer *consumer, uint64_t counters[COUNTER_COUNT])
{
	engine_counters(consumer->engine, counters);
	counters[COUNTER_SPECULATIVE] = consumer->speculations.drops;
	counters[COUNTER_MALFORMED] = consumer->malformed + consumer->totals.malformed;
}

struct summary consumer_summary(const struct consumer *consumer)
{
	uint64_t counters[COUNTER_COUNT];

	read_counters(consumer, counters);

	struct summary summary = problems_summary(&consumer->problems, counters);

	summary.time = consumer->end ? consumer->end : clock_timestamp();
	summary.records = consumer->records;
	return summary;
}

static void add_partial(void *context, uint32_t aggregation, const void *key, size_t key_size, uint32_t bucket,
                        const struct abi_partial *partial)
{
	struct consumer *consumer = context;

	totals_add(&consumer->totals, aggregation, key, key_size, bucket, partial);
	if (consumer->run.interval)
		totals_add(&consumer->interval_totals, aggregation, key, key_size, bucket, partial);
}

void consumer_drain(struct consumer *consumer)
{
	engine_drain(consumer->engine, add_partial, consumer);
}

enum selection {
	SELECT_NONE,
	SELECT_ALL,
	SELECT_WITH_ROWS,
	SELECT_UNPRINTED, /* of those with rows */
};

/* Admits what has been drained, and reports on the aggregations. */
static struct results make_results(struct consumer *consumer, struct totals *totals, enum selection selection)
{
	struct report *reports = memory_new(totals->count, sizeof(*reports));
	struct results results = {&consumer->run, consumer_summary(consumer), reports, 0};

	consumer->drain_count++;
	array_each (total, totals->items, selection == SELECT_NONE ? 0 : totals->count) {
		total_admit(total, consumer->drain_count);
		if (selection != SELECT_ALL &&
		    (!total_has_rows(total) || (selection == SELECT_UNPRINTED && total->was_printed)))
			continue;
		total_report(&total, 1, &reports[results.count]);
		if (selection != SELECT_ALL)
			report_sort(&reports[results.count], &consumer->settings);
		results.count++;
	}
	return results;
}

static void free_results(struct results *results)
{
	for (size_t i = 0; i < results->count; i++)
		report_free((struct report *)&results->reports[i]);
	free((void *)results->reports);
}

/* Each update is drained once, and so falls in exactly one interval. */
static void write_interval(struct consumer *consumer)
{
	struct totals *totals = &consumer->interval_totals;

	for (size_t i = 0; i < totals->count; i++)
		totals->items[i].measure = consumer->totals.items[i].measure;

	struct interval interval = {.start = consumer->interval_start,
	                            .results = make_results(consumer, totals, SELECT_WITH_ROWS)};
	uint64_t end = interval.results.summary.time, length = consumer->run.interval;

	OUTPUT_CALL(&consumer->output, interval, &interval);
	free_results(&interval.results);
	for (size_t i = 0; i < totals->count; i++)
		total_truncate(&totals->items[i], 0);
	consumer->interval_start = end;
	/* Counted from the start, so that they do not drift. After a stall, one interval is longer. */
	consumer->interval_due = end + length - (end - consumer->run.start) % length;
}

/* Hands the format the aggregations that it has still to show. */
static void write_totals(struct consumer *consumer)
{
	struct output *output = &consumer->output;
	struct results results =
		make_results(consumer, &consumer->totals, output->methods->is_cumulative ? SELECT_WITH_ROWS : SELECT_UNPRINTED);

	for (size_t i = 0; output->methods->unprinted && i < consumer->totals.count; i++) {
		struct report report;

		if (total_report_unprinted(&consumer->totals.items[i], &consumer->settings, &report)) {
			output->methods->unprinted(output, &report, results.summary.time);
			report_free(&report);
		}
	}
	OUTPUT_CALL(output, totals, &results);
	free_results(&results);
}

/* The run starts when its probes are live, which can be seconds after the output was opened. */
static void start(struct consumer *consumer)
{
	if (consumer->run.start)
		return;
	consumer->run.start = consumer->interval_start = clock_timestamp();
	consumer->interval_due = consumer->run.start + consumer->run.interval;
	output_start(&consumer->output);
}

long consumer_poll(struct consumer *consumer, struct error *error)
{
	start(consumer);

	long count = engine_read(consumer->engine, records_handle, consumer);
	uint64_t now = clock_now();
	bool is_interval_due = consumer->run.interval && clock_timestamp() >= consumer->interval_due;
	bool are_totals_due = consumer->rewrite_ns && now >= consumer->totals_due;

	if (is_interval_due || are_totals_due || engine_wants_drain(consumer->engine))
		consumer_drain(consumer);
	if (is_interval_due)
		write_interval(consumer);
	if (are_totals_due) {
		write_totals(consumer);
		consumer->totals_due = now + consumer->rewrite_ns;
	}
	sink_flush(&consumer->output.sink);
	if (consumer->output.sink.failure)
		return sink_check(&consumer->output.sink, error);
	if (now >= consumer->report_due) {
		uint64_t counters[COUNTER_COUNT];

		read_counters(consumer, counters);
		problems_report(&consumer->problems, &consumer->output, counters);
		consumer->report_due = clock_now() + NANOSECONDS_PER_SECOND;
	}
	return count;
}

void consumer_interrupted(struct consumer *consumer)
{
	OUTPUT_CALL(&consumer->output, interrupted);
}

uint64_t consumer_time_to_interval(const struct consumer *consumer)
{
	uint64_t now = clock_timestamp();

	return !consumer->run.interval ? UINT64_MAX : consumer->interval_due > now ? consumer->interval_due - now : 0;
}

int consumer_finish(struct consumer *consumer, struct error *error)
{
	struct output *output = &consumer->output;
	uint64_t counters[COUNTER_COUNT];

	start(consumer);
	engine_read(consumer->engine, records_handle, consumer);
	consumer_drain(consumer);
	consumer->end = clock_timestamp();
	if (consumer->run.interval)
		write_interval(consumer);
	write_totals(consumer);
	sink_flush(&output->sink);
	if (output->sink.failure != EPIPE) {
		read_counters(consumer, counters);
		problems_finish(&consumer->problems, output, counters);
	}

	struct results results =
		make_results(consumer, &consumer->totals, consumer->expectations->count ? SELECT_ALL : SELECT_NONE);

	expectations_check(consumer->expectations, &results, output);
	OUTPUT_CALL(output, finish, &results.summary);
	free_results(&results);
	sink_close(&output->sink);
	return sink_check(&output->sink, error);
}
