/* Gathering D from files, folders, the binary itself and the command line. */
#include "session/sources.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "codegen/codegen.h"
#include "match/declared.h"
#include "provider/lacking.h"
#include "provider/providers.h"
#include "session/libraries.h"
#include "session/preprocess.h"
#include "session/scripts.h"
#include "util/file.h"

static void add(struct sources *sources, struct source_file file, enum source_kind kind, enum description_field field)
{
	vector_push(&sources->list, (struct source){.file = file, .kind = kind, .field = field});
}

static void add_built_in(struct sources *sources, const struct script *script, enum source_kind kind)
{
	add(sources, (struct source_file){script->name, script->text, script->size}, kind, FIELD_NAME);
}

static int read_script(const char *path, struct buffer *text, struct error *error)
{
	int descriptor = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);

	if (descriptor < 0) {
		error_from_errno(error, "cannot open script %s", path);
		return error_append(error, "%s", error->code == ENOENT ? "\n  --scripts lists the ready-made ones" : "");
	}
	int result = file_read_and_close(descriptor, PREPROCESS_MAX_SIZE, text);
	if (result == -EFBIG)
		return error_set(error, EFBIG, "script %s is larger than the limit of %d MiB", path, PREPROCESS_MAX_SIZE >> 20);
	if (result)
		return error_set(error, -result, "cannot read script %s: %s", path, strerror(-result));
	if (!strncmp(buffer_text(text), "\177ELF", 4))
		return error_set(error, ENOEXEC, "%s is a binary, not a D script; to see its probes: sdttrace -l --file %s",
		                 path, path);
	return 0;
}

static int add_file(struct sources *sources, const struct source_request *request, const char *path,
                    struct error *error)
{
	struct buffer text = {0};
	int result = read_script(path, &text, error);

	if (!result && request->preprocessor)
		result = preprocess(request, path, &text, error);
	if (!result) {
		const char *copy = arena_copy(&sources->arena, buffer_text(&text), text.size);

		add(sources, (struct source_file){path, copy, text.size}, SOURCE_SCRIPT, FIELD_NAME);
	}
	buffer_free(&text);
	return result;
}

static int is_library(const struct dirent *entry)
{
	return !fnmatch("*.d", entry->d_name, FNM_PERIOD);
}

static void move_back(struct source *place, struct source *source)
{
	struct source moved = *source;

	memmove(place + 1, place, (size_t)(source - place) * sizeof(*source));
	*place = moved;
}

static bool waits_for_any(const struct source *source, const struct source *first, const struct source *end)
{
	for (; first < end; first++)
		if (first != source && source_depends_on(&source->file, basename(first->file.name)))
			return true;
	return false;
}

/* Each place gets the first library that needs none of those still left. A cycle stays as it is. */
static void order_libraries(struct source *first, const struct source *end)
{
	for (; first < end; first++) {
		struct source *next = first;

		while (next < end && waits_for_any(next, first, end))
			next++;
		if (next == end)
			return;
		move_back(first, next);
	}
}

static int add_libraries(struct sources *sources, const struct source_request *request, const char *folder,
                         struct error *error)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_library, alphasort), result = 0;

	if (count < 0)
		return error_from_errno(error, "cannot read the library folder %s", folder);
	for (int i = 0; i < count; i++) {
		if (!result)
			result =
				add_file(sources, request, arena_format(&sources->arena, "%s/%s", folder, entries[i]->d_name), error);
		free(entries[i]);
	}
	free(entries);
	return result;
}

static int add_program(struct sources *sources, const struct source_request *request,
                       const struct program_option *program, struct error *error)
{
	if (!program->is_script) {
		struct source_file file = {"<description>", program->text, strlen(program->text)};

		add(sources, file, SOURCE_OPERAND, program->field);
		return 0;
	}
	const struct script *script = scripts_find(program->text);
	if (!script || !access(program->text, F_OK))
		return add_file(sources, request, program->text, error);
	add_built_in(sources, script, SOURCE_SCRIPT);
	return 0;
}

static const char *first_script_name(const struct source_request *request)
{
	for (size_t i = 0; i < request->program_count; i++)
		if (request->programs[i].is_script)
			return request->programs[i].text;
	return request->invoked_as;
}

/* Ready-made scripts use the same names. One alone keeps them, so that the user's clauses can share them. */
static void separate_ready_made(struct sources *sources)
{
	struct source *first = sources->list.items + sources->first_program,
				  *end = sources->list.items + sources->list.count;
	size_t count = 0;

	for (const struct source *source = first; source < end; source++)
		count += scripts_owning(source->file.name) != NULL;
	for (struct source *source = first; source < end && count > 1; source++) {
		if (!scripts_owning(source->file.name))
			continue;

		char *prefix = arena_format(&sources->arena, "%s_", source->file.name);

		*strchr(prefix, '/') = '_';
		source->prefix = prefix;
	}
}

static int add_programs(struct sources *sources, const struct source_request *request, struct error *error)
{
	vector_push(&sources->macro_arguments, first_script_name(request));
	vector_each (argument, &request->macro_arguments)
		vector_push(&sources->macro_arguments, *argument);
	sources->first_program = (uint32_t)sources->list.count;
	for (size_t i = 0; i < request->program_count; i++)
		if (add_program(sources, request, &request->programs[i], error))
			return -error->code;
	separate_ready_made(sources);
	return 0;
}

/* They go before `first`, the first source that is not built in. */
static void add_named_libraries(struct sources *sources, size_t first)
{
	const struct script *library;
	unsigned named = 0;

	for (size_t i = first; i < sources->list.count; i++)
		named |= libraries_named_in(sources->list.items[i].file.text, sources->list.items[i].file.size);
	for (size_t i = 1; i < sources->macro_arguments.count; i++)
		named |= libraries_named_in(sources->macro_arguments.items[i], strlen(sources->macro_arguments.items[i]));
	for (size_t i = 0; (library = libraries_at(i)); i++) {
		if (!(named >> i & 1))
			continue;
		add_built_in(sources, library, SOURCE_PROFILE);
		move_back(&sources->list.items[first++], &sources->list.items[sources->list.count - 1]);
		sources->first_program++;
	}
}

int sources_read(struct sources *sources, const struct source_request *request, struct error *error)
{
	const struct script *script;

	for (size_t i = 0; (script = scripts_at(i)); i++)
		if (script_is_profile(script))
			add_built_in(sources, script, SOURCE_PROFILE);
	size_t first_library = sources->list.count;
	vector_each (folder, &request->library_folders)
		if (add_libraries(sources, request, *folder, error))
			return -error->code;
	if (sources->list.count > first_library)
		order_libraries(sources->list.items + first_library, sources->list.items + sources->list.count);
	if (add_programs(sources, request, error))
		return -error->code;
	add_named_libraries(sources, first_library);
	return 0;
}

int sources_read_declarations(struct sources *sources, const struct source_request *request, struct error *error)
{
	if (add_programs(sources, request, error))
		return -error->code;
	vector_each (source, &sources->list)
		source->kind = SOURCE_DECLARATIONS;
	return 0;
}

struct compile_request sources_compile_request(const struct sources *sources, const struct diagnostics *diagnostics)
{
	struct matcher matcher = matcher_for_compiler(&provider_sources);

	matcher.refuses = providers_refuse;
	return (struct compile_request){
		.sources = sources->list.items,
		.source_count = sources->list.count,
		.macro_arguments = sources->macro_arguments.items,
		.macro_argument_count = sources->macro_arguments.count,
		.find_builtin = codegen_find_builtin,
		.matcher = matcher,
		.diagnostics = diagnostics,
	};
}

void sources_free(struct sources *sources)
{
	vector_free(&sources->list);
	vector_free(&sources->macro_arguments);
	arena_free(&sources->arena);
}
