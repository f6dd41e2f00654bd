/* The chores that keep a long run harmless, and its memory flat. */
#include <sys/stat.h>

#include "process/proc_status.h"
#include "session/enabler.h"

void enabler_drop_matches(struct enabler *enabler, struct matched_file *file, bool must_wait)
{
	if (enabler->attachments)
		attachment_set_remove(enabler->attachments, file->matches, must_wait);
	vector_each (matches, &file->entity_sites)
		attachment_set_remove(enabler->attachments, *matches, must_wait);
	match_set_remove(enabler->matches, file);
}

void enabler_drop_process(struct enabler *enabler, pid_t pid)
{
	table_each (entry, &enabler->matches->files)
		if (((struct matched_file *)entry->value)->matches->subject.pid == pid)
			enabler_drop_matches(enabler, entry->value, false);
	coverage_forget(&enabler->coverage, pid);
}

/* Returns once the file is unpatched if `must_wait`. */
static void drop_file(struct enabler *enabler, struct object *object, bool must_wait)
{
	table_each (entry, &enabler->matches->files)
		if (((struct matched_file *)entry->value)->matches->subject.object == object)
			enabler_drop_matches(enabler, entry->value, must_wait);
	targets_forget_file(enabler->targets, object);
	tracker_forget_file(enabler->tracker, object);
	overwrite_guard_forget(&enabler->guard, object);
	catalog_drop(enabler->catalog, object);
}

static bool has_sites(const struct match_set *matches, const struct object *object)
{
	table_each (entry, &matches->files) {
		const struct matched_file *file = entry->value;

		if (file->matches->subject.object == object && file->matches->sites.count)
			return true;
	}
	return false;
}

int enabler_drop_overwritten(struct enabler *enabler, struct error *error)
{
	bool has_dropped = false;

	if (overwrite_guard_is_signalled(&enabler->guard)) {
		tracker_set_dropping(enabler->tracker, true);
		overwrite_guard_collect(&enabler->guard);
	}
	for (struct object *object; (object = overwrite_guard_find(&enabler->guard)); has_dropped = true) {
		if (has_sites(enabler->matches, object))
			diagnostics_gap(enabler->diagnostics,
			                (struct gap){.kind = "overwritten",
			                             .file = object->path,
			                             .remedy = "replace a file by renaming another over it, as install(1) does"},
			                "%s is being overwritten: detaching until a process maps it again", object->path);
		drop_file(enabler, object, true);
	}
	tracker_set_dropping(enabler->tracker, false);
	return has_dropped ? enabler_examine_all(enabler, false, error) : 0;
}

/* The process that was last seen to map it is asked first, which mostly saves asking all. */
static bool is_in_use(struct enabler *enabler, const struct object *object, struct pid_list *members)
{
	struct matched_file *found = NULL;

	table_each (entry, &enabler->matches->files)
		if (((struct matched_file *)entry->value)->matches->subject.object == object)
			found = entry->value;
	if (!found)
		return false;
	if (found->last_mapper_pid && process_maps(found->last_mapper_pid, object))
		return true;
	if (!members->pids.count)
		coverage_list(&enabler->coverage, enabler->targets, enabler->tracker, members);
	vector_each (pid, &members->pids) {
		found->last_mapper_pid = *pid;
		if (process_maps(*pid, object))
			return true;
	}
	return false;
}

void enabler_drop_unused(struct enabler *enabler)
{
	const struct pid_list *named = &enabler->coverage.named;
	struct pid_list members = {0};

	table_each (entry, &enabler->catalog->objects) {
		struct object *object = entry->value;
		struct stat status;

		if (fstat(object->descriptor, &status) == 0 && status.st_nlink == 0 && !is_in_use(enabler, object, &members))
			drop_file(enabler, object, false);
	}
	vector_free(&members.pids);
	attachment_set_forget_dead(enabler->attachments);
	for (size_t i = named->pids.count; i-- > 0;) {
		pid_t pid = named->pids.items[i];

		if (!targets_find(enabler->targets, pid) && !process_is_alive(pid))
			enabler_drop_process(enabler, pid);
	}
}

void enabler_unpatch_children(struct enabler *enabler, uint64_t now)
{
	uint32_t fork_count = tracker_fork_count(enabler->tracker);

	if (enabler->coverage.scope != TARGET_PROCESSES || fork_count == enabler->unpatched_fork_count ||
	    now < enabler->next_unpatching || !attachment_set_unpatch_children(enabler->attachments))
		return;
	enabler->next_unpatching = now + NANOSECONDS_PER_SECOND; /* each time holds up forks for a moment */
	enabler->unpatched_fork_count = fork_count;
}
