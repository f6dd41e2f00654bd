/* From a provider file to the file that -h or -G writes. */
#include "cli/generate.h"

#include <errno.h>

#include "cli/messages.h"
#include "cli/systemtap.h"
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
		note_condense(&declarations, &source->file, program->providers);
	if (declarations.size > NOTE_MAX_SIZE / 2)
		result = error_set(error, E2BIG, "%s has over %d KiB of declarations", name, NOTE_MAX_SIZE / 2 >> 10);
	else
		result = header_write(out, program->providers, buffer_text(&declarations), error);
	buffer_free(&declarations);
	return result;
}

/* Replaces each source with as much of it as is D. */
static void mend(struct sources *sources, struct settings *settings, const struct diagnostics *diagnostics)
{
	struct compile_request request = sources_compile_request(sources, diagnostics);
	struct buffer *texts = memory_new(sources->list.count, sizeof(*texts));

	sources_mend(&request, settings, texts);
	for (size_t i = 0; i < sources->list.count; i++) {
		sources->list.items[i].file.text = arena_copy(&sources->arena, buffer_text(&texts[i]), texts[i].size);
		sources->list.items[i].file.size = texts[i].size;
		buffer_free(&texts[i]);
	}
	free(texts);
}

/* `diagnostics` hears of what is left out. */
static int make_header(struct options *options, const struct diagnostics *diagnostics, struct buffer *out,
                       struct error *error)
{
	struct source_request names = options_sources(options);
	const char *name = options->programs.items[0].text;
	struct sources sources = {0};
	struct program *program = NULL;

	names.macro_arguments.count = 0; /* the operands are object files */
	if (!sources_read_declarations(&sources, &names, error)) {
		mend(&sources, &options->settings, diagnostics);
		struct compile_request request = sources_compile_request(&sources, NULL);

		program = program_compile(&request, &options->settings, error);
	}
	int result = program ? write_header(&sources, program, name, out, error) : -error->code;
	program_free(program);
	sources_free(&sources);
	return result;
}

static int save(struct options *options, const char *suffix, const struct buffer *contents, struct error *error)
{
	const char *script = options->programs.items[0].text, *path = options->output_path;

	if (!path) {
		const char *name = basename(script), *dot = strrchr(name, '.');

		path = arena_format(&options->arena, "%.*s%s", (int)(dot ? (size_t)(dot - name) : strlen(name)), name, suffix);
		if (!strcmp(name, "-") || !strcmp(name, path))
			return error_set(error, EINVAL, "%s does not end in .d, so name the output with -o FILE", script);
	}
	return replace_file(path, contents->bytes, contents->size) ? error_from_errno(error, "cannot write %s", path) : 0;
}

int generate_header(struct options *options, struct error *error)
{
	struct diagnostics diagnostics = messages_to_stderr(false);
	struct buffer header = {0};
	bool has_failed = make_header(options, &diagnostics, &header, error) || save(options, ".h", &header, error);

	buffer_free(&header);
	return has_failed ? STATUS_ERROR : STATUS_OK;
}

static int make_object(struct options *options, struct buffer *out, struct error *error)
{
	const char *model = options->operands.count ? options->operands.items[0] : NULL;

	if (!model && systemtap_has_compiler())
		return systemtap_compile_empty(&options->arena, out, error);
	return empty_object_write(out, model, options->is_32_bit, error);
}

/* The header is made only to find the file's mistakes. */
int generate_object(struct options *options, struct error *error)
{
	struct buffer header = {0}, object = {0};
	bool has_failed = make_header(options, NULL, &header, error) || make_object(options, &object, error) ||
	                  save(options, ".o", &object, error);

	buffer_free(&header);
	buffer_free(&object);
	return has_failed ? STATUS_ERROR : STATUS_OK;
}
