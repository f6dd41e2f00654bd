/* The provider `snapshot`: `thread` fires once for each thread of the targets, where it is, and then `done`. */
#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

#include "abi/snapshot.h"
#include "process/mirror.h"
#include "provider/provider.h"
#include "util/clock.h"

/* A thread that is on a CPU is tried again so often, for so long. */
#define RETRY_NS (5 * NANOSECONDS_PER_MILLISECOND)
#define PATIENCE_NS (200 * NANOSECONDS_PER_MILLISECOND)

enum {
	THREAD,
	DONE,
	PROBE_COUNT
};

static const struct program_kind program_snapshot = {
	.name = "sdt_snapshot",
	.type = BPF_PROG_TYPE_RAW_TRACEPOINT,
	.entry = {"firing_begin_snapshot", {0, 8}, .begin_count = 2, .asks_vm = true},
	.has_subject = true,
	.is_snapshot = true,
	.runs_in_targets = true,
};

struct thread {
	pid_t pid, tid;
};

struct snapshot_state {
	uint64_t cookies[PROBE_COUNT]; /* 0 unless enabled */
	int iterator;
	struct mirror mirror;
	VECTOR(struct thread) pending;
	uint64_t deadline; /* 0 before the first round is over */
	bool is_done;
};

static void list_none(builtin_probe_callback *callback, void *context)
{
	(void)callback;
	(void)context;
}

/* The names are common ones, so only a description that spells out the provider matches them. */
static void make_up_probes(const struct probe_query *query, builtin_probe_callback *callback, void *context)
{
	static const struct builtin_probe probes[PROBE_COUNT] = {
		{"", "thread", &program_snapshot, .refuses_args = true, .detail = THREAD},
		{"", "done", &program_direct, .refuses_args = true, .detail = DONE},
	};

	for (size_t i = 0; i < PROBE_COUNT && !strcmp(match_query_provider(query), "snapshot"); i++)
		callback(context, &probes[i]);
}

static int attach(const struct provider_run *run, const struct builtin_probe *probe, uint64_t cookie,
                  struct error *error)
{
	struct snapshot_state *state = run->state;

	state->cookies[probe->detail] = cookie;
	if (engine_program(run->engine, probe->program, error) < 0)
		return -error->code;
	if (probe->detail == DONE)
		return 0;
	if (!run->processes->pids.count)
		return error_set(error, EINVAL, "a snapshot of threads needs a process: add -p PID");
	vector_each (pid, &run->processes->pids) {
		struct pid_list threads = {0};

		process_list_threads(*pid, &threads);
		vector_each (tid, &threads.pids)
			vector_push(&state->pending, (struct thread){*pid, *tid});
		vector_free(&threads.pids);
	}
	state->iterator = engine_load_task_iterator(run->engine, "snapshot_thread", error);
	return state->iterator < 0 ? state->iterator : mirror_init(&state->mirror, error);
}

static int read_thread(const struct snapshot_state *state, pid_t tid, struct abi_stopped_thread *thread,
                       struct error *error)
{
	union bpf_iter_link_info task = {.task.tid = (uint32_t)tid};
	LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = &task, .iter_info_len = sizeof(task));
	int link = bpf_link_create(state->iterator, 0, BPF_TRACE_ITER, &options);
	int file = link < 0 ? -1 : bpf_iter_create(link);
	char nothing;

	*thread = (struct abi_stopped_thread){0};

	int result = file < 0 || read(file, &nothing, 1) < 0 ? error_from_errno(error, "cannot look at thread %d", tid) : 0;

	if (file >= 0)
		close(file);
	if (link >= 0)
		close(link);
	return result;
}

static int run_thread(const struct provider_run *run, const struct thread *thread, struct error *error)
{
	const struct snapshot_state *state = run->state;
	uint64_t context[2] = {state->cookies[THREAD], (uint64_t)thread->pid << 32 | (uint32_t)thread->tid};

	return engine_run(run->engine, &program_snapshot, context, error);
}

static int fetch_pages(const struct provider_run *run, const struct thread *thread, struct error *error)
{
	struct snapshot_state *state = run->state;
	struct abi_snapshot *snapshot = engine_snapshot(run->engine, true);

	for (bool has_new = true; has_new;) {
		memset(snapshot->missed, 0, sizeof(snapshot->missed));
		if (run_thread(run, thread, error) < 0)
			return -error->code;
		has_new = false;
		for (size_t i = 0; i < ABI_SNAPSHOT_MISSES; i++)
			has_new |= snapshot->missed[i] && mirror_fetch(&state->mirror, snapshot->missed[i]);
	}
	return 0;
}

/* Returns 1 if the thread has fired or has gone, and 0 if it has run meanwhile. At the last try it then fires with no
 * registers, so that its stack is cut. */
static int try_thread(const struct provider_run *run, const struct thread *thread, bool is_last, struct error *error)
{
	struct snapshot_state *state = run->state;
	struct abi_snapshot *snapshot = engine_snapshot(run->engine, false);
	struct abi_stopped_thread *now = &snapshot->thread;

	snapshot->window = (uintptr_t)state->mirror.window;
	snapshot->mask = state->mirror.mask;
	if (mirror_reset(&state->mirror, thread->tid, error) < 0)
		return error->code == ESRCH ? 1 : -error->code;
	if (read_thread(state, thread->tid, now, error) < 0)
		return -error->code;

	struct abi_stopped_thread before = *now;

	if (now->task && !now->is_on_cpu &&
	    (fetch_pages(run, thread, error) < 0 || read_thread(state, thread->tid, now, error) < 0))
		return -error->code;
	if (!now->task)
		return 1;
	if (now->is_on_cpu || now->switches != before.switches) {
		if (!is_last)
			return 0;
		*now = (struct abi_stopped_thread){.task = now->task};
		snapshot->window = snapshot->mask = 0;
	}
	engine_snapshot(run->engine, false);
	return run_thread(run, thread, error) < 0 ? -error->code : 1;
}

static int poll_threads(const struct provider_run *run, uint64_t now, uint64_t *next, struct error *error)
{
	struct snapshot_state *state = run->state;
	size_t kept = 0;

	if (state->is_done || engine_exited(run->engine, NULL))
		return 0;
	vector_each (thread, &state->pending) {
		int result = try_thread(run, thread, state->deadline && now >= state->deadline, error);

		if (result < 0)
			return result;
		if (!result)
			state->pending.items[kept++] = *thread;
	}
	state->pending.count = kept;
	now = clock_now();
	if (!state->deadline)
		state->deadline = now + PATIENCE_NS;
	if (kept && now + RETRY_NS < *next)
		*next = now + RETRY_NS;
	state->is_done = !kept;
	return !kept && state->cookies[DONE] ? engine_fire(run->engine, state->cookies[DONE], false, error) : 0;
}

static void detach(const struct provider_run *run)
{
	struct snapshot_state *state = run->state;

	if (state->iterator > 0)
		close(state->iterator);
	mirror_free(&state->mirror);
	vector_free(&state->pending);
}

const struct provider_descriptor provider_snapshot = {
	.probes = {.name = "snapshot", .list_probes = list_none, .make_up_probe = make_up_probes},
	.state_size = sizeof(struct snapshot_state),
	.attach = attach,
	.poll = poll_threads,
	.detach = detach,
};
