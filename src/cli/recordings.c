/* --replay, --diff and --tasks. */
#include "cli/recordings.h"

#include <errno.h>
#include <signal.h>

#include "cli/checks.h"
#include "cli/messages.h"
#include "recording/reader.h"
#include "tasks/tasks.h"

static struct replay_request request_of(const struct options *options, const struct diagnostics *diagnostics)
{
	return (struct replay_request){
		.paths = options->operands.items,
		.path_count = options->operands.count,
		.from = options->from,
		.to = options->to,
		.settings = &options->settings,
		.diagnostics = diagnostics,
	};
}

static int parse_expectations(struct checks *checks, const struct run_info *run, struct error *error)
{
	return expectations_parse(&checks->expectations, run->measures, run->measure_count, error);
}

/* A mistake in an expectation is refused before anything is written, unless only the rows tell what there is. */
static int replay_and_check(struct replay *replay, struct checks *checks, struct error *error)
{
	const struct results *results = replay_results(replay);

	if ((replay_run(replay)->measures && parse_expectations(checks, replay_run(replay), error) < 0) ||
	    replay_read(replay, error) < 0 || parse_expectations(checks, results->run, error) < 0)
		return -error->code;
	expectations_check(&checks->expectations, results, replay_output(replay));
	return replay_finish(replay, error);
}

int recordings_replay(struct options *options, struct error *error)
{
	struct diagnostics diagnostics = messages_to_stderr(false);
	struct replay_request request = request_of(options, &diagnostics);
	struct replay *replay = NULL;
	struct checks checks;

	signal(SIGPIPE, SIG_IGN);
	request.methods = options->methods;
	request.output_path = options->output_path;
	request.is_cumulative = options->methods->is_cumulative;
	request.needs_results = options->expectations.count > 0;

	bool has_failed = checks_open(&checks, options, &diagnostics, error) < 0 ||
	                  !(replay = replay_open(&request, error)) || replay_and_check(replay, &checks, error) < 0;

	replay_free(replay);
	return checks_close(&checks, has_failed ? STATUS_ERROR : STATUS_OK, error);
}

static int write_diff(const struct options *options, struct replay *before, struct replay *after, struct error *error)
{
	struct output *output = replay_output(before);

	replay_share_frames(after, before);
	if (replay_read(before, error) < 0 || replay_read(after, error) < 0)
		return -error->code;
	if (!replay_results(before)->count && !replay_results(after)->count)
		return error_set(error, EINVAL,
		                 "there is nothing to compare: --diff compares aggregations, and neither recording has any");
	if (output_open(output, options->methods, options->output_path, error) < 0)
		return -error->code;
	output->methods->diff(output, replay_results(before), replay_results(after));
	sink_close(&output->sink);
	return sink_check(&output->sink, error);
}

int recordings_diff(struct options *options, struct error *error)
{
	struct diagnostics diagnostics = messages_to_stderr(false);
	struct replay_request request = request_of(options, &diagnostics);
	struct replay *replays[2] = {0};
	bool has_failed = recordings_check_output(request.paths, request.path_count, options->output_path, error) < 0;

	request.is_cumulative = true;
	request.path_count = 1;
	for (size_t i = 0; i < ARRAY_SIZE(replays) && !has_failed; i++, request.paths++)
		has_failed = !(replays[i] = replay_open(&request, error));
	has_failed = has_failed || write_diff(options, replays[0], replays[1], error) < 0;
	replay_free(replays[1]);
	replay_free(replays[0]);
	return has_failed ? STATUS_ERROR : STATUS_OK;
}

int recordings_analyse_tasks(struct options *options, struct error *error)
{
	struct diagnostics diagnostics = messages_to_stderr(false);
	struct tasks_request request = {
		.files = options->operands.items,
		.file_count = options->operands.count,
		.task = options->task,
		.write = options->format->write_tasks,
		.output = options->output_path,
		.diagnostics = &diagnostics,
	};

	return tasks_run(&request, error) ? STATUS_ERROR : STATUS_OK;
}
