/* Finds the files of processes, has them matched, and has the matches attached. */
#include "session/enabler.h"

#include <errno.h>
#include <unistd.h>

#include "match/placement.h"
#include "util/file.h"

/* The process in which a file was found, and whether it is waiting for us. */
struct sighting {
	pid_t pid;
	bool is_held;
	const struct object_list *files; /* all that were found together; or NULL */
};

static bool is_late(const struct enabler *enabler, struct sighting sighting)
{
	return !sighting.is_held && !tracker_will_hold(enabler->tracker, sighting.pid);
}

/* A lease fails a writer that will not wait, so it is the second choice. But only a target's libraries can be guarded
 * by a hook. A program needs that less, since nobody can write to it while it runs. */
static void guard_against_overwriting(struct enabler *enabler, const struct match_subject *subject)
{
	if (subject->object->is_program || !tracker_hook_mapping(enabler->tracker, subject->pid) ||
	    !overwrite_guard_signal(&enabler->guard, subject->object))
		overwrite_guard_lease(&enabler->guard, subject->object);
	else if (!pid_list_has(&enabler->hooked_for_overwrites, subject->pid))
		vector_push(&enabler->hooked_for_overwrites.pids, subject->pid);
}

static int attach(struct enabler *enabler, const struct file_matches *matches, struct error *error)
{
	if (!matches || !matches->sites.count)
		return 0;
	guard_against_overwriting(enabler, &matches->subject);
	return attachment_set_add(enabler->attachments, matches, error);
}

static int attach_entity_sites(struct enabler *enabler, struct matched_file *file, struct error *error)
{
	return attach(enabler, match_set_add_entity_sites(enabler->matches, file), error);
}

static void report_failure(const struct enabler *enabler, const struct matched_file *file, const struct error *error)
{
	const struct match_subject *subject = &file->matches->subject;

	diagnostics_gap(enabler->diagnostics,
	                (struct gap){.kind = "attach_failed", .file = subject->object->path, .pid = subject->pid}, "%s",
	                error->text);
}

/* Once tracing is under way, trouble with one file is a gap, and the rest goes on. */
static void attach_newcomer(struct enabler *enabler, struct matched_file *file, struct sighting sighting)
{
	const char *path = file->matches->subject.object->path;
	bool have_needs_grown = enabler->needs_version != enabler->matches->needs_version;
	struct error error;

	enabler->needs_version = enabler->matches->needs_version;
	table_each (entry, &enabler->matches->files)
		if ((have_needs_grown || entry->value == file) && attach_entity_sites(enabler, entry->value, &error) < 0)
			report_failure(enabler, entry->value, &error);
	if (attach(enabler, file->matches, &error) < 0)
		report_failure(enabler, file, &error);
	else if (file->matches->sites.count && is_late(enabler, sighting))
		diagnostics_gap(
			enabler->diagnostics,
			(struct gap){"late_attach", path, sighting.pid, "name the file with --file, or start the program with -c",
		                 NULL},
			"attached to %s, which pid %d had loaded already: that process was joined late, and its first firings "
			"may be missed",
			path, sighting.pid);
}

/* Function probes are never put on the whole machine, except in a file that the user has named. */
static bool takes_functions(const struct enabler *enabler, const struct object *object, pid_t pid)
{
	vector_each (file, &targets_files(enabler->targets)->objects)
		if (*file == object)
			return true;
	return pid || enabler->coverage.scope != TARGET_MACHINE;
}

/* Returns 1 if the file is new, and 0 if not. */
static int add_file(struct enabler *enabler, struct object *object, pid_t pid, struct sighting sighting,
                    struct error *error)
{
	bool is_for_all_too = enabler->coverage.scope != TARGET_PROCESSES;
	struct match_subject subject = {object, pid,           pid && is_for_all_too, takes_functions(enabler, object, pid),
	                                NULL,   sighting.files};
	struct matched_file *file = match_set_add(enabler->matches, subject);

	if (!file)
		return 0;
	file->last_mapper_pid = sighting.pid;
	overwrite_guard_watch(&enabler->guard, object);

	const struct error *refusal = file->matches->refusal;

	if (refusal && (enabler->phase == ENABLER_MATCHING || !is_for_all_too)) {
		*error = *refusal;
		return -error->code;
	}
	if (refusal)
		diagnostics_notice(enabler->diagnostics, "%s", refusal->text);
	if (enabler->phase == ENABLER_LIVE)
		attach_newcomer(enabler, file, sighting);
	return 1;
}

/* Matches the files of a process again that have uretprobes, if it has mapped one that cannot bear them. */
static int withdraw_uretprobes(struct enabler *enabler, struct object *newcomer, struct sighting sighting,
                               struct error *error)
{
	const struct probe_requests *requests = &enabler->matches->requests;
	struct object_list withdrawn = {0};
	int result = 0;

	table_each (entry, &enabler->matches->files) {
		const struct file_matches *matches = ((const struct matched_file *)entry->value)->matches;

		if (matches->subject.pid != sighting.pid || !matches->has_uretprobes || requests->settings->destructive ||
		    !placement_hazard_of(requests, newcomer))
			continue;
		vector_push(&withdrawn.objects, matches->subject.object);
		enabler_drop_matches(enabler, entry->value, true);
	}
	if (withdrawn.objects.count && enabler->phase == ENABLER_LIVE)
		diagnostics_gap(enabler->diagnostics,
		                (struct gap){"uretprobe", newcomer->path, sighting.pid, "name that file with --file", NULL},
		                "pid %d has loaded %s, which cannot bear uretprobes, so they were taken out: calls that were "
		                "under way do not fire their return probes",
		                sighting.pid, newcomer->path);
	vector_each (object, &withdrawn.objects)
		if (result >= 0)
			result = add_file(enabler, *object, sighting.pid, sighting, error);
	vector_free(&withdrawn.objects);
	return result;
}

static int add_files(struct enabler *enabler, const struct object_list *list, struct sighting sighting,
                     struct error *error)
{
	bool is_named = pid_list_has(&enabler->coverage.named, sighting.pid);

	sighting.files = list;
	vector_each (object, &list->objects) {
		if (enabler->coverage.scope != TARGET_PROCESSES && add_file(enabler, *object, 0, sighting, error) < 0)
			return -error->code;

		int added = is_named ? add_file(enabler, *object, sighting.pid, sighting, error) : 0;

		if (added < 0 || (added && withdraw_uretprobes(enabler, *object, sighting, error) < 0))
			return -error->code;
	}
	enabler->unreadable_count += list->unreadable_count;
	return 0;
}

static int raise_deferred_semaphores(struct enabler *enabler, struct sighting sighting, struct error *error)
{
	int hold_program = sighting.is_held ? tracker_hold_program(enabler->tracker) : -1;
	struct deferral deferral;

	if (attachment_set_raise_semaphores(enabler->attachments, sighting.pid, hold_program, &deferral, error) < 0)
		return -error->code;
	if (deferral.raised && is_late(enabler, sighting))
		diagnostics_gap(enabler->diagnostics, (struct gap){.kind = "late_attach", .file = deferral.raised->path},
		                "%s is linked so that its semaphores can only be raised once a process has started: in "
		                "new processes the start is missed, unless they are run with -c",
		                deferral.raised->path);
	if (deferral.is_waiting && !pid_list_has(&enabler->awaiting_relro, sighting.pid))
		vector_push(&enabler->awaiting_relro.pids, sighting.pid);
	return 0;
}

/* A search of one process's files. */
struct examination {
	struct enabler *enabler;
	pid_t pid;
	bool is_named;
};

/* A search of the whole machine would repeat itself for each process, so it does not say which. */
static void report_skipped(void *context, const char *path, const struct error *error)
{
	const struct examination *examination = context;
	bool is_refused = error->code == EACCES || error->code == EPERM;
	struct gap gap = {"unreadable", path, examination->is_named ? examination->pid : 0, NULL, NULL};

	if (examination->enabler->phase != ENABLER_LIVE)
		return; /* all is examined again before tracing starts */
	/* What even root may not read, as in a sandbox, is no part of "every process". Its files are, if others have them.
	 */
	if (is_refused && !examination->is_named && examination->enabler->coverage.scope == TARGET_MACHINE &&
	    geteuid() == 0) {
		diagnostics_debug(examination->enabler->diagnostics, "left out: %s", error->text);
		return;
	}
	gap.remedy = is_refused ? "run as root, or with CAP_SYS_PTRACE and CAP_CHECKPOINT_RESTORE" : NULL;
	if (is_refused && !examination->is_named)
		diagnostics_gap(examination->enabler->diagnostics, (struct gap){.kind = gap.kind, .remedy = gap.remedy},
		                "some processes or their files cannot be read, so probes that only they have are not traced");
	else
		diagnostics_gap(examination->enabler->diagnostics, gap, "any probes in a file are not traced: %s", error->text);
}

static struct object_list begin_examination(struct enabler *enabler, pid_t pid, struct examination *examination)
{
	*examination = (struct examination){enabler, pid, pid_list_has(&enabler->coverage.named, pid)};
	return (struct object_list){
		.takes_all = (enabler->coverage.scope != TARGET_MACHINE || examination->is_named) &&
	                 requests_want_functions(&enabler->matches->requests),
		.skipped = report_skipped,
		.context = examination,
	};
}

static int examine(struct enabler *enabler, pid_t pid, bool is_held, struct error *error)
{
	bool is_live = enabler->phase == ENABLER_LIVE;
	struct sighting sighting = {pid, is_held, NULL};
	struct examination examination;
	struct object_list list = begin_examination(enabler, pid, &examination);
	struct error failure;

	if (!requests_want_files(&enabler->matches->requests))
		return 0;

	int result = process_find_objects(enabler->catalog, pid, &list, &failure);

	/* Others come and go, and may be out of bounds; but one that the user has given must be readable at the start. */
	if (result < 0 && !is_live && targets_find(enabler->targets, pid)) {
		*error = failure;
	} else {
		if (result < 0 && result != -ESRCH)
			report_skipped(&examination, NULL, &failure);
		result = add_files(enabler, &list, sighting, error);
		if (result == 0 && is_live)
			result = raise_deferred_semaphores(enabler, sighting, error);
	}
	if (is_live && examination.is_named)
		enabler_expect_traps(enabler, pid);
	/* After an exec it may have another C library. */
	if (pid_list_has(&enabler->hooked_for_overwrites, pid))
		tracker_hook_mapping(enabler->tracker, pid);
	vector_free(&list.objects);
	return result;
}

/* Frees the list. */
static int examine_each(struct enabler *enabler, struct pid_list list, bool are_held, struct error *error)
{
	int result = 0;

	vector_each (pid, &list.pids)
		if (result == 0)
			result = examine(enabler, *pid, are_held, error);
	vector_free(&list.pids);
	return result;
}

int enabler_examine_all(struct enabler *enabler, bool are_held, struct error *error)
{
	struct pid_list members = {0};

	coverage_list(&enabler->coverage, enabler->targets, enabler->phase == ENABLER_LIVE ? enabler->tracker : NULL,
	              &members);
	return examine_each(enabler, members, are_held, error);
}

int enabler_examine_awaited(struct enabler *enabler, struct error *error)
{
	struct pid_list awaited = enabler->awaiting_relro;

	enabler->awaiting_relro = (struct pid_list){0};
	return examine_each(enabler, awaited, false, error);
}

static int add_named_files(struct enabler *enabler, struct error *error)
{
	const struct object_list *files = targets_files(enabler->targets);

	vector_each (pid, &enabler->coverage.named.pids)
		if (add_files(enabler, files, (struct sighting){.pid = *pid}, error) < 0)
			return -error->code;
	return add_files(enabler, files, (struct sighting){0}, error);
}

static bool has_request_for_all(const struct match_set *matches)
{
	vector_each (request, &matches->requests.items) {
		const struct outcome *outcome = &matches->outcomes.items[request->index];

		if (request_is_open(request) && (!outcome->has_site || outcome->has_site_for_all))
			return true;
	}
	return false;
}

static bool has_unmatched_request(const struct match_set *matches)
{
	for (size_t i = 0; i < matches->outcomes.count; i++)
		if (!matches->outcomes.items[i].match_count)
			return true;
	return false;
}

/* Nothing counts yet, so every process passes for held. */
int enabler_match(struct enabler *enabler, struct machine_files *machine, struct error *error)
{
	const struct match_set *matches = enabler->matches;
	struct coverage *coverage = &enabler->coverage;
	bool is_listing = matches->requests.purpose == MATCH_TO_LIST;

	coverage_init(coverage, enabler->targets, &matches->requests);
	if (!requests_want_files(&matches->requests))
		return 0;
	if (enabler_examine_all(enabler, true, error) < 0 || add_named_files(enabler, error) < 0)
		return -error->code;
	coverage->is_searching = coverage->scope != TARGET_PROCESSES && has_request_for_all(matches);
	if (!coverage->is_searching || (is_listing && targets_files(enabler->targets)->objects.count))
		return 0;
	if (coverage->scope != TARGET_MACHINE) {
		if (enabler_examine_all(enabler, true, error) < 0)
			return -error->code;
		/* What no member runs yet may be run later. A command's descendants are held when they do. */
		if (!has_unmatched_request(matches) || is_listing || targets_request(enabler->targets)->command_count)
			return 0;
	}
	return add_files(enabler, machine_files_get(machine, enabler->catalog), (struct sighting){0}, error);
}

int enabler_go_live(struct enabler *enabler, struct attachment_set *attachments, struct error *error)
{
	enabler->phase = ENABLER_LIVE;
	enabler->attachments = attachments;
	enabler->needs_version = enabler->matches->needs_version;
	table_each (entry, &enabler->matches->files) {
		struct matched_file *file = entry->value;

		if (attach_entity_sites(enabler, file, error) < 0 || attach(enabler, file->matches, error) < 0)
			return -error->code;
	}
	return enabler_examine_all(enabler, true, error);
}

static bool is_in_catalog(const struct catalog *catalog, uint64_t inode)
{
	table_each (entry, &catalog->objects)
		if (object_has_inode(entry->value, inode))
			return true;
	return false;
}

static int open_mapped_file(const struct process_event *event)
{
	for (int attempt = 0; attempt < 2; attempt++) {
		int descriptor = attempt ? file_open("%s", event->path) : file_open("/proc/%d/root%s", event->pid, event->path);
		struct stat status;

		/* As object_has_inode() compares them. */
		if (descriptor >= 0 && fstat(descriptor, &status) == 0 && (uint32_t)status.st_ino == (uint32_t)event->inode)
			return descriptor;
		if (descriptor >= 0)
			close(descriptor);
	}
	return -1;
}

/* The process may have gone by now, or have unloaded the file. Its probes were missed then, and are wanted for the next
 * time. */
static int add_by_path(struct enabler *enabler, const struct process_event *event, struct error *error)
{
	struct examination examination;
	struct object_list list = begin_examination(enabler, event->pid, &examination);
	int descriptor = open_mapped_file(event);
	struct object *object =
		descriptor < 0 ? NULL : catalog_consider(enabler->catalog, descriptor, event->path, NULL, &list);

	const struct target *target = targets_find(enabler->targets, event->pid);

	if (descriptor < 0 && target && !target->command && !is_in_catalog(enabler->catalog, event->inode) &&
	    !process_maps_inode(event->pid, event->inode))
		diagnostics_gap(enabler->diagnostics,
		                (struct gap){"late_attach", event->path, event->pid, "start the program with -c", NULL},
		                "pid %d ran code from %s, which was gone before it could be read", event->pid, event->path);
	if (object)
		object_list_add(&list, object);

	int result = add_files(enabler, &list, (struct sighting){.pid = event->pid}, error);

	vector_free(&list.objects);
	return result;
}

static int rebind(struct enabler *enabler, const struct process_event *event, struct error *error)
{
	bool has_lost_leader = event->kind == PROCESS_LOST_LEADER;
	int count = attachment_set_rebind(enabler->attachments, event->pid, has_lost_leader, error);
	/* The uprobe that holds a command when it loads a library has gone too. */
	bool has_lost_hold = has_lost_leader && enabler->coverage.scope == TARGET_PROCESSES &&
	                     tracker_will_hold(enabler->tracker, event->pid);

	if ((count > 0 && !event->is_held) || has_lost_hold)
		diagnostics_gap(enabler->diagnostics, (struct gap){.kind = "late_attach", .pid = event->pid},
		                "the main thread of pid %d has ended, and took the probes with it: firings may be missed",
		                event->pid);
	return count < 0 ? count : 0;
}

int enabler_apply(struct enabler *enabler, const struct process_event *event, struct error *error)
{
	switch (event->kind) {
	case PROCESS_MAPPED_CODE:
	case PROCESS_NEEDS_LOOK:
		if (event->has_new_leader && rebind(enabler, event, error) < 0)
			return -error->code;
		if (!enabler->coverage.is_searching && !pid_list_has(&enabler->coverage.named, event->pid))
			return 0;
		return examine(enabler, event->pid, event->is_held, error);
	case PROCESS_MAPPED_FILE:
		return add_by_path(enabler, event, error);
	case PROCESS_LOST_LEADER:
		return rebind(enabler, event, error);
	case PROCESS_ENDED:
		enabler_collect_trap_check(enabler, event->pid);
		targets_reap(enabler->targets, event->pid, enabler->diagnostics);
		enabler_report_trap_deaths(enabler);
		/* After the last one, all is detached at once. */
		if (!targets_are_gone(enabler->targets) || tracker_has_descendants(enabler->tracker))
			enabler_drop_process(enabler, event->pid);
		return 0;
	case PROCESSES_NEED_LOOK:
		return enabler_examine_all(enabler, false, error);
	}
	return 0;
}

void enabler_free(struct enabler *enabler)
{
	overwrite_guard_free(&enabler->guard);
	coverage_free(&enabler->coverage);
	vector_free(&enabler->awaiting_relro.pids);
	vector_free(&enabler->hooked_for_overwrites.pids);
	enabler_free_trap_checks(enabler);
}
