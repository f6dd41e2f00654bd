/* Searches as far as matching is going to, and reads the notes of what the catalog then holds. */
#include "session/declarations.h"

#include "header/note.h"
#include "session/sources.h"

static int read_notes(const struct object *object, struct buffer *text, struct error *error)
{
	struct note_reader reader = {0};
	const void *note;
	size_t size;
	int result = 0;

	for (size_t i = 0; !result && (note = object_find_note(object, NOTE_OWNER, NOTE_TYPE, i, &size)); i++)
		result = note_reader_add(&reader, note, size, error);
	note_reader_finish(&reader, text);
	return result;
}

static void add_note(struct declarations *declarations, const struct object *object)
{
	struct buffer text = {0};
	struct error error;

	if (read_notes(object, &text, &error)) {
		diagnostics_notice(declarations->diagnostics, "ignoring the declarations in %s: %s", object->path, error.text);
	} else if (text.size) {
		struct source_file file = {arena_format(&declarations->arena, "%s(.note.sdttrace)", object->path),
		                           arena_copy(&declarations->arena, text.bytes, text.size), text.size};

		vector_push(&declarations->found.items, (struct source){file, SOURCE_UNTRUSTED, FIELD_NAME, NULL});
	}
	buffer_free(&text);
}

static void add_new_notes(struct declarations *declarations)
{
	table_each (entry, &declarations->catalog->objects) {
		const struct object *object = entry->value;

		if (!object->sites.count || table_find(&declarations->examined, &object->identity, sizeof(object->identity)))
			continue;
		table_put(&declarations->examined, &object->identity, sizeof(object->identity));
		add_note(declarations, object);
	}
}

/* Frees the list. Failures are left for matching to report. */
static void search_processes(struct declarations *declarations, struct pid_list processes)
{
	struct error ignored;

	vector_each (pid, &processes.pids)
		process_find_objects(declarations->catalog, *pid, &declarations->members, &ignored);
	vector_free(&processes.pids);
}

/* Those of the scope; but of the whole machine, only the targets. */
static void search_members(struct declarations *declarations, enum target_scope scope)
{
	struct coverage coverage = {.scope = scope, .is_searching = scope != TARGET_MACHINE};
	struct pid_list members = {0};

	targets_each (target, declarations->targets)
		vector_push(&coverage.named.pids, target->pid);
	coverage_list(&coverage, declarations->targets, NULL, &members);
	coverage_free(&coverage);
	search_processes(declarations, members);
}

/* Whether a file that has been found has the query's provider, or if it names none, its probe. */
static bool is_found(const struct declarations *declarations, const struct probe_query *query, pid_t pid)
{
	const char *provider = match_query_provider(query);

	vector_each (object, &declarations->members.objects) {
		vector_each (site, &(*object)->sites) {
			struct probe_name name = match_site_name(*object, site, pid);

			if (match_probe(query, &name) || (*provider && match_provider(provider, &name)))
				return true;
		}
	}
	return false;
}

/* Searches the nearer places, and returns whether the machine has to be searched too. */
static bool search_for(struct declarations *declarations, const struct probe_query *query, bool needs_types)
{
	const struct target_request *request = targets_request(declarations->targets);
	enum target_scope scope = targets_scope(declarations->targets, declarations->settings->system_scope);
	bool is_tracing = declarations->depth == SEARCH_AS_TRACING;

	if (scope == TARGET_PROCESSES || declarations->machine->is_scanned ||
	    query_named_source(query, declarations->sources) || (declarations->depth == SEARCH_FOR_TYPES && !needs_types))
		return false;
	if (scope != TARGET_MACHINE) {
		if (!declarations->has_members)
			search_members(declarations, scope);
		declarations->has_members = true;
		return (needs_types || (is_tracing && !request->command_count)) &&
		       !is_found(declarations, query, MATCH_ANY_PID);
	}

	struct pid_list named = {0};
	pid_t pid = query_living_pid(query);

	if (pid)
		vector_push(&named.pids, pid);
	search_processes(declarations, named);
	if (pid && is_found(declarations, query, pid) && !is_found(declarations, query, MATCH_NO_PID))
		return false;
	return is_tracing || !request->file_count;
}

static const struct source_list *find(void *context, const struct description *description, bool needs_types)
{
	struct declarations *declarations = context;
	struct probe_query query = query_of(description ? description : &description_of_everything);

	if (!description)
		search_members(declarations, TARGET_PROCESSES);
	if ((description || declarations->depth == SEARCH_EVERYWHERE) && search_for(declarations, &query, needs_types))
		machine_files_get(declarations->machine, declarations->catalog);
	add_new_notes(declarations);
	return &declarations->found;
}

struct note_finder declarations_finder(struct declarations *declarations)
{
	return (struct note_finder){declarations, find};
}

static const struct source_list *find_nothing_more(void *context, const struct description *description,
                                                   bool needs_types)
{
	(void)description;
	(void)needs_types;
	return context;
}

struct program *declarations_of_file(const struct object *object, const struct settings *settings)
{
	struct declarations declarations = {0};
	struct compile_request request = sources_compile_request(&(struct sources){0}, NULL);
	struct settings copy = *settings;
	struct error ignored;

	add_note(&declarations, object);
	request.notes = (struct note_finder){&declarations.found, find_nothing_more};

	struct program *program = declarations.found.items.count ? program_compile(&request, &copy, &ignored) : NULL;

	declarations_free(&declarations);
	return program;
}

void declarations_free(struct declarations *declarations)
{
	vector_free(&declarations->found.items);
	vector_free(&declarations->members.objects);
	table_free(&declarations->examined, NULL);
	arena_free(&declarations->arena);
}
