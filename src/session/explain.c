/* Composes the messages about descriptions that came to nothing. */
#include "session/explain.h"

#include <errno.h>

#include "attach/calls.h"
#include "match/conditions.h"
#include "process/proc_status.h"

enum {
	MAX_PLACES_NAMED = 3,
	MAX_CHILDREN_EXAMINED = 32,
	MAX_SILENCES_TOLD = 10
};

static const char *const kernel_providers[] = {
	"cpc",  "fbt",    "fpuinfo", "fsinfo", "io",  "ip",      "lockstat", "mib", "nfsv3",  "nfsv4",
	"proc", "rawfbt", "rawtp",   "sched",  "sdt", "sysinfo", "tcp",      "udp", "vminfo",
};

static bool is_kernel_provider(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(kernel_providers); i++)
		if (strcmp(name, kernel_providers[i]) == 0)
			return true;
	return false;
}

int explain_hazards(const struct roster *roster, struct error *error)
{
	vector_each (demand, &roster->attacher.demands->items)
		if (demand->names_hazard)
			return source_error(error, demand->description->position, "D_PDESC_HAZARD",
			                    "not enabling %s; give -w to enable it anyway", demand->skipped);
	return 0;
}

static void add_place(struct buffer *places, size_t index, const char *text)
{
	if (index <= MAX_PLACES_NAMED)
		buffer_format(places, "%s%s", index ? ", " : " in ", index < MAX_PLACES_NAMED ? text : "...");
}

/* Writes where the search was, and lists the files in question, with or without probes. */
static void describe_search(struct roster *roster, struct buffer *places, struct object_list *files)
{
	struct targets *targets = roster->targets;
	struct error ignored;
	size_t count = 0;

	vector_each (pid, &roster->named.pids) {
		struct object *program = process_program(&targets->catalog, *pid, &ignored);
		char *text = memory_format("pid %d (%s)", *pid, program ? program->name : "gone");

		if (program || targets_find(targets, *pid))
			add_place(places, count++, text);
		if (program)
			object_list_add(files, program);
		free(text);
	}
	vector_each (file, &targets->files.objects) {
		add_place(places, count++, (*file)->path);
		object_list_add(files, *file);
	}
	if (targets->cgroup.folder)
		add_place(places, count++, targets->cgroup.folder);
	if (!count)
		buffer_add_string(places, targets->processes.count ? " in what the command ran" : " on this machine");
	if (targets->last_program)
		object_list_add(files, targets->last_program);
}

static bool is_about_provider(const struct demand *demand, const struct provider *provider)
{
	return match_provider(demand_provider(demand),
	                      &(struct probe_name){.provider = provider->name, .pid = MATCH_ANY_PID});
}

static bool add_missing_remarks(const struct demands *demands, const struct demand *demand, struct object *object,
                                struct error *error)
{
	bool has_added = false;

	list_each (provider, demands->program->providers) {
		list_each (remark, is_about_provider(demand, provider) ? provider->remarks : NULL) {
			if (remark->kind != REMARK_MISSING || !probe_patterns_match(remark->probes, demand->query.name) ||
			    !conditions_hold(remark, object, 0))
				continue;
			if (!strstr(error->text, remark->text))
				error_append(error, "\n  %s", remark->text);
			has_added = true;
		}
	}
	return has_added;
}

static void add_file_facts(const struct demands *demands, const struct demand *demand, const struct object_list *files,
                           struct error *error)
{
	vector_each (file, &files->objects) {
		bool has_notes = (*file)->sites.count || (*file)->dead_sites.count;

		if (!has_notes)
			error_append(error, "\n  %s has no static probes (no .note.stapsdt notes)", (*file)->path);
		if (!add_missing_remarks(demands, demand, *file, error) && !has_notes)
			error_append(error, "\n  a program gets them from <sys/sdt.h> (systemtap-sdt-dev) when it is built, often "
			                    "by an option such as --enable-dtrace");
	}
}

static void add_nearest(const struct roster *roster, const struct fixed_probes *fixed, const struct demand *demand,
                        struct error *error)
{
	struct suggestions suggestions = {.query = &demand->query};
	struct buffer line = {0};

	table_each (entry, &roster->attachments) {
		const struct selection *selection = &((const struct attachment *)entry->value)->selection;

		suggestions_offer_object(&suggestions, selection->object, selection->pid ? selection->pid : MATCH_ANY_PID);
	}
	if (!*demand->query.module)
		fixed_suggest(fixed, demand_provider(demand), &suggestions);
	suggestions_finish(&suggestions, &line);
	if (line.size)
		error_append(error, "\n  %s", buffer_text(&line));
	buffer_free(&line);
}

static void add_pid_facts(const struct roster *roster, const struct demand *demand, struct error *error)
{
	pid_t pid = match_query_pid(&demand->query);

	if (pid <= 0 || roster_is_named(roster, pid) || pid == targets_first_pid(roster->targets))
		return;
	if (!lineage_is_alive(pid))
		error_append(error, "\n  there is no process with pid %d", pid);
	else if (!roster->covers_machine)
		error_append(error, "\n  pid %d is not among the targets: add -p %d", pid, pid);
}

static void add_search_facts(const struct roster *roster, const struct demand *demand, struct object_list *files,
                             struct error *error)
{
	table_each (entry, &roster->attachments)
		object_list_add(files, ((const struct attachment *)entry->value)->selection.object);
	if (!calls_explain(demand, roster->covers_machine && !roster->named.pids.count, files, error))
		add_file_facts(roster->attacher.demands, demand, files, error);
	if (roster->unreadable_count)
		error_append(error, "\n  some mapped files could not be opened: run as root, or with CAP_SYS_PTRACE and "
		                    "CAP_CHECKPOINT_RESTORE");
	if (!roster->attacher.demands->is_listing && !roster->attacher.engine && !demand->skipped)
		error_append(error, "\n  -Z waits for a probe in code that is loaded later");
}

static int refuse(struct roster *roster, const struct fixed_probes *fixed, const struct demand *demand,
                  struct error *error)
{
	struct object_list files = {0};
	struct buffer places = {0};

	describe_search(roster, &places, &files);
	source_error(error, demand->description->position, "D_PDESC_ZERO", "no probe matches %s%s",
	             demand->description->text, buffer_text(&places));
	add_pid_facts(roster, demand, error);
	if (demand->skipped)
		error_append(error, "\n  left out: %s", demand->skipped);
	else
		add_nearest(roster, fixed, demand, error);
	if (provider_profile_is_meant(demand))
		error_append(error, "\n  a timer has a rate or a period of at least 200us, as in tick-1s or profile-997");
	else if (!fixed_has_provider(demand_provider(demand)))
		add_search_facts(roster, demand, &files, error);
	vector_free(&files.objects);
	buffer_free(&places);
	return -error->code;
}

int explain_unmatched(struct roster *roster, const struct fixed_probes *fixed, bool can_wait, struct error *error)
{
	struct demands *demands = roster->attacher.demands;

	vector_each (demand, &demands->items) {
		const char *provider = demand_provider(demand);

		if (demand->match_count || !demand->description->position.file)
			continue;
		if (is_kernel_provider(provider) && !demands->settings->zdefs)
			return source_error(error, demand->description->position, "D_PDESC_ZERO",
			                    "the kernel provider %s is not supported: sdttrace has static probes in programs, "
			                    "syscall, profile and dtrace",
			                    provider);
		if (is_kernel_provider(provider))
			demands_say_once(demands, "the kernel provider %s is not supported, and will not fire", provider);
		else if (!demands->settings->zdefs && (!can_wait || fixed_has_provider(provider)))
			return refuse(roster, fixed, demand, error);
		else if (can_wait && !demands->settings->quiet)
			demands_say_once(demands, "waiting for the command to load the probes that are not there yet");
	}
	return 0;
}

int explain_emptiness(struct roster *roster, struct error *error)
{
	const struct demands *demands = roster->attacher.demands;
	struct object_list files = {0};
	struct buffer places = {0};

	table_each (entry, &roster->attachments)
		if (((const struct attachment *)entry->value)->selection.sites.count)
			return 0;
	if (demands->program->clauses || (!roster->named.pids.count && !roster->targets->files.objects.count))
		return 0;
	describe_search(roster, &places, &files);
	error_set(error, ENOENT, "there are no probes%s", buffer_text(&places));
	add_file_facts(demands, demands->items.items, &files, error);
	vector_free(&files.objects);
	buffer_free(&places);
	return -ENOENT;
}

static bool shares_probes(struct roster *roster, pid_t child)
{
	struct object_list list = {0};
	struct error ignored;
	bool shares = false;

	process_find_objects(&roster->targets->catalog, child, &list, &ignored);
	table_each (entry, &roster->attachments) {
		const struct selection *selection = &((const struct attachment *)entry->value)->selection;

		vector_each (object, &list.objects)
			shares |= *object == selection->object && selection->sites.count;
	}
	vector_free(&list.objects);
	return shares;
}

void explain_children(struct roster *roster)
{
	struct pid_list family = {0};

	if (roster->is_wide || !roster->targets->request.pid_count || !roster->attachments.count)
		return;
	roster_list_members(roster, &family);
	size_t first = family.pids.count;
	lineage_add_descendants(&family);
	for (size_t i = first; i < family.pids.count && i < first + MAX_CHILDREN_EXAMINED; i++) {
		if (shares_probes(roster, family.pids.items[i])) {
			notice("child processes such as pid %d have the same probes, and are not traced; --children adds them",
			       family.pids.items[i]);
			break;
		}
	}
	vector_free(&family.pids);
}

static void tell_silence(struct demands *demands, const struct demand *demand)
{
	struct buffer text = {0};

	buffer_format(&text, "%s %s", demand->description->text,
	              demand->match_count ? "was attached, but never fired" : "never matched a probe");
	vector_each (hint, &demand->hints)
		buffer_format(&text, "\n  %s", *hint);
	demands_say_once(demands, "%s", buffer_text(&text));
	buffer_free(&text);
}

void explain_silence(struct roster *roster)
{
	struct demands *demands = roster->attacher.demands;
	const struct targets *targets = roster->targets;
	size_t count = 0;

	table_each (entry, &roster->attachments)
		attachment_collect(entry->value, roster->attacher.engine);
	vector_each (demand, &demands->items) {
		bool is_silent = demand->match_count ? demand->has_site && !demand->has_fixed && !demand->has_fired
		                                     : !is_kernel_provider(demand_provider(demand));

		if (is_silent && (count++ < MAX_SILENCES_TOLD || demand->hints.count))
			tell_silence(demands, demand);
	}
	if (count > MAX_SILENCES_TOLD)
		notice("in all, %zu descriptions never fired", count);
	if (count && !roster->is_wide && targets->watch && watch_fork_count(targets->watch))
		notice("child processes were started, and were not traced; --children adds them");
}
