/* --format flamegraph: the page of src/output/page, with the paths as JSON inside it. */
#include "lang/builtin.h"
#include "output/diff.h"
#include "output/digits.h"
#include "output/json.h"
#include "output/json_value.h"
#include "output/paths.h"

static const char page[] = {
#include "flamegraph.html.inc"
	0};

static int compare_bytes(const char *left, size_t left_size, const char *right, size_t right_size)
{
	int order = memcmp(left, right, left_size < right_size ? left_size : right_size);

	return order ? order : (left_size > right_size) - (left_size < right_size);
}

static int compare_paths(const void *left_item, const void *right_item)
{
	const struct path *left = left_item, *right = right_item;

	return compare_bytes(left->text, left->size, right->text, right->size);
}

static int compare_frames(const void *left_item, const void *right_item)
{
	const struct table_entry *left = *(struct table_entry *const *)left_item;
	const struct table_entry *right = *(struct table_entry *const *)right_item;

	return compare_bytes(left->key, left->key_size, right->key, right->key_size);
}

/* Writes each distinct frame once, in order of name, and fills `numbers` with their places. */
static void write_frames(struct buffer *data, const struct paths *paths, struct table *numbers)
{
	VECTOR(struct table_entry *) sorted = {0};

	vector_each (path, &paths->list)
		for (size_t at = 0; at < path->size; at += path_frame_size(path, at) + 1)
			table_put(numbers, path->text + at, path_frame_size(path, at));
	table_each (frame, numbers)
		vector_push(&sorted, frame);
	if (sorted.count)
		qsort(sorted.items, sorted.count, sizeof(void *), compare_frames);
	for (size_t i = 0; i < sorted.count; i++) {
		sorted.items[i]->value = (void *)i;
		json_write_comma(data);
		json_write_string(data, sorted.items[i]->key, sorted.items[i]->key_size);
	}
	vector_free(&sorted);
}

static void write_number(struct buffer *data, uint64_t number)
{
	json_write_comma(data);
	json_write_unsigned(data, number);
}

/* In the packed form that unpackStacks() in page/stacks.js describes. */
static void write_stack(struct buffer *data, const struct path *path, const struct path *previous,
                        const struct table *numbers)
{
	size_t at = 0, shared = 0, added = 0;

	for (; at < path->size && at < previous->size; at += path_frame_size(path, at) + 1, shared++)
		if (compare_bytes(path->text + at, path_frame_size(path, at), previous->text + at,
		                  path_frame_size(previous, at)))
			break;
	for (size_t next = at; next < path->size; next += path_frame_size(path, next) + 1)
		added++;
	write_number(data, shared);
	write_number(data, added);
	for (; at < path->size; at += path_frame_size(path, at) + 1)
		write_number(data, (uintptr_t)table_get(numbers, path->text + at, path_frame_size(path, at)));
}

static void write_graph(struct buffer *data, const struct output *output, const struct report_pair *pair,
                        bool is_comparison)
{
	const struct aggregation *aggregation = pair->measure->aggregation;
	const struct path *previous = &(struct path){0};
	struct table numbers = {0};
	struct paths paths = {0};

	paths_fill(&paths, output, pair->after, pair->before);
	if (paths.list.count)
		qsort(paths.list.items, paths.list.count, sizeof(struct path), compare_paths);
	json_write_comma(data);
	buffer_format(data, "{\"name\":\"@%s = %s()\",\"frames\":[", aggregation->name, aggregation->function->name);
	write_frames(data, &paths, &numbers);
	buffer_add_string(data, "],\"stacks\":[");
	vector_each (path, &paths.list) {
		write_stack(data, path, previous, &numbers);
		write_number(data, (uint64_t)path->value);
		if (is_comparison)
			write_number(data, (uint64_t)path->before);
		previous = path;
	}
	buffer_add_string(data, "]}");
	table_free(&numbers, NULL);
	paths_free(&paths);
}

static void write_run(struct buffer *data, const struct results *results)
{
	const struct summary *summary = &results->summary;
	struct buffer text = {0};

	json_write_comma(data);
	buffer_add_string(data, "{\"title\":");
	json_write_text(data, results->run->title);
	JSON_FIELD(data, "facts");
	results_describe(&text, results);
	json_write_string(data, text.bytes, text.size);
	json_write_losses(data, summary);
	buffer_add_string(data, ",\"causes\":[");
	for (size_t i = 0; i < summary->listed_gap_count; i++) {
		text.size = 0;
		gap_describe(&text, &summary->listed_gaps[i]);
		json_write_comma(data);
		json_write_string(data, text.bytes, text.size);
	}
	buffer_add_string(data, "]}");
	buffer_free(&text);
}

/* Embeds JSON in an HTML <script>. Every `<` is escaped, so that traced text cannot close the element. JSON has `<`
 * only inside strings, where the escape is valid. */
static void add_script_text(struct buffer *out, const struct buffer *json)
{
	for (size_t i = 0; i < json->size; i++) {
		if (json->bytes[i] == '<')
			buffer_add_string(out, "\\u003c");
		else
			buffer_add_char(out, json->bytes[i]);
	}
}

static void write_comparison(struct output *output, const struct results *before, const struct results *after)
{
	static const char placeholder[] = "{{data}}";
	const char *hole = strstr(page, placeholder);
	struct report_pairs pairs = diff_pair_reports(output, before, after);
	struct buffer data = {0};

	paths_explain_emptiness(output, pairs.count);
	buffer_add_string(&data, "{\"runs\":[");
	if (before)
		write_run(&data, before);
	write_run(&data, after);
	buffer_add_string(&data, "],\"graphs\":[");
	vector_each (pair, &pairs)
		write_graph(&data, output, pair, before != NULL);
	buffer_add_string(&data, "]}");
	buffer_add(&output->sink.pending, page, (size_t)(hole - page));
	add_script_text(&output->sink.pending, &data);
	buffer_add_string(&output->sink.pending, hole + strlen(placeholder));
	buffer_free(&data);
	vector_free(&pairs);
}

static void write_totals(struct output *output, const struct results *results)
{
	write_comparison(output, NULL, results);
}

const struct output_methods flamegraph_methods = {
	.sink_mode = SINK_TRUNCATE,
	.is_cumulative = true,
	.escapes_itself = true,
	.totals = write_totals,
	.diff = write_comparison,
};
