/* The main loop, and what comes just before and after it. */
#include "cli/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "cli/ready.h"
#include "cli/signals.h"
#include "cli/status_line.h"
#include "util/clock.h"

/* Lone records wake nobody, so this bounds their delay. It is above the follower's period: one wake-up serves both. */
#define TURN_NS (60 * NANOSECONDS_PER_MILLISECOND)

static bool has_exited(const struct trace *trace)
{
	int status;

	return engine_exited(trace->engine, &status);
}

static void report_matches(const struct trace *trace)
{
	uint32_t source = trace->first_program;
	/* A command such as erl is a launcher: the program that has the probes comes later. */
	bool may_exec = trace->options->commands.count && !trace->options->settings.zdefs;

	if (trace->options->settings.quiet)
		return;
	vector_each (program, &trace->options->programs) {
		size_t count = enabling_match_count(trace->enabling, source++);
		int length = (int)strcspn(program->text, program->is_script ? "" : "{/;");

		notice("%s '%.*s' matched %zu probe%s%s", program->is_script ? "script" : "description", length, program->text,
		       count, count == 1 ? "" : "s", !count && may_exec ? " so far" : "");
	}
}

static int consume(const struct trace *trace, struct error *error)
{
	stacks_maintain(trace->stacks);
	return consumer_poll(trace->consumer, error) < 0 ? -error->code : 0;
}

static int start(const struct trace *trace, struct error *error)
{
	return has_exited(trace) ? 0 : enabling_start(trace->enabling, error);
}

/* BEGIN's output comes before a command's. Without a command it comes after the start, because people take it, or the
 * count of matches, as the sign to begin their work. */
static int begin(const struct trace *trace, struct error *error)
{
	bool has_command = trace->options->commands.count > 0;

	if (enabling_begin(trace->enabling, error) || (!has_command && start(trace, error)))
		return -error->code;
	report_matches(trace);
	if (consume(trace, error) || (has_command && start(trace, error)))
		return -error->code;
	return ready_announce(trace->options->ready_path, error);
}

/* Returns whether the enabling has work. */
static bool wait_for_work(const struct trace *trace, uint64_t limit_ns)
{
	struct pollfd descriptors[] = {
		{.fd = enabling_descriptor(trace->enabling), .events = POLLIN},
		{.fd = engine_wake_descriptor(trace->engine), .events = POLLIN},
	};
	struct timespec timeout = {.tv_nsec = (long)(limit_ns < TURN_NS ? limit_ns : TURN_NS)};

	return ppoll(descriptors, ARRAY_SIZE(descriptors), &timeout, NULL) > 0 && descriptors[0].revents;
}

/* After `| head`, a script that has nothing more to print would otherwise never learn that it can stop. */
static bool reader_has_gone(const struct trace *trace)
{
	struct pollfd output = {.fd = STDOUT_FILENO};

	return !trace->options->output_path && poll(&output, 1, 0) > 0 && (output.revents & POLLERR);
}

static int follow(const struct trace *trace, struct error *error)
{
	uint64_t started = clock_now(), elapsed = 0;
	uint64_t duration = trace->options->duration_ns ? trace->options->duration_ns : UINT64_MAX;
	struct status_line line;

	status_line_init(&line);
	while (!signals_received() && !has_exited(trace) && !targets_are_gone(trace->targets) && elapsed < duration) {
		if (line.is_possible)
			status_line_show(&line, elapsed, engine_firings(trace->engine), consumer_counts(trace->consumer).drops);
		bool has_work = wait_for_work(trace, duration - elapsed);
		status_line_hide(&line);

		if ((has_work && enabling_handle(trace->enabling, error)) || consume(trace, error))
			return -error->code;
		if (reader_has_gone(trace))
			return error_set(error, EPIPE, "the output was closed");
		engine_maintain(trace->engine);
		elapsed = clock_now() - started;
	}
	return 0;
}

static int end(const struct trace *trace, struct error *error)
{
	if (consume(trace, error))
		return -error->code;
	if (signals_received() == SIGINT)
		consumer_interrupted(trace->consumer);
	return enabling_end(trace->enabling, error) || consumer_finish(trace->consumer, error) ? -error->code : 0;
}

static bool passes_checks(const struct trace *trace)
{
	struct consumer_counts counts = consumer_counts(trace->consumer);
	bool has_lost = counts.drops || counts.faults, command_failed = targets_command_failed(trace->targets);

	if (!trace->options->strict)
		return !counts.failed_expectations;
	if (counts.gaps)
		notice("--strict: the trace is incomplete (gaps: %" PRIu64 ")", counts.gaps);
	if (has_lost)
		notice("--strict: the trace is incomplete (drops: %" PRIu64 ", faults: %" PRIu64 ")", counts.drops,
		       counts.faults);
	if (command_failed)
		notice("--strict: the command failed");
	return !counts.failed_expectations && !has_lost && !counts.gaps && !command_failed;
}

/* That is a fine way to end a run, unless the run was to pass a verdict. */
static int end_without_reader(const struct options *options, struct error *error)
{
	*error = (struct error){0};
	if (!options->strict && !options->expectations.count)
		return STATUS_OK;
	error_set(error, EPIPE, "the output was closed before the end, so --expect and --strict could not be checked");
	return STATUS_ERROR;
}

int trace_run(const struct trace *trace, enum command_fate *fate, struct error *error)
{
	int status = STATUS_OK;

	signals_catch();
	bool has_failed = begin(trace, error) || follow(trace, error);
	enabling_stop(trace->enabling);
	has_failed = has_failed || end(trace, error);
	enabling_detach(trace->enabling);

	bool is_closed = has_failed && error->code == EPIPE;
	*fate = is_closed || signals_received() == SIGTERM || signals_received() == SIGHUP ? COMMANDS_RUN_ON : COMMANDS_END;
	if (is_closed)
		return end_without_reader(trace->options, error);
	if (has_failed || enabling_explain(trace->enabling, error))
		return STATUS_ERROR;

	bool has_passed = passes_checks(trace);
	*error = (struct error){0};
	if (engine_exited(trace->engine, &status) && status)
		return status;
	return has_passed ? STATUS_OK : STATUS_CHECK_FAILED;
}
