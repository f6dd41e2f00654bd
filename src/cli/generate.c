/* From a provider file to the file that -h or -G writes. */
#include "cli/generate.h"

#include <errno.h>

#include "header/empty_object.h"
#include "header/header.h"
#include "header/note.h"
#include "session/sources.h"
#include "util/replace.h"

static int write_header(const struct sources *sources, const struct program *program, const char *name,
                        struct buffer *out, struct error *error)
{
	struct buffer declarations = {0};
	int result;

	vector_each (source, &sources->list)
		note_condense(&declarations, source->file.text);
	if (!program->providers)
		result = error_set(error, EINVAL, "%s declares no provider, such as: provider myapp { probe start(int id); };",
		                   name);
	else if (declarations.size > NOTE_MAX_SIZE / 2)
		result = error_set(error, E2BIG, "%s has over %d KiB of declarations", name, NOTE_MAX_SIZE / 2 >> 10);
	else
		result = header_write(out, program->providers, buffer_text(&declarations), error);
	buffer_free(&declarations);
	return result;
}

static int make_header(struct options *options, struct buffer *out, struct error *error)
{
	struct source_request names = options_sources(options);
	struct sources sources = {0};
	struct program *program = NULL;

	if (!sources_read_declarations(&sources, &names, error)) {
		struct compile_request request = sources_compile_request(&sources, NULL);

		program = program_compile(&request, &options->settings, error);
	}
	int result = program ? write_header(&sources, program, options->programs.items[0].text, out, error) : -error->code;
	program_free(program);
	sources_free(&sources);
	return result;
}

static int save(struct options *options, const char *suffix, const struct buffer *contents, struct error *error)
{
	const char *script = options->programs.items[0].text, *path = options->output_path;

	if (!path) {
		const char *name = basename(script), *dot = strrchr(name, '.');

		if (!dot || strcmp(dot, ".d") != 0)
			return error_set(error, EINVAL, "%s does not end in .d, so name the output with -o FILE", script);
		path = arena_format(&options->arena, "%.*s%s", (int)(dot - name), name, suffix);
	}
	return replace_file(path, contents->bytes, contents->size) ? error_from_errno(error, "cannot write %s", path) : 0;
}

int generate_header(struct options *options, struct error *error)
{
	struct buffer header = {0};
	bool has_failed = make_header(options, &header, error) || save(options, ".h", &header, error);

	buffer_free(&header);
	return has_failed ? STATUS_ERROR : STATUS_OK;
}

/* The header is made only to find the file's mistakes. */
int generate_object(struct options *options, struct error *error)
{
	const char *model = options->operands.count ? options->operands.items[0] : NULL;
	struct buffer header = {0}, object = {0};

	options->operands.count = 0;
	bool has_failed = make_header(options, &header, error) ||
	                  empty_object_write(&object, model, options->is_32_bit, error) ||
	                  save(options, ".o", &object, error);
	buffer_free(&header);
	buffer_free(&object);
	return has_failed ? STATUS_ERROR : STATUS_OK;
}
