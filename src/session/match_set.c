/* Keeps each file's matches, and what follows from all of them together. */
#include "session/match_set.h"

#include "process/process.h"
#include "session/declarations.h"

struct file_key {
	const struct object *object;
	int64_t pid;
};

void match_set_init(struct match_set *set, const struct program *program, const struct settings *settings,
                    const struct probe_sources *sources, enum match_purpose purpose,
                    const struct diagnostics *diagnostics)
{
	*set = (struct match_set){.diagnostics = purpose == MATCH_TO_LIST ? NULL : diagnostics};
	requests_init(&set->requests, program, settings, sources, purpose);
	builtin_matches_init(&set->builtins, &set->requests);
	probe_ids_init(&set->ids, program, &set->builtins);
	outcomes_init(&set->outcomes, &set->requests, &set->builtins);
	vector_each (request, &set->requests.items) {
		bool has_builtin_in_targets = set->outcomes.items[request->index].has_builtin_in_targets;

		request->fires_in_tracer = !request_is_open(request) && !has_builtin_in_targets;
		if (request->clause->uses_self && has_builtin_in_targets)
			set->needs[0].leaves = set->needs[1].leaves = true;
	}
}

static void free_file(void *value)
{
	struct matched_file *file = value;

	vector_each (matches, &file->entity_sites)
		file_matches_free(*matches);
	vector_free(&file->entity_sites);
	file_matches_free(file->matches);
	free(file);
}

void match_set_free(struct match_set *set)
{
	table_free(&set->files, free_file);
	for (size_t i = 0; i < ARRAY_SIZE(set->needs); i++)
		vector_free(&set->needs[i].ends);
	outcomes_free(&set->outcomes);
	probe_ids_free(&set->ids);
	vector_each (program, &set->late_declarations)
		program_free(*program);
	vector_free(&set->late_declarations);
	builtin_matches_free(&set->builtins);
	requests_free(&set->requests);
}

/* What cannot be read stays empty, and so unknown. */
static struct process_words read_words(const struct match_subject *subject)
{
	struct process_words words = {0};

	if (subject->pid && (subject->object->sites.count || subject->takes_functions)) {
		process_read_file(subject->pid, "environ", &words.environment);
		process_read_file(subject->pid, "cmdline", &words.arguments);
	}
	return words;
}

static void free_words(struct process_words *words)
{
	buffer_free(&words->environment);
	buffer_free(&words->arguments);
}

static void give_id(struct match_set *set, const struct match_subject *subject, const struct site *site)
{
	struct probe_name name = match_site_name(subject->object, site, subject->pid);

	probe_ids_add(&set->ids, &name);
}

/* It is too late for args[], but not for naming and showing the arguments of a clause with no body. */
static void declare_late(struct match_set *set, const struct file_matches *matches)
{
	struct program *program = NULL;
	bool is_used = false;

	vector_each (matched, &matches->sites) {
		struct probe_name name = matched_site_name(matches, matched);

		if (matched->site.kind != SITE_STATIC || probe_ids_find(&set->ids, &name)->declaration)
			continue;
		if (!program && !(program = declarations_of_file(matches->subject.object, set->requests.settings)))
			return;
		is_used |= probe_ids_declare(&set->ids, &name, program->providers);
	}
	if (is_used)
		vector_push(&set->late_declarations, program);
	else
		program_free(program);
}

/* Adds the files of the process that were matched earlier to those that come with this one. */
static struct object_list list_neighbours(const struct match_set *set, const struct match_subject *subject)
{
	struct object_list list = {0};

	if (!subject->pid || !requests_want_functions(&set->requests))
		return list;
	table_each (entry, &set->files) {
		const struct file_matches *matches = ((const struct matched_file *)entry->value)->matches;

		if (matches && matches->subject.pid == subject->pid)
			vector_push(&list.objects, matches->subject.object);
	}
	for (size_t i = 0; subject->neighbours && i < subject->neighbours->objects.count; i++)
		vector_push(&list.objects, subject->neighbours->objects.items[i]);
	return list;
}

struct matched_file *match_set_add(struct match_set *set, struct match_subject subject)
{
	struct file_key key = {subject.object, subject.pid};
	struct table_entry *entry = table_put(&set->files, &key, sizeof(key));

	if (entry->value)
		return NULL;

	struct matched_file *file = entry->value = memory_new(1, sizeof(*file));
	struct process_words words = read_words(&subject);

	/* Every static probe gets an id, so that -i means the same as in a listing. Of functions there are too many. */
	vector_each (site, &subject.object->sites)
		give_id(set, &subject, site);

	struct object_list neighbours = list_neighbours(set, &subject);

	subject.words = &words;
	subject.neighbours = &neighbours;
	file->matches = match_file(&set->requests, &set->ids, subject);
	vector_free(&neighbours.objects);
	free_words(&words);
	vector_each (matched, &file->matches->sites)
		give_id(set, &subject, &matched->site);
	declare_late(set, file->matches);
	outcomes_add(&set->outcomes, file->matches, &set->ids, set->diagnostics);

	const struct entity_needs *needs = &file->matches->needs;

	set->needs_version += entity_needs_add(&set->needs[subject.pid != 0], needs);
	set->needs_version +=
		entity_needs_add(&set->needs[subject.pid == 0], &(struct entity_needs){.leaves = needs->leaves});
	return file;
}

static void note_static_sites(const struct file_matches *matches, struct table *offsets)
{
	vector_each (matched, &matches->sites)
		if (matched->site.kind == SITE_STATIC)
			table_put(offsets, &matched->site.offset, sizeof(matched->site.offset));
}

static void note_enabled(const struct matched_file *file, struct table *offsets)
{
	if (!file)
		return;
	note_static_sites(file->matches, offsets);
	vector_each (matches, &file->entity_sites)
		note_static_sites(*matches, offsets);
}

const struct file_matches *match_set_add_entity_sites(struct match_set *set, struct matched_file *file)
{
	struct match_subject subject = file->matches->subject;
	const struct entity_needs *needs = &set->needs[subject.pid != 0];
	struct table enabled = {0};

	if (!needs->ends.count || !subject.object->sites.count)
		return NULL;
	note_enabled(file, &enabled);
	/* A second uprobe there would free the entity before the first one's clauses had run. */
	if (subject.is_addition)
		note_enabled(table_get(&set->files, &(struct file_key){subject.object, 0}, sizeof(struct file_key)), &enabled);

	struct process_words words = read_words(&subject);

	subject.words = &words;

	struct file_matches *matches = match_entity_sites(&set->requests, subject, needs, &enabled);

	free_words(&words);
	table_free(&enabled, NULL);
	if (!matches->sites.count) {
		file_matches_free(matches);
		return NULL;
	}
	vector_push(&file->entity_sites, matches);
	return matches;
}

void match_set_remove(struct match_set *set, struct matched_file *file)
{
	struct file_key key = {file->matches->subject.object, file->matches->subject.pid};

	table_remove(&set->files, table_find(&set->files, &key, sizeof(key)));
	free_file(file);
}
