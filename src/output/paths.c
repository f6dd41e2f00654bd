/* Folding rows into paths. */
#include "output/paths.h"

#include "output/groups.h"

static void start_frame(struct buffer *path)
{
	if (path->size && path->bytes[path->size - 1] != ';')
		buffer_add_char(path, ';');
}

/* Appends a key as frames. Semicolons in a string key separate frames, and are kept. Those in a symbol's name are
 * replaced. */
static void add_frames(struct buffer *path, const struct style *style, const struct value *value)
{
	start_frame(path);

	size_t start = path->size, end = start;

	text_add_plain(path, style, value);
	for (size_t at = start; at < path->size; at++) {
		char byte = path->bytes[at];

		if (byte == ';' && value->kind != VALUE_TEXT)
			byte = ':';
		if (byte != ';' || (end > 0 && path->bytes[end - 1] != ';'))
			path->bytes[end++] = (char)(byte == '\n' || byte == '\r' ? ' ' : byte);
	}
	path->size = end;
}

static void add_stack(struct buffer *path, const struct style *style, const struct value *stack)
{
	struct buffer frames = text_frames(style, VALUE_SYMBOL, stack);

	for (size_t end = frames.size, start; end > 0; end = start) {
		const char *before = memrchr(frames.bytes, '\0', end - 1);

		start = before ? (size_t)(before + 1 - frames.bytes) : 0;
		start_frame(path);
		/* A language's frames always have lines, which would split each of its functions. */
		if (!style->settings->lines && !strchr(frames.bytes + start, '`'))
			text_split_frame(frames.bytes + start, &(struct symbol_names){0});
		for (const char *at = frames.bytes + start; *at; at++)
			buffer_add_char(path, (char)(*at == ';' ? ':' : *at == '\n' || *at == '\r' ? ' ' : *at));
	}
	buffer_free(&frames);
}

static void name_path(struct buffer *path, const struct style *style, const struct value *keys, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct value key = value_as_text(&keys[i]);

		(key.kind == VALUE_STACK ? add_stack : add_frames)(path, style, &key);
	}
	path->size -= path->size && path->bytes[path->size - 1] == ';';
	if (path->size == 0)
		buffer_add_string(path, count ? "[empty]" : "[all]");
}

static struct path *find_path(struct paths *paths, const struct table_entry *group)
{
	struct table_entry *entry = table_put(&paths->texts, group->key, group->key_size);

	if (!entry->value) {
		vector_push(&paths->list, (struct path){.text = entry->key, .size = entry->key_size});
		entry->value = (void *)(uintptr_t)paths->list.count;
	}
	return &paths->list.items[(uintptr_t)entry->value - 1];
}

static void add_report(struct paths *paths, const struct output *output, const struct report *report, bool is_before)
{
	struct style merging = output->style;
	struct table groups = {0};
	size_t negative = 0;

	merging.hides_addresses = true;
	groups_fill(&groups, &merging, report, name_path);
	table_each (group, &groups) {
		int64_t value =
			tally_has_value(group->value, report->measures) ? tally_value(group->value, report->measures) : 0;

		negative += value < 0;
		if (value > 0 && is_before)
			find_path(paths, group)->before = value;
		else if (value > 0)
			find_path(paths, group)->value = value;
		groups_remove(&groups, group);
	}
	groups_free(&groups);
	if (negative)
		diagnostics_notice(output->diagnostics, "left out %zu of the rows of @%s: a frame cannot have a negative value",
		                   negative, report->measures->aggregation->name);
}

void paths_fill(struct paths *paths, const struct output *output, const struct report *report,
                const struct report *before)
{
	if (report)
		add_report(paths, output, report, false);
	if (before)
		add_report(paths, output, before, true);
}

void paths_free(struct paths *paths)
{
	vector_free(&paths->list);
	table_free(&paths->texts, NULL);
}

size_t path_frame_size(const struct path *path, size_t at)
{
	const char *end = memchr(path->text + at, ';', path->size - at);

	return end ? (size_t)(end - path->text) - at : path->size - at;
}

void paths_explain_emptiness(const struct output *output, size_t report_count)
{
	if (report_count == 0)
		diagnostics_notice(
			output->diagnostics,
			"nothing to draw: no aggregation has any rows\n"
			"  this format shows aggregations keyed by stacks or strings, such as @[ustack()] = count()");
}
