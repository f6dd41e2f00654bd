/* Loads the programs that follow processes, and reads their reports. */
#include "follow/process_events.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "abi/kernel.h"
#include "load/core_types.h"
#include "load/kernel.h"
#include "load/map_access.h"
#include "load/prog.h"
#include "load/tracepoint.h"

/* The analyzer assumes that a function from a system header frees nothing, and would see a leak in the skeleton. */
#ifdef __clang_analyzer__
void destroy_skeleton(struct bpf_object_skeleton *skeleton);
#define bpf_object__destroy_skeleton destroy_skeleton
#endif
#include "watch.skel.h"

enum {
	MOST_TARGETS = 8192
};

struct process_events {
	struct watch_bpf *bpf;
	struct bpf_program *hook; /* NULL if no process can be held */
	struct links links;
	struct ring_buffer *ring;
	VECTOR(struct abi_change) changes;
	size_t next_change;
	struct tracepoint execs;
	bool may_use_tracefs;
	const struct diagnostics *diagnostics;
};

static int collect_change(void *context, void *data, size_t size)
{
	struct process_events *events = context;

	if (size >= sizeof(struct abi_change))
		vector_push(&events->changes, *(struct abi_change *)data);
	return 0;
}

static int attach(struct process_events *events, struct tracepoint *tracepoint, const struct bpf_program *program,
                  struct error *error)
{
	int link = tracepoint_attach(tracepoint, bpf_program__fd(program), error);

	if (link >= 0)
		vector_push(&events->links.descriptors, link);
	return link < 0 ? link : 0;
}

static int load(struct process_events *events, const struct core_types *types, struct error *error)
{
	LIBBPF_OPTS(bpf_test_run_opts, run);
	struct watch_bpf *bpf = events->bpf;

	if (core_types_fill(types, bpf->obj) < 0 || watch_bpf__load(bpf) < 0 ||
	    bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.sdt_introduce), &run) < 0)
		return error_from_errno(error, "cannot load the programs that follow processes");
	events->ring = ring_buffer__new(bpf_map__fd(bpf->maps.changes), collect_change, events, NULL);
	if (!events->ring)
		return error_from_errno(error, "cannot map the ring of process changes");

	struct tracepoint exits = tracepoint_open("sched/sched_process_exit", false, events->diagnostics);
	struct tracepoint forks = tracepoint_open("sched/sched_wakeup_new", false, events->diagnostics);

	if (attach(events, &exits, bpf->progs.sdt_exit, error) < 0 ||
	    attach(events, &forks, bpf->progs.sdt_fork, error) < 0)
		return -error->code;
	events->execs = tracepoint_open("sched/sched_process_exec",
	                                bpf->bss->may_preempt_tracepoints && events->may_use_tracefs, events->diagnostics);
	return attach(events, &events->execs, events->execs.is_classic ? bpf->progs.sdt_exec : bpf->progs.sdt_exec_raw,
	              error);
}

struct process_events *process_events_new(const struct features *features, bool has_commands, bool follows_children,
                                          const struct diagnostics *diagnostics, struct error *error)
{
	prog_register_sections();

	struct core_types types;
	LIBBPF_OPTS(bpf_object_open_opts, opening, .btf_custom_path = core_types_open(&types));
	struct watch_bpf *bpf = watch_bpf__open_opts(&opening);

	if (!bpf) {
		error_from_errno(error, "cannot open the programs that follow processes");
		core_types_close(&types);
		return NULL;
	}

	struct process_events *events = memory_new(1, sizeof(*events));

	*events = (struct process_events){.bpf = bpf, .may_use_tracefs = features->tracefs, .diagnostics = diagnostics};
	bpf->bss->follows_children = follows_children;
	/* Each entry has a bucket from the start, and without descendants there are only the targets. */
	if (!follows_children)
		bpf_map__set_max_entries(bpf->maps.roles, MOST_TARGETS);
	bpf->bss->uses_perf_events = !features->uprobe_multi;
	bpf_program__set_autoload(bpf->progs.sdt_load_stop, false);
	bpf_program__set_autoload(bpf->progs.sdt_load_wait, false);
	if (features->uprobe_multi)
		bpf_program__set_expected_attach_type(bpf->progs.sdt_check_traps,
		                                      (enum bpf_attach_type)KERNEL_TRACE_UPROBE_MULTI);
	if (has_commands || (features->sleepable && features->uprobe_multi)) {
		events->hook = features->sleepable ? bpf->progs.sdt_load_wait : bpf->progs.sdt_load_stop;
		bpf_program__set_autoload(events->hook, true);
		bpf_program__set_flags(events->hook, features->sleepable ? BPF_F_SLEEPABLE : 0);
		if (features->uprobe_multi)
			bpf_program__set_expected_attach_type(events->hook, (enum bpf_attach_type)KERNEL_TRACE_UPROBE_MULTI);
	}

	int result = load(events, &types, error);

	core_types_close(&types);
	if (result == 0)
		return events;
	process_events_free(events);
	return NULL;
}

void process_events_detach(struct process_events *events, struct links *links)
{
	process_events_stop_holding(events);
	links_move(links, &events->links);
}

void process_events_free(struct process_events *events)
{
	if (!events)
		return;
	process_events_stop_holding(events);
	links_close(&events->links);
	ring_buffer__free(events->ring);
	watch_bpf__destroy(events->bpf);
	vector_free(&events->changes);
	free(events);
}

int process_events_roles(const struct process_events *events)
{
	return bpf_map__fd(events->bpf->maps.roles);
}

int process_events_waiters(const struct process_events *events)
{
	return bpf_map__fd(events->bpf->maps.waiters);
}

int process_events_set_role(struct process_events *events, pid_t pid, enum abi_role role, struct error *error)
{
	uint32_t value = role;

	if (map_update(process_events_roles(events), &pid, &value) < 0)
		return error_from_errno(error, "cannot follow pid %d", pid);
	return 0;
}

unsigned process_events_role(const struct process_events *events, pid_t pid)
{
	uint32_t role;

	return map_lookup(process_events_roles(events), &pid, &role) == 0 ? role : 0;
}

void process_events_forget(struct process_events *events, pid_t pid)
{
	map_delete(process_events_roles(events), &pid);
}

void process_events_list(const struct process_events *events, struct pid_list *list)
{
	/* The walk starts over when its key is deleted, so it needs a bound. */
	size_t limit = 2 * (size_t)bpf_map__max_entries(events->bpf->maps.roles);
	int map = process_events_roles(events);
	pid_t pid;

	for (size_t i = 0; i < limit && bpf_map_get_next_key(map, i ? &pid : NULL, &pid) == 0; i++)
		if (!((uint32_t)pid & ABI_EXITED_FLAG))
			vector_push(&list->pids, pid);
}

uint32_t process_events_fork_count(const struct process_events *events)
{
	return events->bpf->bss->fork_count;
}

bool process_events_has_namesakes(const struct process_events *events)
{
	return events->bpf->bss->namesake_count > 0;
}

int process_events_hold_program(const struct process_events *events)
{
	return events->hook ? bpf_program__fd(events->hook) : -1;
}

void process_events_set_dropping(struct process_events *events, bool is_dropping)
{
	__atomic_store_n(&events->bpf->bss->is_dropping_overwritten, is_dropping, __ATOMIC_SEQ_CST);
}

int process_events_trap_program(const struct process_events *events)
{
	return bpf_program__fd(events->bpf->progs.sdt_check_traps);
}

int process_events_traps(const struct process_events *events)
{
	return bpf_map__fd(events->bpf->maps.traps);
}

int process_events_descriptor(const struct process_events *events)
{
	return bpf_map__fd(events->bpf->maps.changes);
}

static uint32_t take_count(uint32_t *count)
{
	return __atomic_exchange_n(count, 0, __ATOMIC_RELAXED);
}

pid_t process_events_take_trapped(struct process_events *events)
{
	return (pid_t)take_count(&events->bpf->bss->trapped_pid);
}

static void report_overdue(struct process_events *events)
{
	if (take_count(&events->bpf->bss->is_overdue))
		diagnostics_gap(
			events->diagnostics, (struct gap){.kind = "late_attach"},
			"a command loaded code and went on before that was attached to; its first firings may be missed");
}

void process_events_report_gaps(struct process_events *events)
{
	uint32_t children = take_count(&events->bpf->bss->lost_children),
			 changes = take_count(&events->bpf->bss->lost_changes);

	if (children)
		diagnostics_gap(events->diagnostics, (struct gap){.kind = "children"},
		                "%u child processes are not traced: too many are alive at once", children);
	if (changes)
		diagnostics_gap(events->diagnostics, (struct gap){.kind = "late_attach"},
		                "%u reports of execs and library loads were lost, as sdttrace fell behind; firings in that "
		                "code may be missed",
		                changes);
	report_overdue(events);
	tracepoint_report_skips(&events->execs, events->diagnostics);
}

bool process_events_next(struct process_events *events, struct abi_change *change)
{
	if (events->next_change == events->changes.count) {
		events->next_change = events->changes.count = 0;
		ring_buffer__consume(events->ring);
		report_overdue(events);
	}
	if (events->next_change == events->changes.count)
		return false;
	*change = events->changes.items[events->next_change++];
	return true;
}

/* Only a child of ours is ever stopped, so its pid cannot have been reused. */
void process_events_release(struct process_events *events, const struct abi_change *change)
{
	if (change->waiter)
		map_delete(bpf_map__fd(events->bpf->maps.waiters), &change->waiter);
	if (change->flags & ABI_CHANGE_STOPPED)
		kill((pid_t)change->pid, SIGCONT);
}

void process_events_stop_holding(struct process_events *events)
{
	struct abi_change change;

	if (!events->ring)
		return;
	__atomic_store_n(&events->bpf->bss->is_ending, 1, __ATOMIC_SEQ_CST);
	while (process_events_next(events, &change))
		process_events_release(events, &change);
}
