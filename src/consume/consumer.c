/* The consumer's life: opening the output, what is due at each poll, and the end of a run. */
#include <errno.h>

#include "consume/state.h"
#include "lang/builtin.h"
#include "util/clock.h"

int consumer_check_expectation(const struct record_schema *schema, const char *text, struct error *error)
{
	struct expectation *expectation = expect_parse(schema, text, error);

	if (!expectation)
		return -error->code;
	expect_free(expectation);
	return 0;
}

static int check_actions(const struct record_schema *schema, const struct output_format *format, struct error *error)
{
	vector_each (action, &schema->actions)
		if ((action->kind == ACTION_FREOPEN || action->kind == ACTION_FTRUNCATE) && !format->methods->allows_freopen)
			return source_error(error, action->call->position, "D_FREOPEN_INVALID",
			                    "--format %s writes one whole file, so %s() cannot be used; name the file with -o",
			                    format->name, action->call->builtin->name);
	return 0;
}

static int parse_expectations(struct consumer *consumer, const struct consumer_options *options, struct error *error)
{
	for (size_t i = 0; i < options->expectation_count; i++) {
		struct expectation *expectation = expect_parse(consumer->schema, options->expectations[i], error);

		if (!expectation)
			return -error->code;
		vector_push(&consumer->expectations, expectation);
	}
	return 0;
}

static int open_output(struct consumer *consumer, const struct consumer_options *options, struct error *error)
{
	const struct output_methods *methods = options->format->methods;
	struct output *output = &consumer->output;

	if (sink_open(&output->sink, options->path, methods->sink_mode, error) < 0)
		return -error->code;
	output->methods = methods;
	output->style = (struct style){&consumer->settings, options->names, .is_bare = !methods->is_plain_text};
	output->diagnostics = &options->journal->diagnostics;
	output->version = options->version;
	output->title = options->title ? arena_string(&consumer->arena, options->title) : "sdttrace";
	output->state = memory_new(1, methods->state_size);
	consumer->first_path = options->path ? arena_string(&consumer->arena, options->path) : NULL;
	if (methods->interval_ns && options->path)
		consumer->interval_ns = options->interval_ns ? options->interval_ns : methods->interval_ns;
	output_start(output);
	return 0;
}

struct consumer *consumer_new(const struct record_schema *schema, const struct settings *settings,
                              struct engine *engine, const struct consumer_options *options, struct error *error)
{
	struct consumer *consumer = memory_new(1, sizeof(*consumer));

	consumer->schema = schema;
	consumer->engine = engine;
	consumer->settings = *settings;
	consumer->problems.journal = options->journal;
	consumer->report_due = clock_now() + NANOSECONDS_PER_SECOND;
	consumer->clauses = arena_new(&consumer->arena, schema->program->clause_count * sizeof(const struct clause *));
	list_each (clause, schema->program->clauses)
		consumer->clauses[clause->index] = clause;
	totals_init(&consumer->totals, schema, options->names);
	if (check_actions(schema, options->format, error) < 0 || parse_expectations(consumer, options, error) < 0 ||
	    open_output(consumer, options, error) < 0) {
		consumer_free(consumer);
		return NULL;
	}
	return consumer;
}

void consumer_free(struct consumer *consumer)
{
	if (!consumer)
		return;
	if (consumer->output.methods) {
		OUTPUT_CALL(&consumer->output, free);
		free(consumer->output.state);
		sink_free(&consumer->output.sink);
	}
	vector_each (expectation, &consumer->expectations)
		expect_free(*expectation);
	vector_free(&consumer->expectations);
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

static struct summary summarize(const struct consumer *consumer)
{
	uint64_t counters[COUNTER_COUNT];

	read_counters(consumer, counters);

	struct summary summary = problems_summary(&consumer->problems, counters);

	summary.records = consumer->records;
	return summary;
}

/* Brings every aggregation up to date, and hands the format those that it has still to show. */
static void write_totals(struct consumer *consumer)
{
	struct report *reports = memory_new(consumer->totals.count, sizeof(*reports));
	size_t count = 0;

	engine_drain(consumer->engine, totals_add, &consumer->totals);
	consumer->drain_count++;
	for (struct total *total = consumer->totals.items; total < consumer->totals.items + consumer->totals.count;
	     total++) {
		total_admit(total, consumer->drain_count);
		if (total_has_rows(total) && (!total->was_printed || consumer->output.methods->is_cumulative)) {
			total_report(&total, 1, &reports[count]);
			report_sort(&reports[count++], &consumer->settings);
		}
	}

	struct summary summary = summarize(consumer);

	OUTPUT_CALL(&consumer->output, totals, reports, count, &summary);
	while (count > 0)
		report_free(&reports[--count]);
	free(reports);
}

long consumer_poll(struct consumer *consumer, struct error *error)
{
	long count = engine_read(consumer->engine, records_handle, consumer);
	uint64_t now = clock_now();

	if (engine_wants_drain(consumer->engine))
		engine_drain(consumer->engine, totals_add, &consumer->totals);
	if (consumer->interval_ns && now >= consumer->totals_due) {
		write_totals(consumer);
		consumer->totals_due = now + consumer->interval_ns;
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

static void check_expectations(struct consumer *consumer)
{
	struct buffer actual = {0};

	vector_each (expectation, &consumer->expectations) {
		actual.size = 0;

		bool holds = expect_holds(*expectation, &consumer->totals, &actual);
		struct verdict verdict = {expect_text(*expectation), buffer_text(&actual), holds};

		diagnostics_notice(consumer->output.diagnostics, "expectation %s: %s (%s)", holds ? "holds" : "failed",
		                   verdict.expectation, verdict.actual);
		OUTPUT_CALL(&consumer->output, verdict, &verdict);
		consumer->failed_expectations += !holds;
	}
	buffer_free(&actual);
}

int consumer_finish(struct consumer *consumer, struct error *error)
{
	struct output *output = &consumer->output;
	uint64_t counters[COUNTER_COUNT];

	engine_read(consumer->engine, records_handle, consumer);
	write_totals(consumer);
	sink_flush(&output->sink);
	if (output->sink.failure != EPIPE) {
		read_counters(consumer, counters);
		problems_finish(&consumer->problems, output, counters);
	}
	check_expectations(consumer);

	struct summary summary = summarize(consumer);

	OUTPUT_CALL(output, finish, &summary);
	sink_close(&output->sink);
	return sink_check(&output->sink, error);
}

struct consumer_counts consumer_counts(const struct consumer *consumer)
{
	struct summary summary = summarize(consumer);

	return (struct consumer_counts){summary.records, summary.drops, summary.faults, summary.gaps,
	                                consumer->failed_expectations};
}
