/* Composes the errors about descriptions that match nothing. */
#include "session/explain.h"

#include <errno.h>

#include "elf/symbols.h"
#include "match/suggest.h"
#include "process/proc_status.h"
#include "provider/lacking.h"
#include "target/companions.h"

enum {
	MAX_PLACES_NAMED = 3
};

int explain_hazards(const struct match_set *matches, struct error *error)
{
	vector_each (request, &matches->requests.items) {
		const struct outcome *outcome = &matches->outcomes.items[request->index];

		if (outcome->names_hazard)
			return source_error(error, request->description->position, "D_PDESC_HAZARD",
			                    "not enabling %s; give -w to enable it anyway", outcome->skipped);
	}
	return 0;
}

static void add_place(struct buffer *places, size_t index, const char *text)
{
	if (index <= MAX_PLACES_NAMED)
		buffer_format(places, "%s%s", index ? ", " : " in ", index < MAX_PLACES_NAMED ? text : "...");
}

/* Writes where the search was, and lists the files in question, with or without probes. */
static void describe_search(const struct enabler *enabler, struct buffer *places, struct object_list *files)
{
	const struct targets *targets = enabler->targets;
	struct error ignored;
	size_t count = 0;

	vector_each (pid, &enabler->coverage.named.pids) {
		struct object *program = process_program(enabler->catalog, *pid, &ignored);
		char *text = memory_format("pid %d (%s)", *pid, program ? program->name : "gone");

		if (program || targets_find(targets, *pid))
			add_place(places, count++, text);
		if (program)
			object_list_add(files, program);
		free(text);
	}
	vector_each (file, &targets_files(targets)->objects) {
		add_place(places, count++, (*file)->path);
		object_list_add(files, *file);
	}
	if (targets_cgroup(targets))
		add_place(places, count++, targets_cgroup(targets)->folder);
	if (!count)
		buffer_add_string(places, targets_first_pid(targets) ? " in what the command ran" : " on this machine");
	if (tracker_last_program(enabler->tracker))
		object_list_add(files, tracker_last_program(enabler->tracker));
}

static bool has_provider(const struct object *object, const struct provider *provider)
{
	vector_each (site, &object->sites)
		if (strcmp(site->provider, provider->name) == 0)
			return true;
	return false;
}

/* Whether the file has no probes, and another one has those that its profile is about, as a companion does. */
static bool is_supplied(const struct program *program, struct object *object, const struct object_list *files)
{
	list_each (provider, object->sites.count ? NULL : program->providers)
		list_each (remark, provider->remarks)
			if (remark->kind == REMARK_MISSING && remark->conditions && conditions_hold(remark, object, NULL))
				vector_each (file, &files->objects)
					if (has_provider(*file, provider))
						return true;
	return false;
}

static void add_remark(const char *text, struct error *error)
{
	static const char placeholder[] = "$COMPANIONS";
	const char *found = strstr(text, placeholder);
	char *folder = companions_folder();

	if (found)
		error_append(error, "\n  %.*s%s%s", (int)(found - text), text, folder, found + strlen(placeholder));
	else
		error_append(error, "\n  %s", text);
	free(folder);
}

/* `told` has the texts that the error holds already. Returns whether any applies to the file. */
static bool add_missing_remarks(const struct program *program, const struct probe_query *query, struct object *object,
                                struct table *told, struct error *error)
{
	bool applies = false;

	list_each (provider, program->providers) {
		struct probe_name name = {.provider = provider->name, .pid = MATCH_ANY_PID};

		list_each (remark, match_provider(match_query_provider(query), &name) ? provider->remarks : NULL) {
			if (remark->kind != REMARK_MISSING || !probe_patterns_match(remark->probes, query->name) ||
			    !conditions_hold(remark, object, NULL))
				continue;
			if (!table_find(told, remark->text, strlen(remark->text)))
				add_remark(remark->text, error);
			table_put(told, remark->text, strlen(remark->text));
			applies = true;
		}
	}
	return applies;
}

static void add_note_facts(const struct program *program, const struct probe_query *query,
                           const struct object_list *files, struct error *error)
{
	struct table told = {0};

	vector_each (file, &files->objects) {
		bool has_notes = (*file)->sites.count || (*file)->dead_sites.count;

		if (is_supplied(program, *file, files))
			continue;
		if (!has_notes)
			error_append(error, "\n  %s has no static probes (no .note.stapsdt notes)", (*file)->path);
		if (!add_missing_remarks(program, query, *file, &told, error) && !has_notes)
			error_append(error, "\n  a program gets them from <sys/sdt.h> (systemtap-sdt-dev) when it is built, often "
			                    "by an option such as --enable-dtrace");
	}
	table_free(&told, NULL);
}

static void add_function_facts(const struct coverage *coverage, const struct outcome *outcome,
                               const struct object_list *files, struct error *error)
{
	if (coverage->scope == TARGET_MACHINE && !coverage->named.pids.count) {
		error_append(error, "\n  this provider needs a target: give -p, -c, --cgroup or --file");
		return;
	}
	vector_each (file, &files->objects)
		if ((*file)->is_program && !outcome->skipped && object_symbols(*file)->is_stripped)
			error_append(error, "\n  %s is stripped: without its debug file, only exported functions are known",
			             (*file)->path);
}

static void add_nearest(const struct match_set *matches, const struct probe_query *query, struct error *error)
{
	struct suggestions suggestions = {.query = query};
	struct site_list list = {0};
	struct buffer line = {0};

	table_each (entry, &matches->files) {
		const struct match_subject *subject = &((const struct matched_file *)entry->value)->matches->subject;

		list.sites.count = 0;
		match_list_sites(&matches->requests, subject, &list);
		vector_each (site, &list.sites)
			suggestions_offer_site(&suggestions, subject->object, site, subject->pid ? subject->pid : MATCH_ANY_PID);
	}
	vector_each (match, &matches->builtins.items) {
		struct probe_name name = builtin_name(match->source, &match->probe);

		if (!*query->module && match_name(match_query_provider(query), name.provider))
			suggestions_offer(&suggestions, &name);
	}
	suggestions_finish(&suggestions, &line);
	if (line.size)
		error_append(error, "\n  %s", buffer_text(&line));
	buffer_free(&line);
	site_list_free(&list);
}

static void add_pid_facts(const struct enabler *enabler, const struct probe_query *query, struct error *error)
{
	pid_t pid = match_query_pid(query);

	if (pid <= 0 || pid_list_has(&enabler->coverage.named, pid) || pid == targets_first_pid(enabler->targets))
		return;
	if (!process_is_alive(pid))
		error_append(error, "\n  there is no process with pid %d", pid);
	else if (enabler->coverage.scope != TARGET_MACHINE)
		error_append(error, "\n  pid %d is not among the targets: add -p %d", pid, pid);
}

static void add_search_facts(const struct enabler *enabler, const struct probe_request *request,
                             struct object_list *files, struct error *error)
{
	const struct probe_requests *requests = &enabler->matches->requests;
	const struct outcome *outcome = &enabler->matches->outcomes.items[request->index];

	table_each (entry, &enabler->matches->files)
		object_list_add(files, ((const struct matched_file *)entry->value)->matches->subject.object);
	if (query_named_source(&request->query, requests->sources))
		add_function_facts(&enabler->coverage, outcome, files, error);
	else
		add_note_facts(requests->program, &request->query, files, error);
	if (enabler->unreadable_count)
		error_append(error, "\n  some mapped files could not be opened: run as root, or with CAP_SYS_PTRACE and "
		                    "CAP_CHECKPOINT_RESTORE");
	if (requests->purpose == MATCH_TO_ENABLE && enabler->phase == ENABLER_MATCHING && !outcome->skipped)
		error_append(error, "\n  -Z waits for a probe in code that is loaded later");
}

/* Whether it names a provider whose probes lie in no file, so that no file can bring a match. */
static bool names_builtin_source(const struct probe_sources *sources, const struct probe_query *query)
{
	const struct probe_source *source = probe_sources_find(sources, match_query_provider(query));

	return source && (source->list_probes || source->search_probes);
}

static const char *find_hint(const struct probe_sources *sources, const struct probe_query *query)
{
	const char *hint = NULL;

	for (size_t i = 0; i < sources->count && !hint; i++)
		hint = sources->items[i]->hint ? sources->items[i]->hint(query) : NULL;
	return hint;
}

static int refuse(const struct enabler *enabler, const struct probe_request *request, struct error *error)
{
	const struct match_set *matches = enabler->matches;
	const char *skipped = matches->outcomes.items[request->index].skipped;
	const char *hint = find_hint(matches->requests.sources, &request->query);
	struct object_list files = {0};
	struct buffer places = {0};

	describe_search(enabler, &places, &files);
	source_error(error, request->description->position, "D_PDESC_ZERO", "no probe matches %s%s",
	             request->description->text, buffer_text(&places));
	add_pid_facts(enabler, &request->query, error);
	if (skipped)
		error_append(error, "\n  left out: %s", skipped);
	else
		add_nearest(matches, &request->query, error);
	if (hint)
		error_append(error, "\n  %s", hint);
	else if (!names_builtin_source(matches->requests.sources, &request->query))
		add_search_facts(enabler, request, &files, error);
	vector_free(&files.objects);
	buffer_free(&places);
	return -error->code;
}

int explain_unmatched(const struct enabler *enabler, bool can_wait, struct error *error)
{
	const struct match_set *matches = enabler->matches;
	const struct settings *settings = matches->requests.settings;

	vector_each (request, &matches->requests.items) {
		if (matches->outcomes.items[request->index].match_count || request->description == &description_of_everything ||
		    request->description->is_optional)
			continue;
		if (!settings->zdefs && providers_refuse(request->description, error))
			return -error->code;
		if (providers_refuse(request->description, NULL))
			diagnostics_notice_once(matches->diagnostics, "the kernel probe %s is not supported, and will not fire",
			                        request->description->text);
		else if (!settings->zdefs && (!can_wait || names_builtin_source(matches->requests.sources, &request->query)))
			return refuse(enabler, request, error);
		else if (can_wait && !settings->quiet)
			diagnostics_notice_once(matches->diagnostics,
			                        "waiting for the command to load the probes that are not there yet");
	}
	return 0;
}

int explain_emptiness(const struct enabler *enabler, struct error *error)
{
	const struct probe_requests *requests = &enabler->matches->requests;
	struct object_list files = {0};
	struct buffer places = {0};

	if (requests->program->clauses || enabler->matches->outcomes.items[0].has_site ||
	    (!enabler->coverage.named.pids.count && !targets_files(enabler->targets)->objects.count))
		return 0;
	describe_search(enabler, &places, &files);
	error_set(error, ENOENT, "there are no probes%s", buffer_text(&places));
	add_note_facts(requests->program, &requests->items.items[0].query, &files, error);
	vector_free(&files.objects);
	buffer_free(&places);
	return -ENOENT;
}
