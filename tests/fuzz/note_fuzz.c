/* The notes of a binary, from their bytes through the compiler. In the input, a form feed separates them. */
#include <stdint.h>
#include <stdlib.h>

#include "codegen/codegen.h"
#include "header/note.h"
#include "match/declared.h"
#include "provider/providers.h"

static const struct source_list *give_notes(void *notes, const struct description *description, bool needs_types)
{
	(void)description, (void)needs_types;
	return notes;
}

/* A note must leave no trace but its providers. */
static void compile(struct buffer *text)
{
	static const char script[] = "BEGIN {}";
	struct source note = {{"note", buffer_text(text), text->size}, SOURCE_UNTRUSTED, FIELD_NAME, NULL};
	struct source source = {{"script", script, sizeof(script) - 1}, SOURCE_SCRIPT, FIELD_NAME, NULL};
	struct source_list notes = {{&note, 1, 0}};
	struct compile_request request = {&source, 1, .find_builtin = codegen_find_builtin,
	                                  .matcher = matcher_for_compiler(&provider_sources),
	                                  .notes = {&notes, give_notes}};
	struct settings settings, before;
	struct error error;

	settings_init(&settings);
	memcpy(&before, &settings, sizeof(before));
	struct program *program = program_compile(&request, &settings, &error);
	if (!program || program->clause_count != 1 || program->variable_count || program->aggregation_count ||
	    memcmp((const char *)&before, (const char *)&settings, sizeof(before)) != 0)
		abort();
	list_each (provider, program->providers)
		if (provider->gates || provider->aliases || provider->remarks || provider->launchers)
			abort();
	program_free(program);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct note_reader reader = {0};
	struct buffer text = {0}, condensed = {0};
	struct error error;

	for (size_t start = 0; start < size;) {
		const uint8_t *end = memchr(bytes + start, '\f', size - start);
		size_t length = end ? (size_t)(end - bytes) - start : size - start;

		/* The seeds are plain D, which is tried with a good header too. */
		if (note_reader_add(&reader, bytes + start, length, &error)) {
			text.size = 0;
			buffer_add(&text, (char[]){NOTE_VERSION, 0}, 2);
			buffer_add(&text, bytes + start, length);
			note_reader_add(&reader, text.bytes, text.size, &error);
		}
		start += length + 1;
	}
	text.size = 0;
	note_reader_finish(&reader, &text);
	compile(&text);
	note_condense(&condensed, &(struct source_file){"note", buffer_text(&text), text.size}, NULL);
	buffer_free(&condensed);
	buffer_free(&text);
	return 0;
}
