/* Between a provider's D and the notes that carry it. */
#include "header/note.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>

#include "util/bom.h"
#include "util/vector.h"

enum {
	HEADER_SIZE = 2
};

int note_reader_add(struct note_reader *reader, const void *note, size_t size, struct error *error)
{
	const unsigned char *bytes = note;

	if (size && bytes[0] != NOTE_VERSION)
		return error_set(error, ENOTSUP, "its note has version %u, and this sdttrace reads version %d", bytes[0],
		                 NOTE_VERSION);
	if (size < HEADER_SIZE || bytes[1] >= NOTE_ORDERS || memchr(bytes + HEADER_SIZE, '\0', size - HEADER_SIZE))
		return error_set(error, EINVAL, "its note is malformed");
	if (++reader->count > NOTE_MAX_COUNT || size > NOTE_MAX_SIZE - reader->size)
		return error_set(error, E2BIG, "it has over %d notes or %d KiB in them", NOTE_MAX_COUNT, NOTE_MAX_SIZE >> 10);
	if (table_find(&reader->seen, note, size))
		return 0;

	table_put(&reader->seen, note, size);
	reader->size += size;
	buffer_add(&reader->texts[bytes[1]], bytes + HEADER_SIZE, size - HEADER_SIZE);
	buffer_add_char(&reader->texts[bytes[1]], '\n');
	return 0;
}

void note_reader_finish(struct note_reader *reader, struct buffer *text)
{
	for (size_t order = 0; order < NOTE_ORDERS; order++) {
		buffer_add(text, reader->texts[order].bytes, reader->texts[order].size);
		buffer_free(&reader->texts[order]);
	}
	table_free(&reader->seen, NULL);
}

/* The length of the comment, line splice or blank at the start of `text`, or 0. */
static size_t space_length(const char *text)
{
	if (!strncmp(text, "/*", 2)) {
		const char *end = strstr(text + 2, "*/");

		return end ? (size_t)(end + 2 - text) : strlen(text);
	}
	if (!strncmp(text, "//", 2))
		return strcspn(text, "\n");
	if (*text == '\\' && text[1 + (text[1] == '\r')] == '\n')
		return 2 + (text[1] == '\r');
	return *text != '\n' && isspace((unsigned char)*text);
}

/* The length of the string or character constant at the start of `text`, or 1. */
static size_t token_length(const char *text)
{
	size_t length = 1;

	if (*text != '"' && *text != '\'')
		return 1;
	while (text[length] && text[length] != *text && text[length] != '\n')
		length += text[length] == '\\' && text[length + 1] ? 2 : 1;
	return length + (text[length] == *text);
}

/* Returns the start of the next line. */
static const char *condense_line(struct buffer *line, const char *text)
{
	bool follows_space = false;

	while (*text && *text != '\n') {
		size_t space = space_length(text), length = space ? space : token_length(text);

		if (!space && follows_space && line->size)
			buffer_add_char(line, ' ');
		if (!space)
			buffer_add(line, text, length);
		follows_space = space;
		text += length;
	}
	return text + (*text == '\n');
}

static bool is_kept(const char *line)
{
	return *line == '#' ? strstr(line, "pragma D attributes") != NULL : *line != '\0';
}

/* The compiler works on a copy of each file. */
static void blank_keys(char *text, const struct source_file *file, const struct provider *providers)
{
	list_each (provider, providers) {
		list_each (key, provider->keys) {
			if (strcmp(key->position.file->text, file->text) != 0)
				continue;
			for (uint32_t at = key->position.offset; at < key->end_offset; at++)
				text[at] = text[at] == '\n' ? '\n' : ' ';
		}
	}
}

void note_condense(struct buffer *out, const struct source_file *file, const struct provider *providers)
{
	struct buffer line = {0};
	char *copy = memory_string(file->text);
	const char *text = copy + bom_length(copy);

	blank_keys(copy, file, providers);
	while (*text) {
		line.size = 0;
		text = condense_line(&line, text);
		if (is_kept(buffer_text(&line)))
			buffer_format(out, "%s\n", buffer_text(&line));
	}
	buffer_free(&line);
	free(copy);
}
