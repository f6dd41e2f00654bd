/* Turns the verdicts, and what --strict asks for, into a status and into reports. */
#include "cli/checks.h"

#include <errno.h>

#include "expect/reports.h"
#include "recording/reader.h"

enum {
	STATUS_LIMIT = 256 /* the kernel keeps only the remainder, so a script's exit(256) would pass for success */
};

static const char *report_path(const char *option)
{
	return strchr(option, '=') + 1;
}

static int read_baseline(struct checks *checks, struct error *error)
{
	const struct options *options = checks->options;
	struct replay_request request = {
		.paths = &options->baseline_path,
		.path_count = 1,
		.is_cumulative = options->methods->is_cumulative,
		.needs_results = true,
		.settings = &options->settings,
		.diagnostics = checks->diagnostics,
	};

	checks->baseline = replay_open(&request, error);
	if (!checks->baseline || replay_read(checks->baseline, error) < 0)
		return -error->code;
	checks->expectations.baseline = replay_results(checks->baseline);
	return 0;
}

static int open_report(struct checks *checks, const char *path, struct error *error)
{
	const struct options *options = checks->options;
	struct sink sink;

	if (recordings_check_output(&options->baseline_path, options->baseline_path != NULL, path, error) < 0 ||
	    recordings_check_output(options->operands.items, options->mode == MODE_REPLAY ? options->operands.count : 0,
	                            path, error) < 0 ||
	    sink_open(&sink, path, SINK_TRUNCATE, error) < 0)
		return -error->code;
	vector_push(&checks->reports, sink);
	return 0;
}

int checks_open(struct checks *checks, const struct options *options, const struct diagnostics *diagnostics,
                struct error *error)
{
	*checks = (struct checks){
		.options = options,
		.diagnostics = diagnostics,
		.expectations = {.texts = options->expectations.items, .count = options->expectations.count},
	};
	if (options->mode == MODE_LIST)
		return 0;
	vector_each (report, &options->reports)
		if (options->mode != MODE_COMPILE && open_report(checks, report_path(*report), error) < 0)
			return -error->code;
	return options->baseline_path ? read_baseline(checks, error) : 0;
}

static void add_case(struct report_contents *contents, const char *name, const char *detail, bool has_passed)
{
	vector_push(&contents->cases, (struct report_case){name, detail, has_passed ? CASE_PASSED : CASE_FAILED});
}

static void check_losses(struct checks *checks, struct report_contents *contents, const char *name,
                         const struct summary *summary)
{
	struct arena *arena = &checks->expectations.arena;
	struct buffer losses = {0};
	bool has_lost = summary_describe_losses(&losses, summary);
	const char *option = checks->options->strict ? "--strict" : "--expect";

	if (has_lost)
		diagnostics_notice(checks->diagnostics, "%s: the %s is incomplete (%s)", option, name, buffer_text(&losses));
	if (has_lost || checks->options->strict)
		add_case(contents, arena_format(arena, "%s: the %s is complete", option, name),
		         has_lost ? arena_string(arena, buffer_text(&losses)) : "no drops, faults or gaps", !has_lost);
	buffer_free(&losses);
}

static void check_command(struct checks *checks, struct report_contents *contents)
{
	if (checks->has_command_failed)
		diagnostics_notice(checks->diagnostics, "--strict: the command failed");
	if (checks->options->commands.count)
		add_case(contents, "--strict: the command succeeds", checks->has_command_failed ? "it failed" : "it did",
		         !checks->has_command_failed);
}

/* Returns whether all passed. */
static bool list_cases(struct checks *checks, struct report_contents *contents)
{
	const struct expectations *expectations = &checks->expectations;

	for (size_t i = 0; i < expectations->count; i++)
		add_case(contents, expectations->texts[i], expectations->verdicts[i].actual, expectations->verdicts[i].holds);
	/* An expectation that holds of a part says nothing of the whole. */
	if (checks->options->strict || expectations->count)
		check_losses(checks, contents, "trace", contents->summary);
	if ((checks->options->strict || expectations->count) && expectations->baseline)
		check_losses(checks, contents, "baseline", &expectations->baseline->summary);
	if (checks->options->strict)
		check_command(checks, contents);
	vector_each (item, &contents->cases)
		if (item->result != CASE_PASSED)
			return false;
	return true;
}

static int write_reports(struct checks *checks, struct report_contents *contents, struct error *error)
{
	struct buffer baseline = {0};
	int result = 0;

	if (checks->expectations.baseline) {
		results_describe(&baseline, checks->expectations.baseline);
		contents->baseline = buffer_text(&baseline);
	}
	for (size_t i = 0; i < checks->reports.count; i++) {
		const char *option = checks->options->reports.items[i];
		struct sink *sink = &checks->reports.items[i];

		reports_find_writer(option, strcspn(option, "="))(&sink->pending, contents);
		sink_close(sink);
		result = result < 0 ? result : sink_check(sink, error);
		sink_free(sink);
	}
	buffer_free(&baseline);
	return result;
}

/* A closed pipe, as after `| head`, is a fine way to end a run, unless the run was to pass a verdict. */
static int end_without_reader(const struct options *options, struct error *error)
{
	*error = (struct error){0};
	if (!options->strict && !options->expectations.count)
		return STATUS_OK;
	error_set(error, EPIPE, "the output was closed before the end, so --expect and --strict could not be checked");
	return STATUS_ERROR;
}

int checks_close(struct checks *checks, int status, struct error *error)
{
	struct expectations *expectations = &checks->expectations;
	struct report_contents contents = {
		.title = expectations->title ? expectations->title : "",
		.description = expectations->description ? expectations->description : "",
		.seconds = (double)expectations->duration / 1e9,
		.summary = &expectations->summary,
	};
	struct error report_error;

	if (error->code == EPIPE)
		status = end_without_reader(checks->options, error);
	if (error->code) {
		vector_push(&contents.cases, (struct report_case){"sdttrace runs to its end", error->text, CASE_ERROR});
	} else if (expectations->verdicts) {
		bool has_passed = list_cases(checks, &contents);

		if (status != STATUS_OK)
			add_case(&contents, "the script exits with status 0",
			         arena_format(&expectations->arena, "exit(%d)", status), false);
		if (!has_passed && status % STATUS_LIMIT == 0)
			status = STATUS_CHECK_FAILED;
	}
	if (status && status % STATUS_LIMIT == 0)
		status = STATUS_LIMIT - 1;
	if (write_reports(checks, &contents, &report_error) < 0 && !error->code) {
		*error = report_error;
		status = STATUS_ERROR;
	}
	vector_free(&contents.cases);
	vector_free(&checks->reports);
	expectations_free(expectations);
	replay_free(checks->baseline);
	return status;
}
