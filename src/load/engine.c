/* The engine's life: loading its programs, starting, stopping and counting. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <unistd.h>

#include "load/kernel.h"
#include "load/map_access.h"
#include "load/state.h"
#include "util/clock.h"

static int run_program(int program, const uint64_t context[2], struct error *error)
{
	LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = context, .ctx_size_in = 2 * sizeof(*context));

	return bpf_prog_test_run_opts(program, &options) ? error_from_errno(error, "cannot run a clause in the kernel") : 0;
}

/* Runs a program that tells the tracer's pid namespace, and the traits of vmlinux/traits.h. */
static int discover_kernel(struct engine *engine, const struct settings *settings, struct error *error)
{
	const struct link_request request = {
		.name = "sdt_discover", .entry = "kernel_discover", .type = BPF_PROG_TYPE_RAW_TRACEPOINT};
	const struct abi_control *control = engine->maps.control;
	int program = linker_load(engine->runtime, &engine->maps, &request, error);

	if (program < 0)
		return program;

	int result = run_program(program, (uint64_t[2]){0}, error);

	close(program);
	engine->maps.constants[ABI_NAMESPACE_LEVEL] = control->namespace_level;
	engine->wants_classic_tracepoints = control->may_preempt_tracepoints && settings->tracefs;
	if (!control->has_reliable_task_storage || !settings->task_storage) {
		diagnostics_debug(engine->diagnostics, "fallback: a hash in place of task storage");
		maps_keep_threads_in_hash(&engine->maps, settings);
	}
	return result;
}

/* Called after each load, since the map of threads is made by the first program that names it. */
static int free_dead_threads(struct engine *engine, struct error *error)
{
	const struct link_request request = {
		.name = "sdt_thread_free", .entry = "thread_free", .type = BPF_PROG_TYPE_RAW_TRACEPOINT};

	if (engine->thread_link || !engine->maps.constants[ABI_THREADS_IN_HASH] ||
	    !engine->maps.descriptors[ABI_MAP_THREADS])
		return 0;

	struct tracepoint tracepoint = tracepoint_open("sched/sched_process_free", false, engine->diagnostics);
	int program = linker_load(engine->runtime, &engine->maps, &request, error);

	engine->thread_link = tracepoint_attach(&tracepoint, program, error);
	if (program >= 0)
		close(program);
	return engine->thread_link < 0 ? engine->thread_link : 0;
}

static int start_cpu_clock(struct engine *engine, struct error *error)
{
	int tracepoint = libbpf_find_vmlinux_btf_id("sched_switch", BPF_TRACE_RAW_TP);
	const struct link_request request = {
		.name = "sdt_vtimestamp",
		.entry = "clock_switch",
		.type = BPF_PROG_TYPE_TRACING,
		.attach_type = BPF_TRACE_RAW_TP,
		.attach_btf_id = (uint32_t)tracepoint,
	};

	if (tracepoint < 0)
		return error_set(error, ENOTSUP,
		                 "vtimestamp needs the tracepoint sched_switch, which this kernel lacks; use timestamp");

	int program = linker_load(engine->runtime, &engine->maps, &request, error);

	if (program < 0)
		return program;
	engine->clock_link = bpf_raw_tracepoint_open(NULL, program);
	if (engine->clock_link < 0)
		error_from_errno(error, "cannot follow context switches for vtimestamp");
	close(program);
	return engine->clock_link < 0 ? -error->code : 0;
}

struct engine *engine_new(const struct image *image, const struct settings *settings,
                          const struct engine_options *options, struct error *error)
{
	struct engine *engine = memory_new(1, sizeof(*engine));
	size_t clause_count = image->plan.program->clause_count;

	engine->image = image;
	engine->diagnostics = options->diagnostics;
	engine->features = options->features;
	engine->has_lock_sites = options->has_lock_sites;
	for (int firing = 0; firing < FIRING_COUNT; firing++) {
		if (options->clauses[firing])
			engine->clauses[firing] =
				memcpy(memory_new(clause_count, sizeof(bool)), options->clauses[firing], clause_count * sizeof(bool));
	}
	engine->runtime = runtime_open(error);
	if (!engine->runtime || maps_init(&engine->maps, image, settings, options, error) ||
	    maps_descriptor(&engine->maps, ABI_MAP_SCOPE, error) < 0 || ring_open(&engine->ring, &engine->maps, error) ||
	    drain_open(engine, error) || discover_kernel(engine, settings, error) ||
	    ((image->needs & NEED_CPU_TIME) && start_cpu_clock(engine, error))) {
		engine_free(engine);
		return NULL;
	}
	engine->sites.used = engine->maps.sites;
	engine_maintain(engine);
	return engine;
}

void engine_free(struct engine *engine)
{
	if (!engine)
		return;
	if (engine->clock_link > 0)
		close(engine->clock_link);
	if (engine->thread_link > 0)
		close(engine->thread_link);
	vector_free(&engine->tracepoints);
	for (int firing = 0; firing < FIRING_COUNT; firing++) {
		if (engine->programs[firing])
			close(engine->programs[firing]);
		free(engine->clauses[firing]);
	}
	table_free(&engine->sites.interned, free);
	vector_free(&engine->sites.free_sites);
	drain_close(engine);
	ring_close(&engine->ring);
	maps_free(&engine->maps);
	runtime_free(engine->runtime);
	free(engine);
}

static void free_code(void *code)
{
	code_free(code);
	free(code);
}

static int load_program(struct engine *engine, enum firing firing, bool is_classic, struct error *error)
{
	static const struct link_request kinds[FIRING_COUNT] = {
		[FIRING_UPROBE] = {.name = "sdt_probe", .type = BPF_PROG_TYPE_KPROBE, .is_hot = true},
		[FIRING_SYSCALL_ENTRY] = {.name = "sdt_sys_enter", .type = BPF_PROG_TYPE_RAW_TRACEPOINT, .is_hot = true},
		[FIRING_SYSCALL_RETURN] = {.name = "sdt_sys_exit", .type = BPF_PROG_TYPE_RAW_TRACEPOINT, .is_hot = true},
		[FIRING_PROFILE] = {.name = "sdt_profile", .type = BPF_PROG_TYPE_PERF_EVENT},
		[FIRING_DIRECT] = {.name = "sdt_direct", .type = BPF_PROG_TYPE_RAW_TRACEPOINT},
	};
	struct link_request request = kinds[firing];
	struct table functions = {0};

	if (engine->programs[firing])
		return engine->programs[firing];
	entry_generate(&functions, engine->image, firing, engine->clauses[firing], engine->clauses[FIRING_ERROR],
	               engine->has_lock_sites, is_classic);
	if (is_classic)
		request.type = BPF_PROG_TYPE_TRACEPOINT;
	request.entry = ENTRY_FUNCTION;
	request.generated = &functions;
	if (firing == FIRING_UPROBE) {
		request.is_sleepable = engine->features.sleepable;
		request.attach_type = engine->features.uprobe_multi ? KERNEL_TRACE_UPROBE_MULTI : 0;
	}

	int program = linker_load(engine->runtime, &engine->maps, &request, error);

	table_free(&functions, free_code);
	if (program < 0)
		return program;
	engine->programs[firing] = program;
	return free_dead_threads(engine, error) < 0 ? -error->code : program;
}

int engine_program(struct engine *engine, enum firing firing, struct error *error)
{
	return load_program(engine, firing, false, error);
}

int engine_attach_tracepoint(struct engine *engine, enum firing firing, const char *name, struct error *error)
{
	struct tracepoint tracepoint = tracepoint_open(name, engine->wants_classic_tracepoints, engine->diagnostics);
	int link = tracepoint_attach(&tracepoint, load_program(engine, firing, tracepoint.is_classic, error), error);

	vector_push(&engine->tracepoints, tracepoint);
	return link;
}

static void report_gaps(struct engine *engine, const struct diagnostics *diagnostics)
{
	vector_each (tracepoint, &engine->tracepoints)
		tracepoint_report_skips(tracepoint, diagnostics);
	if (engine->maps.control->has_unnamed_syscalls)
		diagnostics_gap(diagnostics, (struct gap){.kind = "unsupported"},
		                "the system calls of 32-bit ARM processes are not traced");
}

int engine_scope_map(const struct engine *engine)
{
	return engine->maps.descriptors[ABI_MAP_SCOPE];
}

int engine_scope_add(struct engine *engine, pid_t pid, struct error *error)
{
	uint32_t present = 1;

	if (map_update(engine_scope_map(engine), &pid, &present))
		return error_from_errno(error, "cannot add pid %d to the traced processes", pid);
	return 0;
}

int engine_fire(struct engine *engine, uint64_t cookie, bool is_end, struct error *error)
{
	if (!is_end && (engine->is_stopped || engine_exited(engine, NULL)))
		return 0;

	int program = engine_program(engine, FIRING_DIRECT, error);

	return program < 0 ? program : run_program(program, (uint64_t[2]){cookie, is_end}, error);
}

void engine_start(struct engine *engine)
{
	report_gaps(engine, NULL); /* what was skipped until now did not count */
	engine->next_check = clock_timestamp() + NANOSECONDS_PER_SECOND;
	if (!engine_exited(engine, NULL))
		__atomic_store_n(&engine->maps.control->is_running, true, __ATOMIC_SEQ_CST);
}

void engine_wait_for_firings(const struct engine *engine, bool may_sleep)
{
	const int spins = 1000;
	const useconds_t pause = 50;
	uint64_t patience = clock_now() + (may_sleep ? 0 : NANOSECONDS_PER_SECOND);

	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	for (uint64_t i = 0; i < engine->maps.constants[ABI_FRAME_COUNT]; i++) {
		const struct abi_frame *frame = maps_frame(&engine->maps, i);
		uint64_t turn = __atomic_load_n(&frame->turn, __ATOMIC_ACQUIRE);

		for (int tries = 0; __atomic_load_n(&frame->is_busy, __ATOMIC_ACQUIRE); tries += tries < spins) {
			/* The turn goes up just after a claim, so only a second change proves that a firing has ended. */
			if (__atomic_load_n(&frame->turn, __ATOMIC_ACQUIRE) - turn >= 2)
				break;
			if (__atomic_load_n(&frame->is_sleeping, __ATOMIC_ACQUIRE) && clock_now() >= patience)
				break;
			if (tries == spins)
				usleep(pause);
		}
	}
}

void engine_stop(struct engine *engine)
{
	engine->is_stopped = true;
	__atomic_store_n(&engine->maps.control->is_running, false, __ATOMIC_SEQ_CST);
	if (engine->next_check)
		report_gaps(engine, engine->diagnostics);
	engine_wait_for_firings(engine, false);
}

bool engine_exited(const struct engine *engine, int *status)
{
	if (!__atomic_load_n(&engine->maps.control->has_exited, __ATOMIC_ACQUIRE))
		return false;
	if (status)
		*status = (int)engine->maps.control->exit_status;
	return true;
}

void engine_counters(const struct engine *engine, uint64_t counters[ABI_COUNTER_COUNT])
{
	for (int i = 0; i < ABI_COUNTER_COUNT; i++)
		counters[i] = __atomic_load_n(&engine->maps.control->counters[i], __ATOMIC_RELAXED);
}

uint64_t engine_firings(const struct engine *engine)
{
	uint64_t total = 0;

	for (uint64_t i = 0; i < engine->maps.constants[ABI_FRAME_COUNT]; i++)
		total += __atomic_load_n(&maps_frame(&engine->maps, i)->turn, __ATOMIC_RELAXED);
	return total;
}

void engine_maintain(struct engine *engine)
{
	/* Small differences come from being interrupted between the two readings, and would make time jump about. */
	const int64_t real_change = 1000000;
	uint64_t now = clock_timestamp(), offset = clock_read(CLOCK_REALTIME) - now;
	struct abi_control *control = engine->maps.control;

	if (llabs((int64_t)(offset - control->wall_clock_offset)) > real_change &&
	    (!control->wall_clock_offset || clock_timestamp() - now < real_change / 10))
		control->wall_clock_offset = offset;
	if (engine->next_check && now >= engine->next_check) {
		engine->next_check = now + NANOSECONDS_PER_SECOND;
		report_gaps(engine, engine->diagnostics);
	}
	sweep_if_due(engine, now);
}

void *engine_unwind_memory(const struct engine *engine, size_t *size, bool *needs_tables)
{
	*size = engine->maps.unwind_size;
	*needs_tables = engine->image->needs & NEED_UNWINDING;
	return *size ? engine->maps.memory + engine->maps.constants[ABI_UNWIND] : NULL;
}
