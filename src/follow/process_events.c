/* Loads the programs that follow processes, and reads their reports. */
#include "follow/process_events.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <signal.h>
#include <unistd.h>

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

struct watch {
	struct watch_bpf *bpf;
	struct bpf_program *hook; /* NULL without commands */
	bool is_multi;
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
	struct watch *watch = context;

	if (size >= sizeof(struct abi_change))
		vector_push(&watch->changes, *(struct abi_change *)data);
	return 0;
}

static struct watch *open_watch(bool follows_children, const struct diagnostics *diagnostics, struct error *error)
{
	prog_register_sections();

	struct watch_bpf *bpf = watch_bpf__open();

	if (!bpf) {
		error_from_errno(error, "cannot open the programs that follow processes");
		return NULL;
	}
	bpf->bss->follows_children = follows_children;
	bpf_program__set_autoload(bpf->progs.sdt_load_stop, false);
	bpf_program__set_autoload(bpf->progs.sdt_load_wait, false);
	struct watch *watch = memory_new(1, sizeof(*watch));
	watch->bpf = bpf;
	watch->diagnostics = diagnostics;
	return watch;
}

static int attach(struct watch *watch, struct tracepoint *tracepoint, const struct bpf_program *program,
                  struct error *error)
{
	int link = tracepoint_attach(tracepoint, bpf_program__fd(program), error);

	if (link >= 0)
		vector_push(&watch->links.descriptors, link);
	return link < 0 ? link : 0;
}

static int load(struct watch *watch, struct error *error)
{
	LIBBPF_OPTS(bpf_test_run_opts, run);
	struct watch_bpf *bpf = watch->bpf;

	if (watch_bpf__load(bpf) < 0 || bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.sdt_introduce), &run) < 0)
		return error_from_errno(error, "cannot load the programs that follow processes");
	watch->ring = ring_buffer__new(bpf_map__fd(bpf->maps.changes), collect_change, watch, NULL);
	if (!watch->ring)
		return error_from_errno(error, "cannot map the ring of process changes");

	struct tracepoint exits = tracepoint_open("sched/sched_process_exit", false, watch->diagnostics);
	struct tracepoint forks = tracepoint_open("sched/sched_wakeup_new", false, watch->diagnostics);

	if (attach(watch, &exits, bpf->progs.sdt_exit, error) < 0 || attach(watch, &forks, bpf->progs.sdt_fork, error) < 0)
		return -error->code;
	if (!bpf_program__autoload(bpf->progs.sdt_exec))
		return 0;
	watch->execs = tracepoint_open("sched/sched_process_exec",
	                               bpf->bss->may_preempt_tracepoints && watch->may_use_tracefs, watch->diagnostics);
	return attach(watch, &watch->execs, watch->execs.is_classic ? bpf->progs.sdt_exec : bpf->progs.sdt_exec_raw, error);
}

struct watch *watch_new(const struct features *features, bool has_commands, bool follows_children,
                        const struct diagnostics *diagnostics, struct error *error)
{
	struct watch *watch = open_watch(follows_children, diagnostics, error);

	if (!watch)
		return NULL;
	watch->may_use_tracefs = features->tracefs;
	if (has_commands) {
		watch->hook = features->sleepable ? watch->bpf->progs.sdt_load_wait : watch->bpf->progs.sdt_load_stop;
		watch->is_multi = features->uprobe_multi;
		watch->bpf->bss->uses_perf_events = !watch->is_multi;
		bpf_program__set_autoload(watch->hook, true);
		bpf_program__set_flags(watch->hook, features->sleepable ? BPF_F_SLEEPABLE : 0);
		if (watch->is_multi)
			bpf_program__set_expected_attach_type(watch->hook, (enum bpf_attach_type)KERNEL_TRACE_UPROBE_MULTI);
	}
	if (load(watch, error) == 0)
		return watch;
	watch_free(watch);
	return NULL;
}

struct watch *watch_new_family(int scope_map, const struct diagnostics *diagnostics, struct error *error)
{
	struct watch *watch = open_watch(true, diagnostics, error);

	if (!watch)
		return NULL;
	bpf_program__set_autoload(watch->bpf->progs.sdt_exec, false);
	bpf_program__set_autoload(watch->bpf->progs.sdt_exec_raw, false);
	if (bpf_map__reuse_fd(watch->bpf->maps.roles, scope_map) < 0)
		error_from_errno(error, "cannot share the set of traced processes");
	else if (load(watch, error) == 0)
		return watch;
	watch_free(watch);
	return NULL;
}

void watch_detach(struct watch *watch, struct links *links)
{
	if (!watch)
		return;
	watch_stop_holding(watch);
	links_move(links, &watch->links);
}

void watch_free(struct watch *watch)
{
	if (!watch)
		return;
	watch_stop_holding(watch);
	links_close(&watch->links);
	ring_buffer__free(watch->ring);
	watch_bpf__destroy(watch->bpf);
	vector_free(&watch->changes);
	free(watch);
}

int watch_set_role(struct watch *watch, pid_t pid, enum abi_role role, struct error *error)
{
	uint32_t value = role;

	if (map_update(bpf_map__fd(watch->bpf->maps.roles), &pid, &value) < 0)
		return error_from_errno(error, "cannot follow pid %d", pid);
	return 0;
}

unsigned watch_role(const struct watch *watch, pid_t pid)
{
	uint32_t role;

	return map_lookup(bpf_map__fd(watch->bpf->maps.roles), &pid, &role) == 0 ? role : 0;
}

void watch_forget(struct watch *watch, pid_t pid)
{
	map_delete(bpf_map__fd(watch->bpf->maps.roles), &pid);
}

void watch_list(const struct watch *watch, struct pid_list *list)
{
	/* The walk starts over when its key is deleted, so it needs a bound. */
	size_t limit = 2 * (size_t)bpf_map__max_entries(watch->bpf->maps.roles);
	int map = bpf_map__fd(watch->bpf->maps.roles);
	pid_t pid;

	for (size_t i = 0; i < limit && bpf_map_get_next_key(map, i ? &pid : NULL, &pid) == 0; i++)
		vector_push(&list->pids, pid);
}

uint32_t watch_fork_count(const struct watch *watch)
{
	return watch->bpf->bss->fork_count;
}

int watch_add_hook(struct watch *watch, struct links *links, const struct object *object, pid_t pid, uint64_t offset,
                   int64_t state_distance, struct error *error)
{
	if (!watch->hook)
		return error_set(error, EINVAL, "only commands can be held");
	struct link_request request = {bpf_program__fd(watch->hook), watch->is_multi, object, pid, false};
	return links_add_uprobes(links, &request, &(struct uprobe){.offset = offset, .cookie = state_distance}, 1, error);
}

int watch_descriptor(const struct watch *watch)
{
	return bpf_map__fd(watch->bpf->maps.changes);
}

static uint32_t take_count(uint32_t *count)
{
	return __atomic_exchange_n(count, 0, __ATOMIC_RELAXED);
}

static void report_overdue(struct watch *watch)
{
	if (take_count(&watch->bpf->bss->is_overdue))
		diagnostics_gap(
			watch->diagnostics, (struct gap){.kind = "late_attach"},
			"a command loaded code and went on before that was attached to; its first firings may be missed");
}

void watch_report_gaps(struct watch *watch)
{
	if (!watch)
		return;

	uint32_t children = take_count(&watch->bpf->bss->lost_children),
			 changes = take_count(&watch->bpf->bss->lost_changes);

	if (children)
		diagnostics_gap(watch->diagnostics, (struct gap){.kind = "children"},
		                "%u child processes are not traced: too many are alive at once", children);
	if (changes)
		diagnostics_gap(watch->diagnostics, (struct gap){.kind = "late_attach"},
		                "%u reports of execs and library loads were lost, as sdttrace fell behind; firings in that "
		                "code may be missed",
		                changes);
	report_overdue(watch);
	tracepoint_report_skips(&watch->execs, watch->diagnostics);
}

bool watch_next(struct watch *watch, struct abi_change *change)
{
	if (watch->next_change == watch->changes.count) {
		watch->next_change = watch->changes.count = 0;
		ring_buffer__consume(watch->ring);
		report_overdue(watch);
	}
	if (watch->next_change == watch->changes.count)
		return false;
	*change = watch->changes.items[watch->next_change++];
	return true;
}

/* Only a child of ours is ever stopped, so its pid cannot have been reused. */
void watch_release(struct watch *watch, const struct abi_change *change)
{
	if (change->waiter)
		map_delete(bpf_map__fd(watch->bpf->maps.waiters), &change->waiter);
	if (change->flags & ABI_CHANGE_STOPPED)
		kill((pid_t)change->pid, SIGCONT);
}

void watch_stop_holding(struct watch *watch)
{
	struct abi_change change;

	if (!watch || !watch->ring)
		return;
	__atomic_store_n(&watch->bpf->bss->is_ending, 1, __ATOMIC_SEQ_CST);
	while (watch_next(watch, &change))
		watch_release(watch, &change);
}
