/* Turns the options into a session, for each mode that compiles a script against targets. */
#include "cli/run.h"

#include "cli/messages.h"
#include "cli/ready.h"
#include "cli/trace.h"
#include "cli/version.h"

/* The session borrows both. */
static struct session *open_session(struct options *options, enum session_purpose purpose,
                                    const struct diagnostics *diagnostics)
{
	struct session_request request = {
		.purpose = purpose,
		.sources = options_sources(options),
		.settings = &options->settings,
		.is_verbose = options->verbose,
		.code_dump = options->show_code ? stderr : NULL,
		.diagnostics = diagnostics,
	};

	request.targets = (struct target_request){
		.pids = options->pids.items,
		.pid_count = options->pids.count,
		.commands = (char *const *const *)options->commands.items,
		.command_count = options->commands.count,
		.user = options->user,
		.files = options->files.items,
		.file_count = options->files.count,
		.cgroup = options->cgroup,
		.children = options->children,
	};
	request.output = (struct consumer_options){
		.format = options->format,
		.path = options->output_path,
		.interval_ns = options->interval_ns,
		.version = SDTTRACE_VERSION,
		.title = options->programs.count ? options->programs.items[0].text : NULL,
		.expectations = options->expectations.items,
		.expectation_count = options->expectations.count,
	};
	return session_new(&request);
}

int run_trace(struct options *options, struct error *error)
{
	struct diagnostics diagnostics = messages_to_stderr(options->settings.debug);
	struct session *session = open_session(options, SESSION_TRACE, &diagnostics);
	enum command_fate fate = COMMANDS_END;
	int status;

	if (ready_prepare(options->ready_path, error) || session_prepare(session, error) || session_attach(session, error))
		status = session_lacks_privilege(session) ? STATUS_USAGE : STATUS_ERROR;
	else
		status = trace_run(&(struct trace){options, session, &diagnostics}, &fate, error);
	session_free(session, fate);
	return status;
}

static int list(struct session *session, const char *path, struct error *error)
{
	FILE *out = path ? fopen(path, "ae") : stdout;

	if (!out)
		return error_from_errno(error, "cannot open %s", path);
	int result = session_list(session, out, error);
	if (out != stdout && fclose(out) && !result)
		return error_from_errno(error, "cannot write %s", path);
	return result;
}

static int run_without_tracing(struct options *options, enum session_purpose purpose, struct error *error)
{
	struct diagnostics diagnostics = messages_to_stderr(options->settings.debug);
	struct session *session = open_session(options, purpose, &diagnostics);
	bool has_failed =
		session_prepare(session, error) || (purpose == SESSION_LIST && list(session, options->output_path, error));

	session_free(session, COMMANDS_END);
	return has_failed ? STATUS_ERROR : STATUS_OK;
}

int run_list(struct options *options, struct error *error)
{
	return run_without_tracing(options, SESSION_LIST, error);
}

int run_compile(struct options *options, struct error *error)
{
	return run_without_tracing(options, SESSION_COMPILE, error);
}
