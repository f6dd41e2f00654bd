/* Keeps an attachment for each file in reach. */
#include "attach/roster.h"

#include <errno.h>
#include <unistd.h>

#include "attach/calls.h"
#include "process/proc_status.h"
#include "process/scan_machine.h"
#include "uprobe/overwrite_guard.h"

struct attachment_key {
	const struct object *object;
	int64_t pid;
};

/* The process in which a file was found, and whether it is waiting for us. */
struct sighting {
	pid_t pid;
	bool is_held;
};

bool roster_is_named(const struct roster *roster, pid_t pid)
{
	vector_each (named, &roster->named.pids)
		if (*named == pid)
			return true;
	return false;
}

void roster_init(struct roster *roster, struct targets *targets, struct demands *demands)
{
	bool has_scope = targets->processes.count || targets->cgroup.folder;

	*roster = (struct roster){
		.targets = targets,
		.attacher = {.demands = demands, .closer = closer_new(), .idle_program = -1},
		.covers_machine = !has_scope || demands->settings->system_scope,
	};
	roster->attacher.has_commands = targets->request.command_count > 0;
	roster->is_wide = roster->covers_machine || targets->request.children || targets->cgroup.folder;
	vector_each (target, &targets->processes)
		vector_push(&roster->named.pids, target->pid);
	vector_each (demand, &demands->items) {
		pid_t pid = roster->covers_machine && !demand->is_closed ? match_query_pid(&demand->query) : 0;

		if (pid > 0 && !roster_is_named(roster, pid) && lineage_process_of_thread(pid) == pid)
			vector_push(&roster->named.pids, pid);
	}
}

static int make_live(struct roster *roster, struct attachment *attachment, struct error *error)
{
	const struct selection *selection = &attachment->selection;
	const struct target *target = targets_find(roster->targets, selection->pid);

	/* A lease can delay a writer, and a -p process is promised that it never waits for us. */
	if (selection->sites.count && (!selection->pid || (target && target->command.name)))
		attachment->is_guarded = rewrite_guard(selection->object);
	return attachment_attach(attachment, &roster->attacher, error);
}

static bool is_late(const struct roster *roster, struct sighting sighting)
{
	return !sighting.is_held && !targets_will_hold(roster->targets, sighting.pid);
}

/* Once tracing is under way, trouble with one file is told, and the rest goes on. */
static void join(struct roster *roster, struct attachment *attachment, struct sighting sighting)
{
	const struct selection *selection = &attachment->selection;
	struct error error;

	if (make_live(roster, attachment, &error) < 0)
		notice("%s", error.text);
	else if (selection->sites.count && is_late(roster, sighting))
		notice("attached to %s, which pid %d had loaded already: that process was joined late, and its first firings "
		       "may be missed",
		       selection->object->path, sighting.pid);
}

/* Function probes are never put on the whole machine, except in a file that the user has named. */
static bool takes_calls(const struct roster *roster, const struct object *object, pid_t pid)
{
	vector_each (file, &roster->targets->files.objects)
		if (*file == object)
			return true;
	return pid || !roster->covers_machine;
}

static int add_attachment(struct roster *roster, struct object *object, pid_t pid, struct sighting sighting,
                          struct error *error)
{
	struct attachment_key key = {object, pid};
	struct table_entry *entry = table_put(&roster->attachments, &key, sizeof(key));

	if (entry->value)
		return 0;
	struct attachment *attachment = memory_new(1, sizeof(*attachment));
	entry->value = attachment;
	attachment->selection = (struct selection){.object = object, .pid = pid, .is_addition = pid && roster->is_wide};
	attachment->selection.takes_calls = takes_calls(roster, object, pid);
	attachment->is_unbound = pid && lineage_has_lost_leader(pid);
	attachment->version = rewrite_version(object);
	attachment->witness = sighting.pid;
	int result = selection_choose(&attachment->selection, roster->attacher.demands, error);
	if (!roster->attacher.engine || (result < 0 && !roster->is_wide))
		return result;
	if (result < 0)
		notice("%s", error->text);
	join(roster, attachment, sighting);
	return 0;
}

static int settle(struct roster *roster, struct sighting sighting, struct error *error)
{
	bool is_waiting = false;

	table_each (entry, &roster->attachments) {
		struct attachment *attachment = entry->value;
		const struct selection *selection = &attachment->selection;

		if (selection->pid && selection->pid != sighting.pid)
			continue;
		int result = attachment_settle(attachment, &roster->attacher, sighting.pid,
		                               sighting.is_held ? roster->targets->watch : NULL, error);
		if (result < 0)
			return result;
		is_waiting |= result == SETTLING_WAITING;
		if (result == SETTLING_DONE && is_late(roster, sighting))
			demands_say_once(roster->attacher.demands,
			                 "%s is linked so that its semaphores can only be raised once a process has started: in "
			                 "new processes the start is missed, unless they are run with -c",
			                 selection->object->path);
	}
	if (is_waiting)
		vector_push(&roster->unsettled.pids, sighting.pid);
	return 0;
}

static int add_objects(struct roster *roster, const struct object_list *list, struct sighting sighting,
                       struct error *error)
{
	bool is_named = roster_is_named(roster, sighting.pid);

	vector_each (object, &list->objects) {
		if ((roster->is_wide && add_attachment(roster, *object, 0, sighting, error) < 0) ||
		    (is_named && add_attachment(roster, *object, sighting.pid, sighting, error) < 0))
			return -error->code;
	}
	return 0;
}

int roster_examine(struct roster *roster, pid_t pid, bool is_held, struct error *error)
{
	struct sighting sighting = {pid, is_held};
	struct object_list list = {0};
	struct error failure;

	if (!demands_are_open(roster->attacher.demands))
		return 0;
	list.takes_all =
		(!roster->covers_machine || roster_is_named(roster, pid)) && calls_are_wanted(roster->attacher.demands);
	int result = process_find_objects(&roster->targets->catalog, pid, &list, &failure);

	/* Others come and go, and may be out of bounds; but one that the user has given must be readable at the start. */
	if (result < 0 && !roster->attacher.engine && targets_find(roster->targets, pid)) {
		*error = failure;
	} else {
		result = add_objects(roster, &list, sighting, error);
		if (result == 0 && roster->attacher.engine)
			result = settle(roster, sighting, error);
	}
	if (list.unreadable_count && roster->attacher.engine && roster_is_named(roster, pid))
		demands_say_once(
			roster->attacher.demands,
			"pid %d maps files that cannot be opened, such as deleted libraries, so any probes in those are "
			"not traced: run as root, or with CAP_CHECKPOINT_RESTORE",
			pid);
	roster->unreadable_count += list.unreadable_count;
	vector_free(&list.objects);
	return result;
}

int roster_add_file(struct roster *roster, struct object *object, pid_t pid, struct error *error)
{
	return add_attachment(roster, object, 0, (struct sighting){.pid = pid}, error);
}

void roster_list_members(const struct roster *roster, struct pid_list *list)
{
	const struct targets *targets = roster->targets;

	if (roster->is_searching && roster->covers_machine) {
		process_list_all(list);
	} else if (roster->is_searching && targets->cgroup.folder) {
		cgroup_list(&targets->cgroup, list);
	} else if (roster->is_searching && roster->attacher.engine) {
		watch_list(targets->watch, list);
	} else {
		vector_each (pid, &roster->named.pids)
			vector_push(&list->pids, *pid);
		if (roster->is_searching)
			lineage_add_descendants(list);
	}
}

/* Nothing runs yet, so nothing is joined late. */
static int examine_members(struct roster *roster, struct error *error)
{
	struct pid_list members = {0};
	int result = 0;

	roster_list_members(roster, &members);
	vector_each (pid, &members.pids)
		if (result == 0)
			result = roster_examine(roster, *pid, true, error);
	vector_free(&members.pids);
	return result;
}

static int add_named_files(struct roster *roster, struct error *error)
{
	const struct object_list *files = &roster->targets->files;

	vector_each (pid, &roster->named.pids)
		if (add_objects(roster, files, (struct sighting){.pid = *pid}, error) < 0)
			return -error->code;
	return add_objects(roster, files, (struct sighting){0}, error);
}

static int add_machine(struct roster *roster, struct error *error)
{
	struct object_list list = {0};

	scan_machine(&roster->targets->catalog, &list);
	int result = add_objects(roster, &list, (struct sighting){0}, error);
	roster->unreadable_count += list.unreadable_count;
	vector_free(&list.objects);
	return result;
}

static bool has_general_demand(const struct demands *demands)
{
	vector_each (demand, &demands->items)
		if (!demand->is_closed && !demand->is_for_pid)
			return true;
	return false;
}

static bool has_unmatched_demand(const struct demands *demands)
{
	vector_each (demand, &demands->items)
		if (!demand->match_count)
			return true;
	return false;
}

int roster_gather(struct roster *roster, struct error *error)
{
	const struct demands *demands = roster->attacher.demands;
	const struct targets *targets = roster->targets;

	if (!demands_are_open(demands))
		return 0;
	if (examine_members(roster, error) < 0 || add_named_files(roster, error) < 0)
		return -error->code;
	roster->is_searching = roster->is_wide && has_general_demand(demands);
	if (!roster->is_searching || (demands->is_listing && targets->files.objects.count))
		return 0;
	if (roster->covers_machine)
		return add_machine(roster, error);
	if (examine_members(roster, error) < 0)
		return -error->code;
	/* What no member runs yet may be run later. A command's descendants are held when they do. */
	bool looks_further = has_unmatched_demand(demands) && !demands->is_listing && !targets->request.command_count;
	return looks_further ? add_machine(roster, error) : 0;
}

int roster_attach(struct roster *roster, struct engine *engine, struct error *error)
{
	roster->attacher.engine = engine;
	table_each (entry, &roster->attachments)
		if (make_live(roster, entry->value, error) < 0)
			return -error->code;
	return examine_members(roster, error);
}

int roster_rebind(struct roster *roster, pid_t pid, bool is_unbound, struct error *error)
{
	table_each (entry, &roster->attachments) {
		struct attachment *attachment = entry->value;

		if (attachment->selection.pid == pid && !attachment->is_unbound &&
		    attachment_rebind(attachment, &roster->attacher, is_unbound, error) < 0)
			return -error->code;
	}
	return 0;
}

static void drop(struct roster *roster, struct table_entry *entry, bool must_wait)
{
	struct links links = {0};

	attachment_take_links(entry->value, &links);
	if (must_wait)
		attacher_unpatch(&roster->attacher, &links);
	else
		closer_add(roster->attacher.closer, &links);
	attachment_free(entry->value, roster->attacher.engine);
	table_remove(&roster->attachments, entry);
}

void roster_forget(struct roster *roster, pid_t pid)
{
	table_each (entry, &roster->attachments) {
		const struct attachment *attachment = entry->value;

		if (attachment->selection.pid == pid)
			drop(roster, entry, attachment->is_unbound); /* other processes could still bring up its cookies */
	}
	vector_each (named, &roster->named.pids)
		if (*named == pid)
			*named = roster->named.pids.items[--roster->named.pids.count];
}

void roster_drop_file(struct roster *roster, struct object *object, bool must_wait)
{
	struct object_list *files = &roster->targets->files;

	table_each (entry, &roster->attachments)
		if (((struct attachment *)entry->value)->selection.object == object)
			drop(roster, entry, must_wait);
	vector_each (file, &files->objects)
		if (*file == object)
			*file = files->objects.items[--files->objects.count];
	if (roster->targets->last_program == object)
		roster->targets->last_program = NULL;
	rewrite_allow(object);
	catalog_drop(&roster->targets->catalog, object);
}

bool roster_has_late_semaphores(const struct roster *roster)
{
	table_each (entry, &roster->attachments)
		if (((const struct attachment *)entry->value)->late_semaphores.count)
			return true;
	return false;
}

bool roster_is_spent(const struct roster *roster)
{
	table_each (entry, &roster->attachments)
		if (((const struct attachment *)entry->value)->is_unbound)
			return false;
	return !roster->is_wide && targets_are_gone(roster->targets) && !watch_fork_count(roster->targets->watch);
}

void roster_take_links(struct roster *roster, struct links *links)
{
	table_each (entry, &roster->attachments)
		attachment_take_links(entry->value, links);
}

void roster_free(struct roster *roster)
{
	table_each (entry, &roster->attachments)
		drop(roster, entry, false);
	closer_free(roster->attacher.closer);
	if (roster->attacher.idle_program >= 0)
		close(roster->attacher.idle_program);
	table_free(&roster->attachments, NULL);
	vector_free(&roster->named.pids);
	vector_free(&roster->unsettled.pids);
}
