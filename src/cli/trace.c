/* Drives a session until a signal or the session itself ends it. */
#include "cli/trace.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "cli/messages.h"
#include "cli/ready.h"
#include "cli/signals.h"
#include "cli/status_line.h"
#include "util/clock.h"

static void report_matches(const struct trace *trace)
{
	size_t index = 0;
	/* A command such as erl is a launcher: the program that has the probes comes later. */
	bool may_exec = trace->options->commands.count && !trace->options->settings.zdefs;

	if (trace->options->settings.quiet)
		return;
	vector_each (program, &trace->options->programs) {
		size_t count = session_match_count(trace->session, index++);
		int length = (int)strcspn(program->text, program->is_script ? "" : "{/;");

		diagnostics_notice(trace->diagnostics, "%s '%.*s' matched %zu probe%s%s",
		                   program->is_script ? "script" : "description", length, program->text, count,
		                   count == 1 ? "" : "s", !count && may_exec ? " so far" : "");
	}
}

/* BEGIN's output comes before a command's. Without a command it comes after the start, because people take it, or the
 * count of matches, as the sign to begin their work. */
static int begin(const struct trace *trace, struct error *error)
{
	bool has_command = trace->options->commands.count > 0;

	if (session_begin(trace->session, error) || (!has_command && session_start(trace->session, error)))
		return -error->code;
	report_matches(trace);
	if (session_flush(trace->session, error) || (has_command && session_start(trace->session, error)))
		return -error->code;
	return ready_announce(trace->options->ready_path, error);
}

/* After `| head`, a script that has nothing more to print would otherwise never learn that it can stop. */
static bool reader_has_gone(const struct trace *trace)
{
	struct pollfd output = {.fd = STDOUT_FILENO};

	return !trace->options->output_path && poll(&output, 1, 0) > 0 && (output.revents & POLLERR);
}

static int follow(const struct trace *trace, struct error *error)
{
	uint64_t started = clock_now();
	struct status_line line;

	status_line_init(&line);
	if (trace->options->top) {
		line.is_possible = false;
		messages_hold();
	}
	while (!signals_received() && !session_is_over(trace->session)) {
		if (line.is_possible) {
			struct session_status status = session_status(trace->session);

			status_line_show(&line, clock_now() - started, status.firings, status.counts.drops);
		}
		session_wait(trace->session);
		status_line_hide(&line);
		if (session_poll(trace->session, error))
			return -error->code;
		if (reader_has_gone(trace))
			return error_set(error, EPIPE, "the output was closed");
	}
	return 0;
}

int trace_run(const struct trace *trace, enum command_fate *fate, struct error *error)
{
	signals_catch();
	bool has_failed = begin(trace, error) || follow(trace, error);
	session_stop(trace->session);
	has_failed = has_failed || session_end(trace->session, signals_received() == SIGINT, error);
	session_detach(trace->session);

	bool is_closed = has_failed && error->code == EPIPE;
	*fate = is_closed || signals_received() == SIGTERM || signals_received() == SIGHUP ? COMMANDS_RUN_ON : COMMANDS_END;
	if (has_failed || session_explain(trace->session, error))
		return STATUS_ERROR;

	struct session_status status = session_status(trace->session);

	*error = (struct error){0};
	trace->checks->has_command_failed = status.command_failed;
	return status.has_exited ? status.exit_status : STATUS_OK;
}
