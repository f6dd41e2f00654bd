/* Reads the command line, runs the mode that it chose, and prints the error if there is one. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "cli/about.h"
#include "cli/check.h"
#include "cli/generate.h"
#include "cli/ignored.h"
#include "cli/messages.h"
#include "cli/recordings.h"
#include "cli/run.h"
#include "cli/signals.h"

typedef int mode_function(struct options *options, struct error *error);

static mode_function *const modes[MODE_COUNT] = {
	[MODE_TRACE] = run_trace,          [MODE_LIST] = run_list,          [MODE_COMPILE] = run_compile,
	[MODE_REPLAY] = recordings_replay, [MODE_DIFF] = recordings_diff,   [MODE_TASKS] = recordings_analyse_tasks,
	[MODE_HEADER] = generate_header,   [MODE_OBJECT] = generate_object, [MODE_CHECK] = check_machine,
	[MODE_SCRIPTS] = about_scripts,    [MODE_SHOW] = about_script,      [MODE_VERSION] = about_version,
	[MODE_HELP] = about_usage,
};

/* If one is closed, the next descriptor to be opened would take its place, and get our output. */
static void fill_standard_descriptors(void)
{
	for (int descriptor = 0; descriptor <= 2; descriptor++)
		if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
			exit(STATUS_ERROR);
}

static void report(const struct error *error, const struct settings *settings)
{
	struct diagnostics diagnostics = messages_to_stderr(false);

	if (settings->errtags && error->tag)
		diagnostics_notice(&diagnostics, "[%s] %s", error->tag, error->text);
	else
		diagnostics_notice(&diagnostics, "%s", error->text);
}

int main(int argc, char **argv)
{
	struct options options;
	struct error error = {0};

	fill_standard_descriptors();
	signals_reset_inherited();
	int status = options_parse(&options, argc, argv, getenv("SDTTRACE_OPTIONS"), &error);
	if (status == STATUS_USAGE)
		error_append(&error, "\n  sdttrace --help lists the options");
	if (status == STATUS_OK) {
		struct diagnostics messages = messages_to_stderr(false);

		ignored_report(&options, &messages);
		status = modes[options.mode](&options, &error);
	}
	if (status == STATUS_OK && (fflush(stdout) || ferror(stdout)) && errno != EPIPE) {
		error_from_errno(&error, "cannot write the output");
		status = STATUS_ERROR;
	}
	if (status != STATUS_OK && error.code)
		report(&error, &options.settings);
	options_free(&options);
	return status;
}
