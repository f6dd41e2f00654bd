/* Gathering D from files, folders, the binary itself and the command line. */
#include "session/sources.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "cli/messages.h"
#include "codegen/codegen.h"
#include "header/note.h"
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

static int add_file(struct sources *sources, const struct options *options, const char *path, struct error *error)
{
	struct buffer text = {0};
	int result = read_script(path, &text, error);

	if (!result && options->preprocess)
		result = preprocess(options, path, &text, error);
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

static bool depends_on(const struct source *source, const struct source *library)
{
	static const char pragma[] = "depends_on library";
	const char *name = basename(library->file.name);

	for (const char *at = source->file.text; (at = strstr(at, pragma));) {
		at += strlen(pragma);
		at += strspn(at, " \t");
		if (strcspn(at, " \t\r\n") == strlen(name) && !strncmp(at, name, strlen(name)))
			return true;
	}
	return false;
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
		if (first != source && depends_on(source, first))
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

static int add_libraries(struct sources *sources, const struct options *options, const char *folder,
                         struct error *error)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_library, alphasort), result = 0;

	if (count < 0)
		return error_from_errno(error, "cannot read the library folder %s", folder);
	for (int i = 0; i < count; i++) {
		if (!result)
			result =
				add_file(sources, options, arena_format(&sources->arena, "%s/%s", folder, entries[i]->d_name), error);
		free(entries[i]);
	}
	free(entries);
	return result;
}

static int add_program(struct sources *sources, const struct options *options, const struct program_option *program,
                       struct error *error)
{
	if (!program->is_script) {
		struct source_file file = {"<description>", program->text, strlen(program->text)};

		add(sources, file, SOURCE_OPERAND, program->field);
		return 0;
	}
	const struct script *script = scripts_find(program->text);
	if (!script || !access(program->text, F_OK))
		return add_file(sources, options, program->text, error);
	add_built_in(sources, script, SOURCE_SCRIPT);
	return 0;
}

static int add_programs(struct sources *sources, const struct options *options, struct error *error)
{
	sources->first_program = (uint32_t)sources->list.count;
	vector_each (program, &options->programs)
		if (add_program(sources, options, program, error))
			return -error->code;
	return 0;
}

int sources_read(struct sources *sources, const struct options *options, struct error *error)
{
	const struct script *script;

	for (size_t i = 0; (script = scripts_at(i)); i++)
		if (script_is_profile(script))
			add_built_in(sources, script, SOURCE_PROFILE);
	size_t first_library = sources->list.count;
	vector_each (folder, &options->library_folders)
		if (add_libraries(sources, options, *folder, error))
			return -error->code;
	if (sources->list.count > first_library)
		order_libraries(sources->list.items + first_library, sources->list.items + sources->list.count);
	return add_programs(sources, options, error);
}

int sources_read_declarations(struct sources *sources, const struct options *options, struct error *error)
{
	if (add_programs(sources, options, error))
		return -error->code;
	vector_each (source, &sources->list)
		source->kind = SOURCE_DECLARATIONS;
	return 0;
}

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

/* It goes first, since later declarations win, and a binary must not overrule a profile or the user. */
static void add_note(struct sources *sources, const struct object *object)
{
	struct buffer text = {0};
	struct error error;

	if (read_notes(object, &text, &error)) {
		notice("ignoring the declarations in %s: %s", object->path, error.text);
	} else if (text.size) {
		struct source_file file = {arena_format(&sources->arena, "%s(.note.sdttrace)", object->path),
		                           arena_copy(&sources->arena, text.bytes, text.size), text.size};

		add(sources, file, SOURCE_UNTRUSTED, FIELD_NAME);
		move_back(sources->list.items, &sources->list.items[sources->list.count - 1]);
		sources->first_program++;
	}
	buffer_free(&text);
}

bool sources_add_notes(struct sources *sources, const struct catalog *catalog)
{
	size_t count = sources->list.count;

	table_each (entry, &catalog->objects) {
		const struct object *object = entry->value;

		if (!object->sites.count || table_find(&sources->examined, &object->identity, sizeof(object->identity)))
			continue;
		table_put(&sources->examined, &object->identity, sizeof(object->identity));
		add_note(sources, object);
	}
	return sources->list.count > count;
}

bool sources_mention(const struct sources *sources, const char *text)
{
	for (size_t i = sources->first_program; i < sources->list.count; i++)
		if (strstr(sources->list.items[i].file.text, text))
			return true;
	return false;
}

static const char *first_script_name(const struct options *options)
{
	vector_each (program, &options->programs)
		if (program->is_script)
			return program->text;
	return options->invoked_as;
}

struct program *sources_compile(const struct sources *sources, struct options *options, pid_t target,
                                struct error *error)
{
	struct words arguments = {0};

	vector_push(&arguments, first_script_name(options));
	vector_each (operand, &options->operands)
		vector_push(&arguments, *operand);

	struct diagnostics messages = messages_to_stderr(false);
	struct compile_request request = {
		.diagnostics = &messages,
		.sources = sources->list.items,
		.source_count = sources->list.count,
		.macro_arguments = arguments.items,
		.macro_argument_count = arguments.count,
		.target = target,
		.find_builtin = codegen_find_builtin,
	};
	struct program *program = program_compile(&request, &options->settings, error);
	vector_free(&arguments);
	return program;
}

void sources_free(struct sources *sources)
{
	vector_free(&sources->list);
	table_free(&sources->examined, NULL);
	arena_free(&sources->arena);
}
