/* Makes events of the kernel's reports, of mmap records and of polls. */
#include <poll.h>
#include <unistd.h>

#include "follow/tracker_state.h"
#include "process/proc_status.h"

enum {
	MAX_CHANGES_AT_ONCE = 64
};

static int follow_targets(struct tracker *tracker, const struct features *features, struct error *error)
{
	const struct target_request *request = targets_request(tracker->targets);

	tracker->events =
		process_events_new(features, request->command_count > 0, request->children, tracker->diagnostics, error);
	if (!tracker->events)
		return -error->code;
	tracker->hooks = (struct loader_hooks){
		.program = process_events_hold_program(tracker->events),
		.is_multi = features->uprobe_multi,
		.hooks_all_pids = request->children,
		.diagnostics = tracker->diagnostics,
	};
	tracker->holds_descendants = features->sleepable;
	tracker->holds_running = features->sleepable && features->uprobe_multi;
	tracker->has_descendants = request->children;
	targets_each (target, tracker->targets)
		if (process_events_set_role(tracker->events, target->pid,
		                            target->command ? ABI_ROLE_STARTING : ABI_ROLE_OBSERVED, error) < 0)
			return -error->code;
	return 0;
}

struct tracker *tracker_new(const struct targets *targets, struct catalog *catalog, const struct features *features,
                            const struct diagnostics *diagnostics, struct error *error)
{
	struct tracker *tracker = memory_new(1, sizeof(*tracker));

	*tracker =
		(struct tracker){.targets = targets, .catalog = catalog, .diagnostics = diagnostics, .hooks.program = -1};
	tracker->uses_perf_events = features && !features->uprobe_multi;
	if (!features || !targets_first_pid(targets) || follow_targets(tracker, features, error) == 0)
		return tracker;
	tracker_free(tracker);
	return NULL;
}

void tracker_free(struct tracker *tracker)
{
	if (!tracker)
		return;
	tracker_stop_holding(tracker);
	for (size_t i = tracker->next_event; i < tracker->queue.count; i++)
		free(tracker->queue.items[i].path);
	loader_hooks_free(&tracker->hooks);
	process_events_free(tracker->events);
	mmap_events_free(tracker->mmaps);
	code_poll_free(&tracker->poll);
	table_free(&tracker->seen_files, NULL);
	table_free(&tracker->execs, NULL);
	table_free(&tracker->libc_hooks, NULL);
	vector_free(&tracker->starting);
	vector_free(&tracker->queue);
	free(tracker);
}

static int follow_descendant(struct tracker *tracker, pid_t pid, struct error *error)
{
	if (pid == getpid() || process_events_role(tracker->events, pid))
		return 0;
	if (process_events_set_role(tracker->events, pid, ABI_ROLE_OBSERVED, error) < 0)
		return -error->code;
	if (!process_is_alive(pid))
		process_events_forget(tracker->events, pid);
	return 0;
}

/* The kernel adds the children of a process once it is followed. A second round finds those born in between. */
static int follow_descendants(struct tracker *tracker, struct error *error)
{
	int result = 0;

	for (int round = 0; round < 2; round++) {
		struct pid_list family = {0};

		targets_each (target, tracker->targets)
			vector_push(&family.pids, target->pid);
		process_add_descendants(&family);
		vector_each (pid, &family.pids)
			if (result == 0)
				result = follow_descendant(tracker, *pid, error);
		vector_free(&family.pids);
	}
	return result;
}

int tracker_start(struct tracker *tracker, enum target_scope scope, enum tracker_search search, struct error *error)
{
	bool finds_files = search == TRACKER_FINDS_IN_SCOPE;
	/* Polls would miss a library that a running process loads and unloads between two of them. */
	bool has_running = search == TRACKER_FINDS_IN_TARGETS && targets_request(tracker->targets)->pid_count;
	struct error failure;

	tracker->scope = scope;
	tracker->finds_files = finds_files;
	tracker->mmaps = finds_files || has_running ? mmap_events_new(&failure) : NULL;
	if (has_running && !tracker->mmaps)
		diagnostics_debug(tracker->diagnostics, "new libraries are only polled for: %s", failure.text);
	if (finds_files && !tracker->mmaps)
		diagnostics_gap(tracker->diagnostics, (struct gap){.kind = "late_attach"},
		                "new files are only looked for once a second: %s", failure.text);
	return tracker->has_descendants && targets_request(tracker->targets)->pid_count ? follow_descendants(tracker, error)
	                                                                                : 0;
}

static void enqueue(struct tracker *tracker, enum process_event_kind kind, pid_t pid)
{
	vector_push(&tracker->queue, (struct process_event){.kind = kind, .pid = pid});
}

/* Once the targets have ended, finds out whether their descendants have too. */
static void check_descendants(struct tracker *tracker)
{
	struct pid_list descendants = {0};

	process_events_list(tracker->events, &descendants);
	tracker->has_descendants = descendants.pids.count > 0;
	vector_each (pid, &descendants.pids) {
		if (process_is_alive(*pid))
			break;
		process_events_forget(tracker->events, *pid);
	}
	vector_free(&descendants.pids);
}

static void read_changes(struct tracker *tracker)
{
	struct abi_change change;

	for (int count = 0; count < MAX_CHANGES_AT_ONCE && process_events_next(tracker->events, &change); count++) {
		if (change.flags & ABI_CHANGE_LOST_LEADER) {
			enqueue(tracker, PROCESS_LOST_LEADER, (pid_t)change.pid);
			continue;
		}

		struct process_event event = {
			.kind = PROCESS_MAPPED_CODE,
			.pid = (pid_t)change.pid,
			.is_held = change.waiter || (change.flags & ABI_CHANGE_STOPPED),
			.has_new_leader = change.flags & ABI_CHANGE_NEW_LEADER,
			.change = change,
		};

		if (event.has_new_leader)
			tracker_renew_libc_hooks(tracker, event.pid);
		vector_push(&tracker->queue, event);
		if (tracker->finds_files)
			table_put(&tracker->execs, &event.pid, sizeof(event.pid));
	}
}

void tracker_read(struct tracker *tracker)
{
	bool is_any_alive = false;

	if (!tracker->events)
		return;
	read_changes(tracker);
	targets_each (target, tracker->targets) {
		if (target->pidfd < 0)
			continue;
		if (poll(&(struct pollfd){target->pidfd, POLLIN, 0}, 1, 0) <= 0) {
			is_any_alive = true;
			continue;
		}
		read_changes(tracker); /* its last ones may have come just now */
		tracker_read_last_files(tracker);
		enqueue(tracker, PROCESS_ENDED, target->pid);
	}
	if (tracker->has_descendants && !is_any_alive)
		check_descendants(tracker);
}

struct seen_file {
	struct mapped_file file;
	int64_t pid;
};

/* One reading of the mmap records. */
struct mmap_batch {
	struct tracker *tracker;
	bool wants_every_process;
	struct pid_list cgroup_members; /* read on first use */
	struct table queued;            /* pids */
};

static bool is_in_scope(struct mmap_batch *batch, pid_t pid)
{
	const struct tracker *tracker = batch->tracker;

	if (tracker->scope == TARGET_MACHINE)
		return true;
	if (tracker->scope != TARGET_CGROUP)
		return table_find(&tracker->execs, &pid, sizeof(pid)) || process_events_role(tracker->events, pid);
	if (!batch->cgroup_members.pids.count)
		cgroup_list(targets_cgroup(tracker->targets), &batch->cgroup_members);
	return pid_list_has(&batch->cgroup_members, pid) || !process_is_alive(pid); /* it may have been a member */
}

static void queue_mapping(void *context, const struct mmap_event *mapped)
{
	struct mmap_batch *batch = context;
	struct tracker *tracker = batch->tracker;
	const struct target *target = targets_find(tracker->targets, mapped->pid);
	bool is_running_target = target && !target->command;
	/* Such a target has uprobes of its own, so a file that another process has brought is still new to it. */
	struct seen_file seen = {mapped->file, is_running_target ? mapped->pid : 0};
	bool is_new_file = mapped->path && !table_find(&tracker->seen_files, &seen, sizeof(seen));

	if ((!is_new_file && !batch->wants_every_process) ||
	    (!is_running_target && (!tracker->finds_files || !is_in_scope(batch, mapped->pid))))
		return;
	if (!table_find(&batch->queued, &mapped->pid, sizeof(mapped->pid)))
		enqueue(tracker, PROCESS_NEEDS_LOOK, mapped->pid);
	table_put(&batch->queued, &mapped->pid, sizeof(mapped->pid));
	if (!is_new_file)
		return;
	table_put(&tracker->seen_files, &seen, sizeof(seen));
	vector_push(&tracker->queue, (struct process_event){.kind = PROCESS_MAPPED_FILE,
	                                                    .pid = mapped->pid,
	                                                    .path = memory_string(mapped->path),
	                                                    .inode = mapped->file.inode});
}

/* Returns whether it is known that no mapping was missed. */
static bool read_mmaps(struct tracker *tracker, const struct tracker_interest *interest)
{
	struct mmap_batch batch = {.tracker = tracker, .wants_every_process = interest->wants_every_process};

	if (interest->is_sweep)
		table_free(&tracker->seen_files, NULL); /* inode numbers get reused */

	bool is_complete = tracker->mmaps ? mmap_events_read(tracker->mmaps, queue_mapping, &batch) : !interest->is_sweep;

	table_free(&tracker->execs, NULL);
	table_free(&batch.queued, NULL);
	vector_free(&batch.cgroup_members.pids);
	return is_complete;
}

void tracker_poll(struct tracker *tracker, const struct tracker_interest *interest)
{
	bool is_complete = (!tracker->finds_files && !tracker->mmaps) || read_mmaps(tracker, interest);
	bool may_have_missed = tracker->finds_files;

	vector_each (pid, &interest->polled->pids) {
		struct code_change change = code_poll_look(&tracker->poll, *pid, interest->is_sweep);
		enum process_event_kind kind = change.may_have_mapped ? PROCESS_MAPPED_CODE : PROCESS_NEEDS_LOOK;

		may_have_missed |= change.may_have_mapped;
		/* The kernel tells of a target's, but not of a process that only a probe description names. */
		if (change.has_lost_leader && tracker->uses_perf_events && !targets_find(tracker->targets, *pid))
			enqueue(tracker, PROCESS_LOST_LEADER, *pid);
		if (change.may_have_mapped || interest->is_sweep)
			vector_push(&tracker->queue, (struct process_event){.kind = kind, .pid = *pid, .is_polled = true});
	}
	if (!is_complete && tracker->mmaps && may_have_missed)
		diagnostics_gap(tracker->diagnostics,
		                (struct gap){.kind = "late_attach", .remedy = "start the program with -c"},
		                "reports of mapped files were lost, as sdttrace fell behind: code that was loaded only briefly "
		                "may be missed");
	/* A process can be moved into a cgroup with its files mapped. */
	if (!is_complete || (tracker->finds_files && interest->is_sweep && targets_cgroup(tracker->targets)))
		enqueue(tracker, PROCESSES_NEED_LOOK, 0);
}

void tracker_read_last_files(struct tracker *tracker)
{
	struct pid_list none = {0};

	if (tracker->mmaps)
		tracker_poll(tracker, &(struct tracker_interest){.polled = &none});
}

bool tracker_next(struct tracker *tracker, struct process_event *event)
{
	if (tracker->next_event == tracker->queue.count) {
		tracker->next_event = tracker->queue.count = 0;
		return false;
	}
	*event = tracker->queue.items[tracker->next_event++];
	if (event->is_polled)
		event->cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
	return true;
}

void tracker_release(struct tracker *tracker, struct process_event *event)
{
	/* Hooking comes after the session has attached, since a descendant runs on meanwhile, and may get past a new hook.
	 */
	if ((event->change.flags & ABI_CHANGE_EXEC) &&
	    process_events_role(tracker->events, event->pid) >= ABI_ROLE_DESCENDANT)
		tracker_hook_loader(tracker, event->pid, event->has_new_leader);
	if (event->is_held)
		process_events_release(tracker->events, &event->change);
	if (event->is_polled)
		code_poll_note_cost(&tracker->poll, event->pid, clock_read(CLOCK_THREAD_CPUTIME_ID) - event->cpu_time);
	/* With --children, a descendant may have the pid by now. */
	if (event->kind == PROCESS_ENDED && !targets_request(tracker->targets)->children)
		process_events_forget(tracker->events, event->pid);
	free(event->path);
}

void tracker_report_gaps(struct tracker *tracker)
{
	if (tracker->events)
		process_events_report_gaps(tracker->events);
}

void tracker_detach(struct tracker *tracker, struct links *uprobes, struct links *tracepoints)
{
	links_move(uprobes, &tracker->hooks.links);
	if (tracker->events)
		process_events_detach(tracker->events, tracepoints);
}

int tracker_descriptor(const struct tracker *tracker)
{
	return tracker->events ? process_events_descriptor(tracker->events) : -1;
}

int tracker_scope_map(const struct tracker *tracker)
{
	return tracker->events ? process_events_roles(tracker->events) : 0;
}

int tracker_held_map(const struct tracker *tracker)
{
	return tracker->events ? process_events_waiters(tracker->events) : 0;
}

void tracker_list_followed(const struct tracker *tracker, struct pid_list *list)
{
	if (tracker->events)
		process_events_list(tracker->events, list);
}

bool tracker_has_descendants(const struct tracker *tracker)
{
	return tracker->has_descendants;
}

uint32_t tracker_fork_count(const struct tracker *tracker)
{
	return tracker->events ? process_events_fork_count(tracker->events) : 0;
}

bool tracker_has_left_out_namesakes(const struct tracker *tracker)
{
	return tracker->events && process_events_has_namesakes(tracker->events);
}

void tracker_forget_file(struct tracker *tracker, const struct object *object)
{
	if (tracker->last_program == object)
		tracker->last_program = NULL;
	table_free(&tracker->seen_files, NULL); /* the next file may have the same inode */
}
