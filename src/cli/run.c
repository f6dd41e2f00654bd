/* Turns the options into a session, for each mode that compiles a script against targets. */
#include "cli/run.h"

#include "cli/checks.h"
#include "cli/messages.h"
#include "cli/ready.h"
#include "cli/signals.h"
#include "cli/trace.h"
#include "cli/version.h"
#include "process/lookup.h"

/* What is traced, for the head of a recording or a picture. */
static const char *describe_targets(struct options *options)
{
	struct buffer text = {0};

	vector_each (command, &options->commands)
		for (const char **word = *command; *word; word++)
			buffer_format(&text, "%s%s", word > *command ? " " : text.size ? "; " : "", *word);
	vector_each (pid, &options->pids) {
		buffer_format(&text, "%spid %d: ", text.size ? "; " : "", *pid);
		process_describe(*pid, &text);
	}
	if (options->cgroup)
		buffer_format(&text, "cgroup %s", options->cgroup);

	const char *description = arena_string(&options->arena, buffer_text(&text));

	buffer_free(&text);
	return description;
}

/* The session borrows the options and the checks. */
static struct session *open_session(struct options *options, enum session_purpose purpose, struct checks *checks)
{
	struct session_request request = {
		.purpose = purpose,
		.sources = options_sources(options),
		.settings = &options->settings,
		.duration_ns = options->duration_ns,
		.is_verbose = options->verbose,
		.code_dump = options->show_code ? stderr : NULL,
		.diagnostics = checks->diagnostics,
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
		.loads_companion = options->companion,
		.ignores_sigchld = signals_inherited_ignored_sigchld(),
	};
	request.output = (struct consumer_options){
		.methods = options->methods,
		.format_name = options->format->name,
		.path = options->output_path,
		.interval_ns = options->interval_ns,
		.version = SDTTRACE_VERSION,
		.title = options->programs.count ? options->programs.items[0].text : "",
		.command = describe_targets(options),
		.expectations = &checks->expectations,
	};
	return session_new(&request);
}

int run_trace(struct options *options, struct error *error)
{
	struct diagnostics diagnostics = messages_to_stderr(options->settings.debug);
	enum command_fate fate = COMMANDS_END;
	struct checks checks;
	int status;

	if (checks_open(&checks, options, &diagnostics, error) < 0)
		return checks_close(&checks, STATUS_ERROR, error);

	struct session *session = open_session(options, SESSION_TRACE, &checks);

	if (ready_prepare(options->ready_path, error) || session_prepare(session, error) || session_attach(session, error))
		status = session_lacks_privilege(session) ? STATUS_USAGE : STATUS_ERROR;
	else
		status = trace_run(&(struct trace){options, session, &checks, &diagnostics}, &fate, error);
	status = checks_close(&checks, status, error);
	session_free(session, fate);
	messages_release();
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
	struct checks checks;

	if (checks_open(&checks, options, &diagnostics, error) < 0)
		return checks_close(&checks, STATUS_ERROR, error);

	struct session *session = open_session(options, purpose, &checks);
	bool has_failed =
		session_prepare(session, error) || (purpose == SESSION_LIST && list(session, options->output_path, error));

	session_free(session, COMMANDS_END);
	if (!has_failed)
		*error = (struct error){0};
	return checks_close(&checks, has_failed ? STATUS_ERROR : STATUS_OK, error);
}

int run_list(struct options *options, struct error *error)
{
	return run_without_tracing(options, SESSION_LIST, error);
}

int run_compile(struct options *options, struct error *error)
{
	return run_without_tracing(options, SESSION_COMPILE, error);
}
