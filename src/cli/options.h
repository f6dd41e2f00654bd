/* The command line, read but not yet acted on. Its strings point into argv or into the options' arena. */
#pragma once

#include <sys/types.h>

#include "cli/formats.h"
#include "session/sources.h"
#include "util/settings.h"
#include "util/vector.h"

/* A script's exit(n) gives its own. */
enum status {
	STATUS_OK,
	STATUS_ERROR,
	STATUS_USAGE, /* and missing privilege, as in dtrace(1) */
	STATUS_CHECK_FAILED,
};

enum mode {
	MODE_TRACE,
	MODE_LIST,
	MODE_COMPILE,
	MODE_HEADER,
	MODE_OBJECT,
	MODE_REPLAY,
	MODE_DIFF,
	MODE_TASKS,
	MODE_CHECK,
	MODE_SCRIPTS,
	MODE_SHOW,
	MODE_VERSION,
	MODE_HELP,
	MODE_COUNT,
};

struct given_option {
	const char *spelling;
	const char *sole_value; /* if a repeat of the option replaces it; else NULL */
};

struct options {
	struct arena arena;
	const char *invoked_as;
	enum mode mode;
	const char *mode_option;           /* the option that chose the mode */
	VECTOR(struct given_option) given; /* in order */
	struct settings settings;

	/* The program */
	VECTOR(struct program_option) programs;
	struct words operands; /* macro arguments; or the files of -G, or recordings */
	struct words library_folders;
	bool preprocess;
	const char *preprocessor;
	struct words preprocessor_arguments;
	bool show_code;

	/* What to trace */
	struct words processes; /* as -p names them */
	VECTOR(pid_t) pids;
	VECTOR(const char **) commands; /* each ends with NULL */
	struct words files;
	bool children, companion;
	const char *cgroup, *user;

	/* The run and its output */
	uint64_t duration_ns, interval_ns; /* 0 if not given */
	const char *ready_path, *output_path, *format_name;
	const struct format_choice *format;
	const struct output_methods *methods; /* the format's, or those of --top */
	const char *from, *to, *baseline_path;
	struct words expectations, reports;
	bool strict, verbose, top;
	bool is_32_bit; /* of -G's object */
	const char *shown_script, *task;
};

/* `presets` is SDTTRACE_OPTIONS, or NULL. Returns STATUS_OK, or the status to exit with and an error. Either way, the
 * options must be freed. */
enum status options_parse(struct options *options, int argc, char **argv, const char *presets, struct error *error);
/* It points into the options. */
struct source_request options_sources(const struct options *options);
void options_free(struct options *options);
enum format_use options_format_use(const struct options *options);
