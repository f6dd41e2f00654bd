/* The engine's BPF programs: one for each kind of firing, and the few that keep its state. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <unistd.h>

#include "load/kernel.h"
#include "load/state.h"

const struct program_kind program_direct = {
	.name = "sdt_direct",
	.type = BPF_PROG_TYPE_RAW_TRACEPOINT,
	.entry = {"firing_begin_direct", {0, 8}, 2, .set_arguments = "timer_set_arguments"},
};

const struct program_kind program_error = {0};

static int load(struct engine *engine, struct linker_request request, struct error *error)
{
	request.diagnostics = engine->diagnostics;
	return linker_load(engine->runtime, &engine->maps, &request, error);
}

static int run_program(int program, const uint64_t context[2], struct error *error)
{
	LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = context, .ctx_size_in = 2 * sizeof(*context));

	return bpf_prog_test_run_opts(program, &options) ? error_from_errno(error, "cannot run a clause in the kernel") : 0;
}

/* Runs a program that tells the tracer's pid namespace, and the traits of vmlinux/traits.h. */
static int discover_kernel(struct engine *engine, const struct settings *settings, struct error *error)
{
	const struct linker_request request = {
		.name = "sdt_discover", .entry = "kernel_discover", .type = BPF_PROG_TYPE_RAW_TRACEPOINT};
	const struct abi_control *control = engine->maps.control;
	bool has_subjects = false;
	int program = load(engine, request, error);

	if (program < 0)
		return program;

	int result = run_program(program, (uint64_t[2]){0}, error);

	close(program);
	engine->maps.constants[ABI_NAMESPACE_LEVEL] = control->namespace_level;
	engine->programs.wants_classic_tracepoints = control->may_preempt_tracepoints && settings->tracefs;
	vector_each (slot, &engine->programs.slots)
		has_subjects |= slot->wanted.kind->has_subject;
	/* Task storage takes only the pointers that the verifier has followed itself. */
	if (!control->has_reliable_task_storage || !settings->task_storage || has_subjects) {
		diagnostics_debug(engine->diagnostics, "fallback: a hash in place of task storage");
		maps_keep_threads_in_hash(&engine->maps, settings);
	}
	return result;
}

/* Called after each load, since the map of threads is made by the first program that names it. */
static int free_dead_threads(struct engine *engine, struct error *error)
{
	const struct linker_request request = {
		.name = "sdt_thread_free", .entry = "thread_free", .type = BPF_PROG_TYPE_RAW_TRACEPOINT};

	if (engine->programs.thread_link || !engine->maps.constants[ABI_THREADS_IN_HASH] ||
	    !engine->maps.descriptors[ABI_MAP_THREADS])
		return 0;

	struct tracepoint tracepoint = tracepoint_open("sched/sched_process_free", false, engine->diagnostics);
	int program = load(engine, request, error);

	engine->programs.thread_link = tracepoint_attach(&tracepoint, program, error);
	if (program >= 0)
		close(program);
	return engine->programs.thread_link < 0 ? engine->programs.thread_link : 0;
}

static int start_cpu_clock(struct engine *engine, struct error *error)
{
	int tracepoint = libbpf_find_vmlinux_btf_id("sched_switch", BPF_TRACE_RAW_TP);
	const struct linker_request request = {
		.name = "sdt_vtimestamp",
		.entry = "clock_switch",
		.type = BPF_PROG_TYPE_TRACING,
		.attach_type = BPF_TRACE_RAW_TP,
		.attach_btf_id = (uint32_t)tracepoint,
	};

	if (tracepoint < 0)
		return error_set(error, ENOTSUP,
		                 "vtimestamp needs the tracepoint sched_switch, which this kernel lacks; use timestamp");

	int program = load(engine, request, error);

	if (program < 0)
		return program;
	engine->programs.clock_link = bpf_raw_tracepoint_open(NULL, program);
	if (engine->programs.clock_link < 0)
		error_from_errno(error, "cannot follow context switches for vtimestamp");
	close(program);
	return engine->programs.clock_link < 0 ? -error->code : 0;
}

int programs_open(struct engine *engine, const struct settings *settings, const struct engine_options *options,
                  struct error *error)
{
	size_t clause_count = engine->compiled->schema.program->clause_count;

	for (size_t i = 0; i < options->program_count; i++) {
		struct program_slot slot = {.wanted = options->programs[i]};

		slot.wanted.clauses =
			memcpy(memory_new(clause_count, sizeof(bool)), slot.wanted.clauses, clause_count * sizeof(bool));
		vector_push(&engine->programs.slots, slot);
	}
	engine->programs.inlining = settings->inlining;
	if (discover_kernel(engine, settings, error) < 0)
		return -error->code;
	return engine->compiled->needs & NEED_CPU_TIME ? start_cpu_clock(engine, error) : 0;
}

void programs_close(struct programs *programs)
{
	if (programs->clock_link > 0)
		close(programs->clock_link);
	if (programs->thread_link > 0)
		close(programs->thread_link);
	vector_each (slot, &programs->slots) {
		if (slot->descriptor)
			close(slot->descriptor);
		free(slot->wanted.clauses);
	}
	vector_free(&programs->slots);
}

static struct program_slot *find_slot(const struct engine *engine, const struct program_kind *kind)
{
	vector_each (slot, &engine->programs.slots)
		if (slot->wanted.kind == kind)
			return slot;
	return NULL;
}

static void free_code(void *code)
{
	code_free(code);
	free(code);
}

static int load_slot(struct engine *engine, struct program_slot *slot, struct error *error)
{
	const struct program_kind *kind = slot->wanted.kind;
	const struct program_slot *errors = find_slot(engine, &program_error);
	struct entry_code entry = kind->entry;
	struct table functions = {0};
	struct linker_request request = {
		.name = kind->name,
		.entry = ENTRY_FUNCTION,
		.generated = &functions,
		.type = kind->type,
		.attach_type = kind->attach_type,
		.attach_btf_id = kind->attach_btf_id,
		.has_subject = kind->has_subject,
		.is_snapshot = kind->is_snapshot,
		.inlining = kind->is_hot ? engine->programs.inlining : INLINING_OFF,
	};

	entry.filters = slot->wanted.filters;
	if (slot->tracepoint.is_classic) {
		request.type = BPF_PROG_TYPE_TRACEPOINT;
		entry.begin_offsets[0] = kind->classic_offset;
		memcpy(entry.kernel.words, kind->classic_words, sizeof(entry.kernel.words));
		entry.result = 1;
	}
	if (kind->type == BPF_PROG_TYPE_KPROBE) {
		request.is_sleepable = engine->features.sleepable;
		request.attach_type = engine->features.uprobe_multi ? KERNEL_TRACE_UPROBE_MULTI : 0;
	}
	entry_generate(&functions, engine->compiled, &entry, slot->wanted.clauses, errors ? errors->wanted.clauses : NULL);

	int program = load(engine, request, error);

	table_free(&functions, free_code);
	if (program < 0)
		return program;
	slot->descriptor = program;
	return free_dead_threads(engine, error) < 0 ? -error->code : program;
}

int engine_program(struct engine *engine, const struct program_kind *kind, struct error *error)
{
	struct program_slot *slot = find_slot(engine, kind);

	return slot->descriptor ? slot->descriptor : load_slot(engine, slot, error);
}

int engine_attach_tracepoint(struct engine *engine, const struct program_kind *kind, struct error *error)
{
	struct program_slot *slot = find_slot(engine, kind);
	bool wants_classic = kind->classic_offset && engine->programs.wants_classic_tracepoints;

	slot->tracepoint = tracepoint_open(kind->tracepoint, wants_classic, engine->diagnostics);
	slot->tracepoint.has_no_classic = !kind->classic_offset;
	return tracepoint_attach(&slot->tracepoint, load_slot(engine, slot, error), error);
}

int engine_attach_by_btf(struct engine *engine, const struct program_kind *kind, struct error *error)
{
	struct program_slot *slot = find_slot(engine, kind);
	int program = load_slot(engine, slot, error);

	if (program < 0)
		return program;

	int link = kind->attach_type == BPF_TRACE_ITER ? bpf_link_create(program, 0, BPF_TRACE_ITER, NULL)
	                                               : bpf_raw_tracepoint_open(NULL, program);

	slot->tracepoint = (struct tracepoint){.name = kind->tracepoint, .has_no_classic = true, .program = program};
	return link < 0 ? error_from_errno(error, "cannot attach to the kernel's %s", kind->tracepoint) : link;
}

bool engine_wants_classic_tracepoints(const struct engine *engine)
{
	return engine->programs.wants_classic_tracepoints;
}

bool engine_covers_all_processes(const struct engine *engine)
{
	return engine->maps.constants[ABI_ALL_PROCESSES];
}

int engine_run(struct engine *engine, const struct program_kind *kind, const uint64_t context[2], struct error *error)
{
	int program = engine_program(engine, kind, error);

	return program < 0 ? program : run_program(program, context, error);
}

int engine_load_task_iterator(struct engine *engine, const char *function, struct error *error)
{
	int iterator = libbpf_find_vmlinux_btf_id("task", BPF_TRACE_ITER);
	const struct linker_request request = {
		.name = "sdt_tasks",
		.entry = function,
		.type = BPF_PROG_TYPE_TRACING,
		.attach_type = BPF_TRACE_ITER,
		.attach_btf_id = (uint32_t)iterator,
	};

	return iterator < 0 ? error_set(error, ENOTSUP, "this kernel has no BPF iterator over tasks")
	                    : load(engine, request, error);
}

int engine_fire(struct engine *engine, uint64_t cookie, bool is_end, struct error *error)
{
	if (!is_end && (engine->is_stopped || engine_exited(engine, NULL)))
		return 0;
	return engine_run(engine, &program_direct, (uint64_t[2]){cookie, is_end}, error);
}

void programs_report_skips(struct programs *programs, const struct diagnostics *diagnostics)
{
	vector_each (slot, &programs->slots)
		tracepoint_report_skips(&slot->tracepoint, diagnostics);
}
