/* Taking a script through the stages, up to the point where it can be traced with, and back down. */
#include "cli/run.h"

#include <errno.h>
#include <unistd.h>

#include "cli/messages.h"
#include "cli/ready.h"
#include "cli/trace.h"
#include "cli/version.h"
#include "session/sources.h"

/* What the stages have made so far. */
struct run {
	struct options *options;
	struct diagnostics messages;
	struct journal journal;
	struct sources sources;
	struct targets *targets;
	struct program *program;
	struct image *image;
	struct enabling *enabling;
	struct engine *engine;
	struct stacks *stacks; /* NULL unless the script has stacks or symbols */
	struct consumer *consumer;
};

static void run_init(struct run *run, struct options *options)
{
	*run = (struct run){.options = options, .messages = messages_to_stderr(false)};
	journal_init(&run->journal, &run->messages);
}

static void run_free(struct run *run, enum command_fate fate)
{
	consumer_free(run->consumer);
	enabling_free(run->enabling);
	stacks_free(run->stacks);
	engine_free(run->engine);
	targets_close(run->targets, fate);
	image_free(run->image);
	program_free(run->program);
	sources_free(&run->sources);
	journal_free(&run->journal);
}

/* `features` is NULL if nothing will be attached. */
static int open_targets(struct run *run, const struct features *features, struct error *error)
{
	const struct options *options = run->options;
	struct target_request request = {
		.pids = options->pids.items,
		.pid_count = options->pids.count,
		.commands = (char *const *const *)options->commands.items,
		.command_count = options->commands.count,
		.user = options->user,
		.files = options->files.items,
		.file_count = options->files.count,
		.cgroup = options->cgroup,
		.children = options->children,
		.is_listing = !features,
		.diagnostics = &run->journal.diagnostics,
	};

	run->targets = targets_open(&request, features, error);
	return run->targets ? 0 : -error->code;
}

static bool finds_new_notes(struct run *run, bool is_thorough)
{
	return run->targets && sources_add_notes(&run->sources, targets_survey(run->targets, is_thorough));
}

static int compile_as_known(struct run *run, struct error *error)
{
	program_free(run->program);
	run->program =
		sources_compile(&run->sources, run->options, run->targets ? targets_first_pid(run->targets) : 0, error);
	return run->program ? 0 : -error->code;
}

/* The types of args[] may be declared in any binary on the machine, but searching it is too slow to do in vain. */
static int compile(struct run *run, struct error *error)
{
	finds_new_notes(run, run->options->mode == MODE_LIST && run->options->verbose);
	int result = compile_as_known(run, error);
	if (result && sources_mention(&run->sources, "args[") && finds_new_notes(run, true))
		result = compile_as_known(run, error);
	return result;
}

static int generate(struct run *run, struct error *error)
{
	const struct options *options = run->options;
	bool record_context = options->format->needs_context || options->settings.flowindent;

	run->image = image_new(run->program, &options->settings, record_context, error);
	if (!run->image)
		return -error->code;
	if (options->show_code)
		image_dump(run->image, stderr);
	vector_each (expectation, &options->expectations)
		if (consumer_check_expectation(image_plan(run->image), *expectation, error))
			return -error->code;
	return 0;
}

/* Matching can come upon more binaries with declarations, and the program must then be compiled anew. */
static int match(struct run *run, struct error *error)
{
	const struct settings *settings = &run->options->settings;

	run->enabling = enabling_new(run->targets, run->program, settings, error);
	if (run->enabling && finds_new_notes(run, false)) {
		enabling_free(run->enabling);
		run->enabling = compile_as_known(run, error) ? NULL : enabling_new(run->targets, run->program, settings, error);
	}
	return run->enabling ? 0 : -error->code;
}

static void learn_process(void *stacks, pid_t pid)
{
	stacks_learn(stacks, pid);
}

static void open_stacks(struct run *run)
{
	bool needs_tables;
	size_t size;
	void *shared = engine_unwind_memory(run->engine, &size, &needs_tables);

	if (!shared)
		return;
	run->stacks = stacks_new(shared, size, needs_tables, &run->journal.diagnostics);
	enabling_observe(run->enabling, learn_process, run->stacks);
}

static int load(struct run *run, struct error *error)
{
	const struct settings *settings = &run->options->settings;
	struct engine_options engine_options;

	enabling_engine_options(run->enabling, &engine_options);
	engine_options.diagnostics = &run->journal.diagnostics;
	run->engine = engine_new(run->image, settings, &engine_options, error);
	if (!run->engine)
		return -error->code;
	open_stacks(run);
	return 0;
}

static void name_probe(void *context, uint32_t id, struct probe_names *names)
{
	const struct enabled_probe *probe = enabling_find_probe(((const struct run *)context)->enabling, id);

	if (probe)
		*names = (struct probe_names){probe->provider, probe->module, probe->function, probe->name, probe->declaration};
}

/* As in DTrace, an address that is printed from END, a tick or an aggregation is taken to be $target's. */
static void name_address(void *context, uint32_t pid, uint64_t address, struct symbol_names *names)
{
	const struct run *run = context;
	pid_t target = targets_first_pid(run->targets);

	if (target && (pid == 0 || (pid_t)pid == getpid()))
		stacks_name(run->stacks, target, address, names);
	if (pid && !names->module)
		stacks_name(run->stacks, (pid_t)pid, address, names);
}

static int open_output(struct run *run, struct error *error)
{
	const struct options *options = run->options;
	struct consumer_options consumer_options = {
		.format = options->format,
		.path = options->output_path,
		.interval_ns = options->interval_ns,
		.version = SDTTRACE_VERSION,
		.title = options->programs.items[0].text,
		.names = {.context = run, .probe = name_probe, .symbol = run->stacks ? name_address : NULL},
		.journal = &run->journal,
		.expectations = options->expectations.items,
		.expectation_count = options->expectations.count,
	};

	run->consumer = consumer_new(image_plan(run->image), &options->settings, run->engine, &consumer_options, error);
	return run->consumer ? 0 : -error->code;
}

int run_trace(struct options *options, struct error *error)
{
	struct run run;

	run_init(&run, options);
	struct features features;
	enum command_fate fate = COMMANDS_END;
	int status = STATUS_ERROR;

	if (ready_prepare(options->ready_path, error) || sources_read(&run.sources, options, error))
		goto out;
	if (features_detect(&features, &options->settings, error)) {
		status = error->code == EPERM ? STATUS_USAGE : STATUS_ERROR;
		goto out;
	}
	if (open_targets(&run, &features, error) || compile(&run, error) || match(&run, error) || generate(&run, error) ||
	    load(&run, error) || open_output(&run, error) || enabling_attach(run.enabling, run.engine, error))
		goto out;

	struct trace trace = {options,     run.sources.first_program, run.targets, run.enabling, run.engine, run.stacks,
	                      run.consumer};
	status = trace_run(&trace, &fate, error);
out:
	run_free(&run, fate);
	return status;
}

static int list(struct run *run, struct error *error)
{
	const struct options *options = run->options;
	FILE *out = options->output_path ? fopen(options->output_path, "ae") : stdout;

	if (!out)
		return error_from_errno(error, "cannot open %s", options->output_path);
	int result = enabling_list(run->targets, run->program, &options->settings, options->verbose, out, error);
	if (out != stdout && fclose(out) && !result)
		return error_from_errno(error, "cannot write %s", options->output_path);
	return result;
}

int run_list(struct options *options, struct error *error)
{
	struct run run;

	run_init(&run, options);
	bool has_failed = sources_read(&run.sources, options, error) || open_targets(&run, NULL, error) ||
	                  compile(&run, error) || list(&run, error);

	run_free(&run, COMMANDS_END);
	return has_failed ? STATUS_ERROR : STATUS_OK;
}

/* Under -Z no description can fail to match, so the targets need not even exist. */
int run_compile(struct options *options, struct error *error)
{
	struct run run;

	run_init(&run, options);
	bool matches = !options->settings.zdefs;
	bool has_failed = sources_read(&run.sources, options, error) || (open_targets(&run, NULL, error) && matches) ||
	                  compile(&run, error) || (matches && match(&run, error)) || generate(&run, error);

	run_free(&run, COMMANDS_END);
	return has_failed ? STATUS_ERROR : STATUS_OK;
}
