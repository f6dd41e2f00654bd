/* --format folded and --format flamegraph: each row's keys as a path of frames, outermost first, with its value. */
#include "lang/builtin.h"
#include "output/digits.h"
#include "output/groups.h"
#include "output/json.h"
#include "output/output.h"

static const char page[] = {
#include "flamegraph.html.inc"
	0};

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

static void name_path(struct buffer *path, const struct style *style, const struct value *keys, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct value key = value_as_text(&keys[i]);

		if (key.kind != VALUE_STACK) {
			add_frames(path, style, &key);
			continue;
		}
		if (key.is_cut) {
			start_frame(path);
			buffer_add_string(path, TEXT_CUT_STACK);
		}
		for (size_t depth = value_depth(&key); depth-- > 0;)
			add_frames(path, style, &(struct value){VALUE_SYMBOL, .pid = key.pid, .number = value_frame(&key, depth)});
	}
	path->size -= path->size && path->bytes[path->size - 1] == ';';
	if (path->size == 0)
		buffer_add_string(path, count ? "[empty]" : "[all]");
}

/* Adds up the rows by path. Those whose value is not positive are left out, since they cannot be drawn. */
static void fold(struct table *paths, const struct output *output, const struct report *report)
{
	struct style merging = output->style;
	size_t negative = 0;

	merging.hides_addresses = true;
	groups_fill(paths, &merging, report, name_path);
	table_each (path, paths) {
		int64_t value = tally_value(path->value, report->measures);

		if (value <= 0 || !tally_has_value(path->value, report->measures)) {
			negative += value < 0 && tally_has_value(path->value, report->measures);
			groups_remove(paths, path);
		}
	}
	if (negative)
		diagnostics_notice(output->diagnostics, "left out %zu of the rows of @%s: a frame cannot have a negative value",
		                   negative, report->measures->aggregation->name);
}

static void explain_emptiness(const struct output *output, size_t report_count)
{
	if (report_count == 0)
		diagnostics_notice(
			output->diagnostics,
			"nothing to draw: no aggregation has any rows\n"
			"  this format shows aggregations keyed by stacks or strings, such as @[ustack()] = count()");
}

static void write_folded(struct output *output, const struct report *reports, size_t count,
                         const struct summary *summary)
{
	struct buffer *out = &output->sink.pending;

	(void)summary;
	explain_emptiness(output, count);
	for (const struct report *report = reports; report < reports + count; report++) {
		struct table paths = {0};

		fold(&paths, output, report);
		table_each (path, &paths) {
			if (count > 1)
				buffer_format(out, "@%s;", report->measures->aggregation->name);
			buffer_add(out, path->key, path->key_size);
			buffer_add_char(out, ' ');
			digits_add_signed(out, tally_value(path->value, report->measures));
			buffer_add_char(out, '\n');
			sink_spill(&output->sink);
		}
		groups_free(&paths);
	}
}

static void add_graph(struct buffer *data, const struct output *output, const struct report *report)
{
	const struct aggregation *aggregation = report->measures->aggregation;
	struct table paths = {0};

	fold(&paths, output, report);
	json_write_comma(data);
	buffer_format(data, "{\"name\":\"@%s = %s()\",\"paths\":[", aggregation->name, aggregation->function->name);
	table_each (path, &paths) {
		json_write_comma(data);
		buffer_add_char(data, '[');
		json_write_string(data, path->key, path->key_size);
		buffer_add_char(data, ',');
		json_write_signed(data, tally_value(path->value, report->measures));
		buffer_add_char(data, ']');
	}
	buffer_add_string(data, "]}");
	groups_free(&paths);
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

static void write_page(struct output *output, const struct report *reports, size_t count, const struct summary *summary)
{
	static const char placeholder[] = "{{data}}";
	const char *hole = strstr(page, placeholder);
	struct buffer data = {0};

	explain_emptiness(output, count);
	buffer_add_string(&data, "{\"title\":");
	json_write_text(&data, output->title);
	JSON_FIELD(&data, "drops");
	json_write_unsigned(&data, summary->drops);
	JSON_FIELD(&data, "faults");
	json_write_unsigned(&data, summary->faults);
	buffer_add_string(&data, ",\"graphs\":[");
	for (size_t i = 0; i < count; i++)
		add_graph(&data, output, &reports[i]);
	buffer_add_string(&data, "]}");
	buffer_add(&output->sink.pending, page, (size_t)(hole - page));
	add_script_text(&output->sink.pending, &data);
	buffer_add_string(&output->sink.pending, hole + strlen(placeholder));
	buffer_free(&data);
}

const struct output_methods folded_methods = {
	.sink_mode = SINK_TRUNCATE,
	.is_cumulative = true,
	.totals = write_folded,
};

const struct output_methods flamegraph_methods = {
	.sink_mode = SINK_TRUNCATE,
	.is_cumulative = true,
	.escapes_itself = true,
	.totals = write_page,
};
