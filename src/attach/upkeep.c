/* The chores that keep a long run harmless and its memory flat. */
#include "attach/upkeep.h"

#include <sys/stat.h>

#include "process/proc_status.h"
#include "util/clock.h"

static struct object *find_rewritten(const struct roster *roster)
{
	table_each (entry, &roster->attachments) {
		const struct attachment *attachment = entry->value;
		struct object *object = attachment->selection.object;

		if ((attachment->is_guarded && !rewrite_is_guarded(object)) ||
		    rewrite_has_happened(object, &attachment->version)) {
			if (attachment->selection.sites.count)
				notice("%s is being overwritten: detaching until a process maps it again", object->path);
			return object;
		}
	}
	return NULL;
}

bool upkeep_drop_rewritten(struct roster *roster)
{
	bool has_dropped = false;

	for (struct object *object; (object = find_rewritten(roster)); has_dropped = true)
		roster_drop_file(roster, object, true);
	return has_dropped;
}

static bool maps(pid_t pid, const struct object *object)
{
	struct mappings mappings;
	struct error ignored;
	bool is_mapped = false;

	process_read_mappings(pid, &mappings, &ignored);
	vector_each (mapping, &mappings.items)
		is_mapped |= attachment_is_mapping_of(mapping, object);
	mappings_free(&mappings);
	return is_mapped;
}

/* The process that was last seen to map it is asked first, which mostly saves asking all. */
static bool is_in_use(struct roster *roster, const struct object *object, struct pid_list *members)
{
	struct attachment *found = NULL;

	table_each (entry, &roster->attachments)
		if (((struct attachment *)entry->value)->selection.object == object)
			found = entry->value;
	if (!found)
		return false;
	if (found->witness && maps(found->witness, object))
		return true;
	if (!members->pids.count)
		roster_list_members(roster, members);
	vector_each (pid, &members->pids) {
		found->witness = *pid;
		if (maps(*pid, object))
			return true;
	}
	return false;
}

void upkeep_drop_unused(struct roster *roster)
{
	struct pid_list members = {0};

	table_each (entry, &roster->targets->catalog.objects) {
		struct object *object = entry->value;
		struct stat status;

		if (fstat(object->descriptor, &status) == 0 && status.st_nlink == 0 && !is_in_use(roster, object, &members))
			roster_drop_file(roster, object, false);
	}
	vector_free(&members.pids);
	table_each (entry, &roster->attachments)
		attachment_forget_dead(entry->value, &roster->attacher);
	for (size_t i = roster->named.pids.count; i-- > 0;) {
		pid_t pid = roster->named.pids.items[i];

		if (!targets_find(roster->targets, pid) && !lineage_is_alive(pid))
			roster_forget(roster, pid);
	}
}

void upkeep_unpatch_children(struct roster *roster, uint64_t now)
{
	struct watch *watch = roster->targets->watch;

	/* With perf events the kernel does it, when the child first meets a trap. */
	if (!watch || roster->is_wide || !roster->attacher.is_multi || !closer_is_idle(roster->attacher.closer))
		return;
	uint32_t fork_count = watch_fork_count(watch);
	if (fork_count == roster->unpatched_fork_count || now < roster->next_unpatching)
		return;
	roster->next_unpatching = now + NANOSECONDS_PER_SECOND; /* each time holds up forks for a moment */
	roster->unpatched_fork_count = fork_count;
	table_each (entry, &roster->attachments)
		attachment_unpatch_others(entry->value, &roster->attacher);
}
