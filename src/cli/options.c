/* The command line as a whole: #! lines, the first operand, and the rules that hold between options. */
#include "cli/options.h"

#include <sys/stat.h>
#include <unistd.h>

#include "cli/flags.h"
#include "cli/systemtap.h"
#include "cli/words.h"
#include "process/lookup.h"
#include "session/scripts.h"
#include "util/clock.h"
#include "util/quantity.h"

static bool is_regular_file(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode);
}

static bool is_interpreter_line_of(const char *path, const char *arguments)
{
	char line[256];
	FILE *file = is_regular_file(path) ? fopen(path, "re") : NULL;

	if (!file)
		return false;
	bool is_found = fgets(line, sizeof(line), file) && !strncmp(line, "#!", 2) && strstr(line, arguments);
	fclose(file);
	return is_found;
}

/* Linux passes all that follows the interpreter on a #! line as one word, with the CR of a CRLF. */
static char **split_interpreter_line(struct arena *arena, int *argc, char **argv)
{
	struct error ignored;
	size_t count = 0;

	if (*argc < 3 || argv[1][0] != '-' || !strpbrk(argv[1], " \t\r") || !is_interpreter_line_of(argv[2], argv[1]))
		return argv;
	const char **words = words_split(arena, argv[1], &ignored);
	if (!words)
		return argv;
	while (words[count])
		count++;
	char **split = arena_new(arena, ((size_t)*argc + count) * sizeof(*split));
	split[0] = argv[0];
	memcpy(split + 1, words, count * sizeof(*split));
	memcpy(split + 1 + count, argv + 2, (size_t)(*argc - 2) * sizeof(*split));
	*argc += (int)count - 1;
	return split;
}

static bool names_script(const char *operand)
{
	const char *suffix = strrchr(operand, '.');

	if (is_regular_file(operand) || scripts_find(operand))
		return true;
	return !strpbrk(operand, ":{ \t\n") && (strchr(operand, '/') || (suffix && !strcmp(suffix, ".d")));
}

static void take_program_from_operands(struct options *options)
{
	struct words *operands = &options->operands;
	const char *text = operands->items[0];

	vector_push(&options->programs, (struct program_option){text, names_script(text), FIELD_NAME});
	memmove(operands->items, operands->items + 1, --operands->count * sizeof(*operands->items));
}

enum format_use options_format_use(const struct options *options)
{
	return options->mode == MODE_TASKS  ? FORMAT_FOR_TASKS
	       : options->mode == MODE_DIFF ? FORMAT_FOR_DIFF
	                                    : FORMAT_FOR_RUN;
}

static enum status choose_format(struct options *options, struct error *error)
{
	options->format = formats_find(options->format_name, options_format_use(options), error);
	options->methods = options->format ? options->format->methods : NULL;
	return options->format ? STATUS_OK : STATUS_USAGE;
}

static enum status choose_top(struct options *options, struct error *error)
{
	const char *terminal = getenv("TERM");

	if (options->methods != &text_methods || options->output_path)
		return usage_error(error, "--top draws on the terminal, and cannot be used with --format or -o");
	if (!isatty(STDOUT_FILENO) || (terminal && strcmp(terminal, "dumb") == 0))
		return usage_error(error, "--top needs a terminal that it can redraw; for a pipe or a log, use --interval 1s");
	options->methods = &top_methods;
	options->interval_ns = options->interval_ns ? options->interval_ns : NANOSECONDS_PER_SECOND;
	return STATUS_OK;
}

static enum status check_reading(struct options *options, struct error *error)
{
	size_t from_stdin = options->baseline_path && strcmp(options->baseline_path, "-") == 0;

	if (options->mode == MODE_DIFF && options->operands.count != 2)
		return usage_error(error, "--diff needs two recordings, as in sdttrace --diff before.jsonl after.jsonl");
	if (!options->operands.count)
		return usage_error(error, "%s needs recordings: the files that --format json wrote", options->mode_option);
	if (options->mode == MODE_DIFF && (options->expectations.count || options->strict))
		return usage_error(
			error, "--diff passes no verdict; for one, use --replay after.jsonl --baseline before.jsonl --expect ...");
	vector_each (path, &options->operands)
		from_stdin += strcmp(*path, "-") == 0;
	if (from_stdin > 1 && options->mode != MODE_TASKS)
		return usage_error(error, "only one recording can come from standard input");
	return choose_format(options, error);
}

static enum status find_processes(struct options *options, struct error *error)
{
	vector_each (word, &options->processes) {
		uint64_t number;
		pid_t pid;

		if (quantity_parse_count(*word, &number) && number <= INT32_MAX)
			pid = (pid_t)number;
		else if (process_look_up(*word, options->children, &pid, error) < 0)
			return STATUS_ERROR;
		vector_push(&options->pids, pid);
	}
	return STATUS_OK;
}

static enum status check_tracing(struct options *options, struct error *error)
{
	bool has_process = options->processes.count || options->commands.count;

	if (!options->programs.count && options->mode != MODE_LIST)
		return usage_error(error, "no program was given: name a probe, as in sdttrace -p PID 'erlang:::gc*', or list "
		                          "them with -l");
	if (options->user && !options->commands.count)
		return usage_error(error, "--user says who runs the command, and there is none: add -c COMMAND");
	if (options->companion && (!options->commands.count || options->mode == MODE_LIST))
		return usage_error(error, "--companion is loaded by a command as it runs, so it needs -c and no -l; a process "
		                          "that is running already has to load the companion itself");
	if (options->children && !has_process)
		return usage_error(error, "--children needs a parent: add -p PID or -c COMMAND");
	if (options->cgroup && has_process)
		return usage_error(error, "--cgroup selects processes by itself, and cannot be used with -p or -c");
	if (choose_format(options, error))
		return STATUS_USAGE;
	if (options->mode == MODE_LIST && options->methods != &text_methods)
		return usage_error(error, "-l writes only text, and cannot be used with --format %s", options->format_name);
	if (options->top && options->mode == MODE_TRACE && choose_top(options, error))
		return STATUS_USAGE;
	return find_processes(options, error);
}

static enum status check_combination(struct options *options, struct error *error)
{
	if (options->mode >= MODE_VERSION)
		return STATUS_OK;
	if (options->task && options->mode != MODE_TASKS)
		return usage_error(error, "--task picks a task out of recordings: add --tasks FILE...");
	if ((options->from || options->to) && options->mode != MODE_REPLAY && options->mode != MODE_DIFF)
		return usage_error(error, "--from and --to pick a stretch of a recording: add --replay FILE");
	if (options->mode <= MODE_COMPILE) {
		if (!options->programs.count && options->operands.count)
			take_program_from_operands(options);
		return check_tracing(options, error);
	}
	if (options->mode <= MODE_OBJECT && !options->programs.count)
		return usage_error(error, "%s needs a provider file: add -s FILE.d%s", options->mode_option,
		                   options->mode == MODE_HEADER ? " (for help, use --help)" : "");
	if (options->mode >= MODE_REPLAY && options->mode <= MODE_TASKS)
		return check_reading(options, error);
	if (options->mode > MODE_TASKS && options->operands.count)
		return usage_error(error, "%s has no use for '%s'", options->mode_option, options->operands.items[0]);
	return STATUS_OK;
}

enum status options_parse(struct options *options, int argc, char **argv, const char *presets, struct error *error)
{
	*options = (struct options){.invoked_as = argv[0], .preprocessor = "cpp"};
	settings_init(&options->settings);
	argv = split_interpreter_line(&options->arena, &argc, argv);
	argv = systemtap_filter_arguments(&options->arena, &argc, argv);

	enum status status = flags_read_presets(options, presets, error);
	if (!status)
		status = flags_read(options, argc, argv, error);
	return status ? status : check_combination(options, error);
}

struct source_request options_sources(const struct options *options)
{
	return (struct source_request){
		.programs = options->programs.items,
		.program_count = options->programs.count,
		.invoked_as = options->invoked_as,
		.macro_arguments = options->operands,
		.library_folders = options->library_folders,
		.preprocessor = options->preprocess ? options->preprocessor : NULL,
		.preprocessor_arguments = options->preprocessor_arguments,
	};
}

void options_free(struct options *options)
{
	vector_free(&options->programs);
	vector_free(&options->operands);
	vector_free(&options->library_folders);
	vector_free(&options->preprocessor_arguments);
	vector_free(&options->processes);
	vector_free(&options->pids);
	vector_free(&options->commands);
	vector_free(&options->files);
	vector_free(&options->expectations);
	vector_free(&options->reports);
	vector_free(&options->given);
	arena_free(&options->arena);
}
