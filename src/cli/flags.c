/* The table of options, and what each one does to struct options. */
#include "cli/flags.h"

#include <ctype.h>
#include <getopt.h>

#include "cli/words.h"
#include "expect/reports.h"
#include "recording/stretch.h"
#include "util/quantity.h"

struct flag;
typedef enum status flag_action(struct options *options, const struct flag *flag, const char *value,
                                struct error *error);

struct flag {
	const char *spelling; /* "-n" or "--file" */
	const char *argument; /* its name in the help, or NULL if it takes none */
	const char *help;     /* NULL for what is only accepted */
	flag_action *action;
	size_t detail;    /* for the action: a member's offset, a mode or a field */
	const char *text; /* for the action: a setting's name, or why the option is refused */
};

#define ACTION(name)                                                         \
	static enum status name(struct options *options __attribute__((unused)), \
	                        const struct flag *flag __attribute__((unused)), \
	                        const char *value __attribute__((unused)), struct error *error __attribute__((unused)))

static void *member(struct options *options, const struct flag *flag)
{
	return (char *)options + flag->detail;
}

ACTION(set_true)
{
	*(bool *)member(options, flag) = true;
	return STATUS_OK;
}

ACTION(set_text)
{
	*(const char **)member(options, flag) = value;
	return *value ? STATUS_OK : usage_error(error, "the %s of %s is empty", flag->argument, flag->spelling);
}

ACTION(add_word)
{
	vector_push((struct words *)member(options, flag), value);
	return STATUS_OK;
}

ACTION(set_time)
{
	uint64_t *nanoseconds = member(options, flag);

	if (!quantity_parse_time(value, "s", nanoseconds) || !*nanoseconds)
		return usage_error(error, "%s needs a time such as 500ms, 10s or 2m, not '%s'", flag->spelling, value);
	return STATUS_OK;
}

ACTION(set_moment)
{
	if (!stretch_is_time(value))
		return usage_error(error,
		                   "%s needs a time since the start, such as 90s, or a local time, such as 14:05:30 or "
		                   "'2026-03-01 14:05', not '%s'",
		                   flag->spelling, value);
	return set_text(options, flag, value, error);
}

ACTION(add_report)
{
	size_t length = strcspn(value, "=");

	if (!reports_find_writer(value, length) || !value[length] || !value[length + 1])
		return usage_error(error, "--report needs junit=FILE or markdown=FILE, not '%s'", value);
	return add_word(options, flag, value, error);
}

ACTION(set_mode)
{
	enum mode mode = flag->detail;

	if (value)
		options->shown_script = value;
	/* Asking for help overrides all else, and -e adds nothing to a mode that does not trace. */
	if (options->mode >= MODE_VERSION || (mode == MODE_COMPILE && options->mode != MODE_TRACE))
		return STATUS_OK;
	if (mode < MODE_VERSION && options->mode != MODE_TRACE && options->mode != MODE_COMPILE && options->mode != mode)
		return usage_error(error, "%s and %s cannot be used together", options->mode_option, flag->spelling);
	options->mode = mode;
	options->mode_option = flag->spelling;
	return STATUS_OK;
}

ACTION(set_setting)
{
	return settings_set(&options->settings, flag->text, value, error) ? STATUS_ERROR : STATUS_OK;
}

ACTION(add_description)
{
	vector_push(&options->programs, (struct program_option){.text = value, .field = flag->detail});
	return STATUS_OK;
}

ACTION(add_script)
{
	vector_push(&options->programs,
	            (struct program_option){.text = value ? value : flag->text, .is_script = true, .field = FIELD_NAME});
	return STATUS_OK;
}

/* Several numbers, as $(pidof NAME) gives them, are no name. */
ACTION(add_process)
{
	uint64_t pid;

	if (!value[strspn(value, "0123456789-, \t\n")] && (!quantity_parse_count(value, &pid) || !pid || pid > INT32_MAX))
		return usage_error(error, "-p needs one process id, not '%s'; repeat -p for each process", value);
	return add_word(options, flag, value, error);
}

ACTION(add_command)
{
	const char **words = words_split(&options->arena, value, error);

	if (!words)
		return STATUS_USAGE;
	vector_push(&options->commands, words);
	return STATUS_OK;
}

ACTION(pass_to_preprocessor)
{
	vector_push(&options->preprocessor_arguments, flag->text ? flag->text : flag->spelling);
	if (value)
		vector_push(&options->preprocessor_arguments, value);
	return STATUS_OK;
}

/* -32 and -64 are read as -3 and -6 with an argument. */
ACTION(set_data_model)
{
	if (strcmp(value, flag->argument) != 0)
		return usage_error(error, "there is no option %s%s; a negative macro argument goes after --", flag->spelling,
		                   value);
	options->is_32_bit = flag->detail == 32;
	return STATUS_OK;
}

ACTION(ignore)
{
	return STATUS_OK;
}

ACTION(refuse)
{
	return usage_error(error, "%s is not supported: %s", flag->spelling, flag->text);
}

#define IN(name) .detail = offsetof(struct options, name)

/* The names of -x that stand for an option of the command line, and so mean nothing in a script. */
static const struct flag command_line_settings[] = {
	{"cpp", .action = set_true, IN(preprocess)},
	{"cpphdrs", .action = pass_to_preprocessor, .text = "-H"},
	{"cpppath", "PATH", .action = set_text, IN(preprocessor)},
	{"define", "NAME", .action = pass_to_preprocessor, .text = "-D"},
	{"incdir", "FOLDER", .action = pass_to_preprocessor, .text = "-I"},
	{"libdir", "FOLDER", .action = add_word, IN(library_folders)},
	{"undef", "NAME", .action = pass_to_preprocessor, .text = "-U"},
	{"verbose", .action = set_true, IN(show_code)},
};

ACTION(set_tunable)
{
	size_t length = strcspn(value, "=");

	for (size_t i = 0; i < ARRAY_SIZE(command_line_settings); i++) {
		const struct flag *setting = &command_line_settings[i];

		if (strlen(setting->spelling) != length || strncmp(setting->spelling, value, length) != 0)
			continue;
		if (!setting->argument != !value[length]) {
			error_set(error, EINVAL, "option %s takes %s", setting->spelling, value[length] ? "no value" : "a value");
			return STATUS_ERROR;
		}
		return setting->action(options, setting, value[length] ? value + length + 1 : NULL, error);
	}
	return settings_parse(&options->settings, value, error) ? STATUS_ERROR : STATUS_OK;
}

/* A row with only a help text is a heading. */
static const struct flag flags[] = {
	{.help = "The program (these repeat and mix)"},
	{"-n", "PROGRAM", "D, whose descriptions end with a probe's name", add_description, .detail = FIELD_NAME},
	{"-f", "PROGRAM", "the same, ending with a function", add_description, .detail = FIELD_FUNCTION},
	{"-m", "PROGRAM", "the same, ending with a module", add_description, .detail = FIELD_MODULE},
	{"-P", "PROGRAM", "the same, with only a provider", add_description, .detail = FIELD_PROVIDER},
	{"-i", "PROGRAM", "the same, with a probe's number", add_description, .detail = FIELD_ID},
	{"-s", "SCRIPT", "a file of D, - for stdin, or a ready-made script", .action = add_script},
	{"--stacks", NULL, "print where each thread of -p is now: -s any/stacks", add_script, .text = "any/stacks"},

	{.help = "What to trace (with none of the first three: every process)"},
	{"-p", "PROCESS", "a running process: its pid, its name or a pid file", add_process, IN(processes)},
	{"-c", "COMMAND", "a command to start; tracing ends when it does", .action = add_command},
	{"--cgroup", "PATH", "the processes of a container or a systemd unit", set_text, IN(cgroup)},
	{"--children", NULL, "the descendants of -p and -c too", set_true, IN(children)},
	{"--file", "PATH", "look for probes in this program or library", add_word, IN(files)},
	{"--user", "NAME", "run the command as this user", set_text, IN(user)},
	{"--companion", NULL, "give an Erlang or Perl command the probes that it lacks", set_true, IN(companion)},

	{.help = "Compiling"},
	{"-Z", NULL, "allow descriptions that match no probe yet", set_setting, .text = "zdefs"},
	{"-w", NULL, "allow destructive actions and hazardous probes", set_setting, .text = "destructive"},
	{"-x", "NAME[=VALUE]", "set a tunable, such as strsize=4k", .action = set_tunable},
	{"-b", "SIZE", "the size of the trace buffer", set_setting, .text = "bufsize"},
	{"-L", "FOLDER", "read every *.d in the folder first", add_word, IN(library_folders)},
	{"-C", NULL, "run scripts through cpp", set_true, IN(preprocess)},
	{"-D", "NAME[=VALUE]", "for cpp: define a macro", .action = pass_to_preprocessor},
	{"-U", "NAME", "for cpp: undefine a macro", .action = pass_to_preprocessor},
	{"-I", "FOLDER", "for cpp: look for headers here", .action = pass_to_preprocessor},
	{"-H", NULL, "for cpp: print the headers that it reads", .action = pass_to_preprocessor},
	{"-S", NULL, "show the generated BPF on stderr", set_true, IN(show_code)},

	{.help = "Output"},
	{"-q", NULL, "print only what the script prints", set_setting, .text = "quiet"},
	{"-F", NULL, "indent by function entry and return", set_setting, .text = "flowindent"},
	{"-o", "FILE", "write to a file", set_text, IN(output_path)},
	{"--format", "NAME", "write in one of the formats below", set_text, IN(format_name)},
	{"--interval", "TIME", "write the aggregations of each interval, as in 1s", set_time, IN(interval_ns)},
	{"--top", NULL, "redraw the aggregations in place, with rates", set_true, IN(top)},

	{.help = "In scripts and CI"},
	{"--duration", "TIME", "stop after this long, as in 10s", set_time, IN(duration_ns)},
	{"--ready-file", "PATH", "create this file once all probes are live", set_text, IN(ready_path)},
	{"--expect", "EXPR", "status 3 unless this holds at exit: '@calls <= 100'", add_word, IN(expectations)},
	{"--baseline", "FILE", "a recording, for '@calls <= baseline(@calls) * 1.1'", set_text, IN(baseline_path)},
	{"--report", "KIND=FILE", "write the verdicts as junit or markdown", add_report, IN(reports)},
	{"--strict", NULL, "status 3 after a drop, a fault or a failed command", set_true, IN(strict)},

	{.help = "Recordings (the operands are files that --format json wrote)"},
	{"--replay", NULL, "write them in any format, merged", set_mode, .detail = MODE_REPLAY},
	{"--diff", NULL, "compare the aggregations of two", set_mode, .detail = MODE_DIFF},
	{"--from", "TIME", "only the intervals from here on: 90s, or 14:05:30", set_moment, IN(from)},
	{"--to", "TIME", "and only up to here", set_moment, IN(to)},
	{"--tasks", NULL, "analyse the tasks in them", set_mode, .detail = MODE_TASKS},
	{"--task", "ID", "with --tasks: only this task, in full", set_text, IN(task)},

	{.help = "Instead of tracing"},
	{"-l", NULL, "list probes", set_mode, .detail = MODE_LIST},
	{"-v", NULL, "with -l: show their arguments", set_true, IN(verbose)},
	{"-e", NULL, "compile and match, then exit", set_mode, .detail = MODE_COMPILE},
	{"-h", NULL, "write the C header for the providers of -s", set_mode, .detail = MODE_HEADER},
	{"-G", NULL, "write the object that a DTrace-style build links", set_mode, .detail = MODE_OBJECT},
	{"--scripts", NULL, "list the ready-made scripts", set_mode, .detail = MODE_SCRIPTS},
	{"--show", "NAME", "print one of them", set_mode, .detail = MODE_SHOW},
	{"--check", NULL, "test what this machine supports", set_mode, .detail = MODE_CHECK},
	{"-V", NULL, "print the version", set_mode, .detail = MODE_VERSION},
	{"--help", NULL, "print this", set_mode, .detail = MODE_HELP},

	{"--version", .action = set_mode, .detail = MODE_VERSION},
	{"-3", "2", .action = set_data_model, .detail = 32},
	{"-6", "4", .action = set_data_model, .detail = 64},
	{"-X", "MODE", .action = ignore},
	{"-a", .action = refuse, .text = "there is no anonymous tracing"},
	{"-A", .action = refuse, .text = "there is no anonymous tracing"},
};

void flags_describe(FILE *out)
{
	for (const struct flag *flag = flags; flag < flags + ARRAY_SIZE(flags); flag++) {
		if (!flag->spelling)
			fprintf(out, "\n%s:\n", flag->help);
		else if (flag->help)
			fprintf(out, "  %s %-*s %s\n", flag->spelling, 18 - (int)strlen(flag->spelling),
			        flag->argument ? flag->argument : "", flag->help);
	}
}

enum {
	CODE_OPERAND = 1,
	CODE_FIRST_LONG = 256,
};

/* What getopt_long() returns for the flag. */
static int flag_code(const struct flag *flag)
{
	return flag->spelling[1] == '-' ? CODE_FIRST_LONG + (int)(flag - flags) : flag->spelling[1];
}

static const struct flag *find_flag(int code)
{
	for (const struct flag *flag = flags; flag < flags + ARRAY_SIZE(flags); flag++)
		if (flag->spelling && flag_code(flag) == code)
			return flag;
	return NULL;
}

struct getopt_tables {
	char letters[2 * ARRAY_SIZE(flags) + 3];
	struct option names[ARRAY_SIZE(flags) + 1];
};

static void fill_getopt_tables(struct getopt_tables *tables)
{
	/* Operands come in order, so that what follows "--" can be told from them; a missing argument gives ':'. */
	char *letter = stpcpy(tables->letters, "-:");
	struct option *name = tables->names;

	for (const struct flag *flag = flags; flag < flags + ARRAY_SIZE(flags); flag++) {
		if (!flag->spelling)
			continue;
		if (flag_code(flag) >= CODE_FIRST_LONG)
			*name++ = (struct option){flag->spelling + 2, flag->argument != NULL, NULL, flag_code(flag)};
		else
			letter = stpcpy(stpcpy(letter, flag->spelling + 1), flag->argument ? ":" : "");
	}
}

static enum status explain_bad_flag(int code, const char *word, struct error *error)
{
	const struct flag *flag = find_flag(optopt);

	if (flag && code == ':')
		return usage_error(error, "%s needs an argument: %s %s", flag->spelling, flag->spelling, flag->argument);
	if (flag)
		return usage_error(error, "%s takes no argument", flag->spelling);
	if (isdigit((unsigned char)optopt))
		return usage_error(error, "there is no option -%c; a negative macro argument goes after --", optopt);
	if (optopt)
		return usage_error(error, "there is no option -%c", optopt);
	return usage_error(error, "there is no option %s", word);
}

/* In dtrace(1), "--" lets macro arguments start with a dash. No command does, so both uses can live together. */
static enum status read_rest(struct options *options, char **rest, struct error *error)
{
	if (!*rest)
		return usage_error(error, "no command follows --");
	if (**rest != '-' && options->mode <= MODE_COMPILE) {
		vector_push(&options->commands, (const char **)rest);
		return STATUS_OK;
	}
	for (; *rest; rest++)
		vector_push(&options->operands, *rest);
	return STATUS_OK;
}

enum status flags_read(struct options *options, int argc, char **argv, struct error *error)
{
	struct getopt_tables tables = {0};
	int code, read = 1;

	fill_getopt_tables(&tables);
	optind = 0;
	for (; (code = getopt_long(argc, argv, tables.letters, tables.names, NULL)) != -1; read = optind) {
		if (code == CODE_OPERAND) {
			vector_push(&options->operands, optarg);
			continue;
		}
		const struct flag *flag = find_flag(code);
		if (!flag)
			return explain_bad_flag(code, argv[optind - 1], error);
		enum status status = flag->action(options, flag, flag->argument ? optarg : NULL, error);
		if (status)
			return status;

		bool is_sole = flag->action == set_text || flag->action == set_time || flag->action == set_moment;

		vector_push(&options->given, (struct given_option){flag->spelling, is_sole ? optarg : NULL});
	}
	return read < argc ? read_rest(options, argv + optind, error) : STATUS_OK;
}

enum status flags_read_presets(struct options *options, const char *presets, struct error *error)
{
	char *rest = arena_string(&options->arena, presets ? presets : "");

	for (const char *preset; (preset = strsep(&rest, ","));) {
		if (*preset && set_tunable(options, NULL, preset, error)) {
			error_append(error, "\n  it is set in the environment, by SDTTRACE_OPTIONS");
			return STATUS_ERROR;
		}
	}
	return STATUS_OK;
}
