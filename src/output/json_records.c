/* A record as JSON. Most records only print, and their `text` says it all. The others also list their `actions`, so
 * that --replay can do them again in order. */
#include "output/json_records.h"

#include "output/json.h"
#include "output/json_header.h"
#include "output/json_rows.h"
#include "output/json_value.h"

static void write_probe(struct buffer *out, const struct probe_label *probe)
{
	buffer_add_string(out, "{\"id\":");
	json_write_unsigned(out, probe->id);
	JSON_FIELD(out, "provider");
	json_write_text(out, probe->names.provider);
	JSON_FIELD(out, "module");
	json_write_text(out, probe->names.module);
	JSON_FIELD(out, "function");
	json_write_text(out, probe->names.function);
	JSON_FIELD(out, "name");
	json_write_text(out, probe->names.name);
	buffer_add_char(out, '}');
}

static bool has_names(struct json_origin *origin, const char *execname, const char *thread_name)
{
	const char *known = buffer_text(&origin->names);

	return strcmp(known, execname) == 0 && strcmp(known + strlen(known) + 1, thread_name) == 0;
}

static const struct buffer *find_origin(struct json_records *state, const struct event *event)
{
	struct json_origin *origin = &state->origins[(event->probe->id * 31 + event->tid) % ARRAY_SIZE(state->origins)];
	const char *execname = event->execname ? event->execname : "";
	const char *thread_name = event->thread_name ? event->thread_name : execname;
	struct buffer *out = &origin->text;

	if (origin->probe == event->probe && origin->pid == event->pid && origin->tid == event->tid &&
	    has_names(origin, execname, thread_name))
		return out;
	*origin = (struct json_origin){event->probe, event->pid, event->tid, origin->names, *out};
	origin->names.size = out->size = 0;
	buffer_format(&origin->names, "%s%c%s", execname, 0, thread_name);
	JSON_FIELD(out, "pid");
	json_write_unsigned(out, event->pid);
	JSON_FIELD(out, "tid");
	json_write_unsigned(out, event->tid);
	if (event->execname) {
		JSON_FIELD(out, "execname");
		json_write_text(out, execname);
	}
	if (strcmp(thread_name, execname) != 0) {
		JSON_FIELD(out, "thread_name");
		json_write_text(out, thread_name);
	}
	JSON_FIELD(out, "probe");
	write_probe(out, event->probe);
	return out;
}

void json_write_context(struct output *output, const struct event *event)
{
	const struct buffer *origin = find_origin(output->state, event);
	struct buffer *out = &output->sink.pending;

	JSON_FIELD(out, "time");
	json_write_unsigned(out, event->time);
	JSON_FIELD(out, "cpu");
	json_write_unsigned(out, event->cpu);
	buffer_add(out, origin->bytes, origin->size);
	if (event->host) {
		JSON_FIELD(out, "host");
		json_write_text(out, event->host->name);
	}
	JSON_FIELD(out, "entity");
	if (event->entity)
		json_write_value(out, &output->style, event->entity);
	else
		buffer_add_string(out, "null");
}

static const char *type_name(const struct value *value)
{
	static const char *const undeclared[VALUE_KIND_COUNT] = {
		[VALUE_SIGNED] = "int64_t", [VALUE_UNSIGNED] = "uint64_t", [VALUE_FLOAT] = "double",
		[VALUE_TEXT] = "string",    [VALUE_NULL] = "string",
	};

	return value->type ? value->type->name : undeclared[value->kind] ? undeclared[value->kind] : "unknown";
}

static void write_typed(struct buffer *out, const struct style *style, const struct value *value, const char *name)
{
	json_write_comma(out);
	buffer_add_string(out, "{\"type\":");
	json_write_text(out, type_name(value));
	if (name) {
		JSON_FIELD(out, "name");
		json_write_text(out, name);
	}
	JSON_FIELD(out, "value");
	if (!json_write_value(out, style, value)) {
		JSON_FIELD(out, "hex");
		json_write_hex(out, value->bytes, value->size);
	}
	if (value->kind == VALUE_BAD_ADDRESS)
		buffer_format(out, ",\"error\":\"invalid address (0x%llx)\"", (unsigned long long)value->number);
	else if (value->kind == VALUE_UNREADABLE)
		buffer_add_string(out, ",\"error\":\"unreadable argument\"");
	buffer_add_char(out, '}');
}

static void write_task(struct output *output, const struct item *item)
{
	struct json_records *state = output->state;
	struct buffer *out = &state->tasks;

	json_write_comma(out);
	buffer_add_string(out, "{\"action\":");
	json_write_text(out, action_task_name(item->action->kind));
	for (size_t i = 0; i < item->count; i++) {
		buffer_add_string(out, i == 0 ? ",\"task\":" : i + 1 < item->count ? ",\"key\":" : ",\"label\":");
		state->scratch.size = 0;
		text_add_utf8(&state->scratch, &output->style, &item->values[i]);
		json_write_string(out, state->scratch.bytes, state->scratch.size);
	}
	buffer_add_char(out, '}');
}

/* A member `name`, and `name_hex` if the bytes are not UTF-8. */
static void write_bytes(struct buffer *out, const char *name, const char *bytes, size_t size)
{
	buffer_add_string(out, ",\"");
	buffer_add_string(out, name);
	buffer_add_string(out, "\":");
	if (!json_write_string(out, bytes, size)) {
		buffer_format(out, ",\"%s_hex\":", name);
		json_write_hex(out, bytes, size);
	}
}

static void end_action(struct json_records *state, const char *name, bool has_text)
{
	vector_push(&state->actions, (struct json_action){name, has_text, state->text.size, state->details.size});
}

void json_begin_record(struct output *output, const struct event *event)
{
	struct json_records *state = output->state;

	state->time = event->time;
}

/* Without -q, trace() prints its value in a column. */
static void add_padded(struct output *output, const struct event *event, const struct item *item, size_t bare_size)
{
	struct json_records *state = output->state;
	struct style padded = output->style;

	padded.is_bare = false;
	state->scratch.size = 0;
	item_add_text(&state->scratch, &padded, event, item);
	if (state->scratch.size != bare_size)
		write_bytes(&state->details, "padded", state->scratch.bytes, state->scratch.size);
}

static void add_values(struct output *output, const struct event *event, const struct item *item)
{
	struct buffer *out = &((struct json_records *)output->state)->values;
	char room[ARGUMENT_NAME_SIZE];

	if (item->printed) {
		buffer_add(out, item->printed->values.bytes, item->printed->values.size);
	} else if (item->action->kind == ACTION_TRACEMEM) {
		json_write_comma(out);
		buffer_add_string(out, "{\"type\":\"bytes\",\"value\":");
		json_write_hex(out, item->values->bytes, item->values->size);
		buffer_add_char(out, '}');
	} else {
		for (size_t i = 0; i < item->count; i++)
			write_typed(out, &output->style, &item->values[i],
			            item->action->kind == ACTION_ARGUMENTS ? item_argument_name(event, item, i, room) : NULL);
	}
}

void json_add_item(struct output *output, const struct event *event, const struct item *item)
{
	struct json_records *state = output->state;
	enum action_kind kind = item->action->kind;
	size_t start = state->text.size;

	if (action_task_name(kind)) {
		write_task(output, item);
		end_action(state, "task", false);
	} else if (kind == ACTION_EXIT) {
		state->has_exit = true;
		state->exit_status = item->count ? (int64_t)item->values->number : 0;
	} else {
		item_add_text(&state->text, &output->style, event, item);
		if (kind == ACTION_TRACE && !output->style.settings->quiet)
			add_padded(output, event, item, state->text.size - start);
		add_values(output, event, item);
		end_action(state, "print", true);
	}
}

void json_add_printa(struct output *output, const struct event *event, const struct report *report)
{
	struct json_records *state = output->state;
	size_t count =
		json_write_rows(&state->rows, output, report, (struct row_context){ROW_PRINTED, .time = event->time});

	if (report->printed)
		buffer_add(&state->text, report->printed->bytes, report->printed->size);
	for (size_t i = 0; report->format && i < report->row_count; i++)
		text_add_row(&state->text, &output->style, report, &report->rows[i]);
	buffer_add_string(&state->details, ",\"names\":[");
	for (size_t i = 0; i < report->measure_count; i++) {
		json_write_comma(&state->details);
		json_write_text(&state->details, report->measures[i].aggregation->name);
	}
	buffer_format(&state->details, "],\"rows\":%zu", count);
	end_action(state, "printa", report->format || report->printed);
}

void json_add_reset(struct output *output, const struct reset *reset)
{
	struct json_records *state = output->state;
	struct row_context context = {ROW_UNPRINTED, .time = state->time};

	JSON_FIELD(&state->details, "name");
	json_write_text(&state->details, reset->name);
	buffer_format(&state->details, ",\"rows\":%zu",
	              reset->unprinted ? json_write_rows(&state->rows, output, reset->unprinted, context) : 0);
	end_action(state, reset->keeps_keys ? "clear" : "trunc", false);
}

static void write_actions(struct buffer *out, struct json_records *state)
{
	const char *text = buffer_text(&state->text), *details = buffer_text(&state->details);
	struct json_action last = {0};

	buffer_add_string(out, ",\"actions\":[");
	vector_each (action, &state->actions) {
		json_write_comma(out);
		buffer_add_string(out, "{\"action\":");
		json_write_text(out, action->name);
		buffer_add(out, details + last.details_end, action->details_end - last.details_end);
		if (action->has_text)
			write_bytes(out, "text", text + last.text_end, action->text_end - last.text_end);
		buffer_add_char(out, '}');
		last = *action;
	}
	buffer_add_char(out, ']');
}

static void move(struct buffer *out, struct buffer *part)
{
	buffer_add(out, part->bytes, part->size);
	part->size = 0;
}

void json_end_record(struct output *output, const struct event *event)
{
	struct json_records *state = output->state;
	struct buffer *out = &output->sink.pending;

	buffer_add_string(out, "{\"type\":\"record\"");
	json_write_context(output, event);
	if (event->follows)
		buffer_add_string(out, ",\"follows\":true");
	buffer_add_string(out, ",\"values\":[");
	move(out, &state->values);
	buffer_add_char(out, ']');
	write_bytes(out, "text", state->text.bytes, state->text.size);
	if (state->details.size || (state->tasks.size && state->text.size))
		write_actions(out, state);
	state->text.size = state->details.size = state->actions.count = 0;
	if (state->tasks.size) {
		buffer_add_string(out, ",\"tasks\":[");
		move(out, &state->tasks);
		buffer_add_char(out, ']');
	}
	if (state->has_exit) {
		JSON_FIELD(out, "exit");
		json_write_signed(out, state->exit_status);
		state->has_exit = false;
	}
	if (json_options_differ(&state->settings, output->style.settings)) {
		state->settings = *output->style.settings;
		json_write_options(out, &state->settings);
	}
	buffer_add_string(out, "}\n");
	move(out, &state->rows);
}

void json_free_records(struct output *output)
{
	struct json_records *state = output->state;

	for (size_t i = 0; i < ARRAY_SIZE(state->origins); i++) {
		buffer_free(&state->origins[i].names);
		buffer_free(&state->origins[i].text);
	}
	buffer_free(&state->scratch);
	buffer_free(&state->values);
	buffer_free(&state->tasks);
	buffer_free(&state->text);
	buffer_free(&state->rows);
	buffer_free(&state->details);
	vector_free(&state->actions);
}
