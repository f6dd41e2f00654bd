/* Turns reports, news and polls into examinations of processes. */
#include "follow/tracker.h"

#include <errno.h>
#include <unistd.h>

#include "attach/upkeep.h"
#include "load/map_access.h"
#include "process/proc_status.h"
#include "util/clock.h"
#include "util/file.h"

#define SWEEP_NS (1000 * NANOSECONDS_PER_MILLISECOND)

enum {
	MINOR_FAULTS_FIELD = 10, /* of /proc/PID/stat */
	SIZE_FIELD = 23,
	REST_FACTOR = 50, /* times as long as a look took */
};

/* What changes when a process maps code. Reading it takes none of the process's locks, as reading its maps would. */
struct code_signs {
	struct lineage_memory memory;
	uint64_t faults, size;
	uint64_t next_look; /* the earliest that faults alone are a reason for */
	bool has_lost_leader;
};

static void collect_news(void *context, const struct feed_item *item)
{
	struct follower *follower = context;
	struct feed_item copy = *item;

	/* Late semaphores have to be raised in each process, however well its files are known. */
	if (!roster_has_late_semaphores(follower->roster) &&
	    (!item->path || table_find(&follower->seen, &item->file, sizeof(item->file))))
		return;
	copy.path = item->path ? memory_string(item->path) : NULL;
	vector_push(&follower->news, copy);
}

static void announce(const struct follower *follower, pid_t pid)
{
	if (follower->observer)
		follower->observer(follower->observer_context, pid);
}

static int enter_descendant(struct follower *follower, pid_t pid, struct error *error)
{
	struct watch *watches[] = {follower->roster->targets->watch, follower->family};

	for (size_t i = 0; i < ARRAY_SIZE(watches); i++) {
		if (!watches[i] || watch_role(watches[i], pid))
			continue;
		if (watch_set_role(watches[i], pid, ABI_ROLE_OBSERVED, error) < 0)
			return -error->code;
		if (!lineage_is_alive(pid))
			watch_forget(watches[i], pid);
	}
	announce(follower, pid);
	return 0;
}

/* The kernel adds the children of a process once it is entered. A second round finds those born in between. */
static int enter_descendants(struct follower *follower, struct error *error)
{
	int result = 0;

	for (int round = 0; round < 2 && follower->roster->targets->request.pid_count; round++) {
		struct pid_list family = {0};

		vector_each (target, &follower->roster->targets->processes)
			vector_push(&family.pids, target->pid);
		lineage_add_descendants(&family);
		vector_each (pid, &family.pids)
			if (result == 0 && *pid != getpid())
				result = enter_descendant(follower, *pid, error);
		vector_free(&family.pids);
	}
	return result;
}

int follower_start(struct follower *follower, struct roster *roster, struct engine *engine, struct error *error)
{
	const struct targets *targets = roster->targets;
	struct error failure;

	follower->roster = roster;
	if (targets->has_descendants && !roster->covers_machine) {
		follower->family = watch_new_family(engine_scope_map(engine), targets->request.diagnostics, error);
		if (!follower->family)
			return -error->code;
	}
	vector_each (target, &targets->processes) {
		if (engine_scope_add(engine, target->pid, error) < 0)
			return -error->code;
		announce(follower, target->pid);
	}
	if (roster->is_searching) {
		follower->feed = feed_new(collect_news, follower, &failure);
		if (!follower->feed)
			notice("new files are only looked for once a second: %s", failure.text);
	}
	return targets->has_descendants ? enter_descendants(follower, error) : 0;
}

bool follower_wants_code(const struct follower *follower)
{
	return follower->observer || demands_are_open(follower->roster->attacher.demands);
}

static int handle_change(struct follower *follower, const struct abi_change *change, struct error *error)
{
	struct roster *roster = follower->roster;
	pid_t pid = (pid_t)change->pid;
	bool is_held = change->waiter || (change->flags & ABI_CHANGE_STOPPED);
	int result = 0;

	announce(follower, pid);
	if (change->flags & ABI_CHANGE_NEW_LEADER)
		result = roster_rebind(roster, pid, false, error);
	if (result == 0 && (roster->is_searching || roster_is_named(roster, pid)))
		result = roster_examine(roster, pid, is_held, error);
	/* Only now: a descendant runs on meanwhile, and may get past a hook that is new. */
	targets_note_change(roster->targets, change);
	table_put(&follower->execs, &pid, sizeof(pid));
	return result;
}

static int examine_members(struct follower *follower, struct error *error)
{
	struct pid_list members = {0};
	int result = 0;

	roster_list_members(follower->roster, &members);
	vector_each (pid, &members.pids)
		if (result == 0)
			result = roster_examine(follower->roster, *pid, false, error);
	vector_free(&members.pids);
	return result;
}

/* This comes before any examination, which would take a file's new contents for a second file. */
static int drop_rewritten(struct follower *follower, struct error *error)
{
	if (!upkeep_drop_rewritten(follower->roster))
		return 0;
	table_free(&follower->seen, NULL);
	return examine_members(follower, error);
}

static void reap_targets(struct follower *follower)
{
	struct roster *roster = follower->roster;

	vector_each (target, &roster->targets->processes) {
		if (target->pidfd < 0 || !targets_reap(roster->targets, target))
			continue;
		map_delete(engine_scope_map(roster->attacher.engine), &target->pid);
		/* After the last one, all is detached at once. */
		if (!targets_are_gone(roster->targets))
			roster_forget(roster, target->pid);
	}
}

int follower_handle(struct follower *follower, struct error *error)
{
	enum {
		MAX_CHANGES_AT_ONCE = 64
	};
	struct watch *watch = follower->roster->targets->watch;
	struct abi_change change;
	int result = 0;

	for (int count = 0; watch && count < MAX_CHANGES_AT_ONCE && result == 0 && watch_next(watch, &change); count++) {
		if (follower_wants_code(follower))
			result = drop_rewritten(follower, error) < 0 ? -error->code : handle_change(follower, &change, error);
		watch_release(watch, &change);
	}
	reap_targets(follower);
	targets_check_descendants(follower->roster->targets);
	return result;
}

/* A library that takes the place of one of its own size shows only in page faults. Those have many other causes, so
 * they get only a small share of our time. */
static int poll_named(struct follower *follower, pid_t pid, bool is_sweep, struct error *error)
{
	struct table_entry *entry = table_put(&follower->signs, &pid, sizeof(pid));

	if (!entry->value)
		entry->value = memory_new(1, sizeof(struct code_signs));
	struct code_signs *signs = entry->value;
	uint64_t fields[SIZE_FIELD - MINOR_FAULTS_FIELD + 1];
	process_read_stat(pid, MINOR_FAULTS_FIELD, fields, ARRAY_SIZE(fields));
	uint64_t faults = fields[0], size = fields[SIZE_FIELD - MINOR_FAULTS_FIELD];
	if (faults == signs->faults && size == signs->size && !is_sweep)
		return 0;
	signs->size = size;
	struct lineage_memory memory = lineage_read_memory(pid);
	/* A uprobe_multi link outlives the thread that it is bound to. A perf event does not. */
	if (!memory.total && !signs->has_lost_leader && lineage_has_lost_leader(pid)) {
		signs->has_lost_leader = true;
		if (!follower->roster->attacher.is_multi && roster_rebind(follower->roster, pid, true, error) < 0)
			return -error->code;
	}
	uint64_t started = clock_read(CLOCK_THREAD_CPUTIME_ID);
	bool may_have_changed =
		memory.code != signs->memory.code || (faults != signs->faults && (is_sweep || clock_now() >= signs->next_look));
	if (!may_have_changed && !is_sweep)
		return 0;
	if (may_have_changed)
		announce(follower, pid);
	signs->memory = memory;
	signs->faults = faults;
	int result = roster_examine(follower->roster, pid, false, error);
	signs->next_look = clock_now() + REST_FACTOR * (clock_read(CLOCK_THREAD_CPUTIME_ID) - started);
	return result;
}

static bool is_member(const struct follower *follower, pid_t pid, struct pid_list *members)
{
	const struct roster *roster = follower->roster;

	if (roster->covers_machine)
		return true;
	if (!roster->targets->cgroup.folder)
		return table_find(&follower->execs, &pid, sizeof(pid)) || watch_role(roster->targets->watch, pid);
	if (!members->pids.count)
		roster_list_members(roster, members);
	vector_each (member, &members->pids)
		if (*member == pid)
			return true;
	return !lineage_is_alive(pid); /* it may have been one */
}

/* The process may have gone by now, and its file is wanted all the same, for the next one to run it. */
static int add_by_path(struct follower *follower, const struct feed_item *item, struct error *error)
{
	struct roster *roster = follower->roster;
	int descriptor = file_open("%s", item->path);

	if (descriptor < 0)
		return 0;
	struct object *object = catalog_adopt_if_probed(&roster->targets->catalog, descriptor, item->path, NULL);
	if (!object || (uint32_t)object->identity.inode != (uint32_t)item->file.inode)
		return 0;
	return roster_add_file(roster, object, item->pid, error);
}

static int handle_news(struct follower *follower, struct error *error)
{
	struct pid_list members = {0};
	struct table examined = {0};
	int result = 0;

	vector_each (item, &follower->news) {
		if (result < 0 || !is_member(follower, item->pid, &members))
			continue;
		if (!table_find(&examined, &item->pid, sizeof(item->pid)))
			result = roster_examine(follower->roster, item->pid, false, error);
		table_put(&examined, &item->pid, sizeof(item->pid));
		if (result == 0 && item->path && !table_find(&follower->seen, &item->file, sizeof(item->file)))
			result = add_by_path(follower, item, error);
		table_put(&follower->seen, &item->file, sizeof(item->file));
	}
	vector_each (item, &follower->news)
		free((char *)item->path);
	follower->news.count = 0;
	table_free(&follower->execs, NULL);
	table_free(&examined, NULL);
	vector_free(&members.pids);
	return result;
}

static int examine_unsettled(struct follower *follower, struct error *error)
{
	struct pid_list unsettled = follower->roster->unsettled;
	struct table examined = {0};
	int result = 0;

	follower->roster->unsettled = (struct pid_list){0};
	vector_each (pid, &unsettled.pids) {
		if (result == 0 && !table_find(&examined, pid, sizeof(*pid)))
			result = roster_examine(follower->roster, *pid, false, error);
		table_put(&examined, pid, sizeof(*pid));
	}
	table_free(&examined, NULL);
	vector_free(&unsettled.pids);
	return result;
}

static int poll_files(struct follower *follower, bool is_sweep, struct error *error)
{
	struct roster *roster = follower->roster;
	bool is_complete = follower->feed ? feed_read(follower->feed) : !is_sweep;

	if (drop_rewritten(follower, error) < 0 || examine_unsettled(follower, error) < 0 ||
	    handle_news(follower, error) < 0)
		return -error->code;
	vector_each (pid, &roster->named.pids)
		if (poll_named(follower, *pid, is_sweep, error) < 0)
			return -error->code;
	/* A process can be moved into a cgroup with its files mapped. */
	bool needs_all = !is_complete || (is_sweep && roster->targets->cgroup.folder);
	return roster->is_searching && needs_all ? examine_members(follower, error) : 0;
}

int follower_poll(struct follower *follower, uint64_t now, struct error *error)
{
	bool is_sweep = now >= follower->next_sweep;

	if (!follower_wants_code(follower))
		return 0;
	if (is_sweep) {
		follower->next_sweep = now + SWEEP_NS;
		table_free(&follower->seen, NULL); /* inode numbers get reused */
		upkeep_drop_unused(follower->roster);
	}
	upkeep_unpatch_children(follower->roster, now);
	return poll_files(follower, is_sweep, error);
}

void follower_free(struct follower *follower)
{
	watch_free(follower->family);
	feed_free(follower->feed);
	table_free(&follower->seen, NULL);
	table_free(&follower->execs, NULL);
	table_free(&follower->signs, free);
	vector_free(&follower->news);
}
