/* --format json: JSON Lines, as docs/json.md describes them. */
#include <sys/utsname.h>

#include "output/json.h"
#include "output/json_rows.h"
#include "output/json_value.h"
#include "output/output.h"
#include "util/clock.h"
#include "util/file.h"

enum {
	FORMAT_VERSION = 1
};

/* The fields that are the same in every record of one thread and probe. */
struct origin {
	const struct probe_label *probe;
	uint32_t pid, tid;
	struct buffer text;
};

struct json_state {
	struct origin origins[256]; /* a cache */
	/* The parts of the record at hand */
	struct buffer values, tasks, text, rows;
	struct buffer word;
	bool has_exit;
	int64_t exit_status;
};

static const char *const task_actions[ACTION_KIND_COUNT] = {
	[ACTION_TASK_MARK] = "mark",
	[ACTION_TASK_SEND] = "send",
	[ACTION_TASK_RECV] = "recv",
};

static void write_boot_id(struct buffer *out)
{
	struct buffer id = {0};

	if (file_read_and_close(file_open("/proc/sys/kernel/random/boot_id"), 64, &id) < 0)
		id.size = 0;
	json_write_string(out, id.bytes, strcspn(buffer_text(&id), "\n"));
	buffer_free(&id);
}

static void write_header(struct output *output)
{
	struct buffer *out = &output->sink.pending;
	struct utsname host = {0};
	struct timespec wall;

	uname(&host);
	buffer_format(out, "{\"type\":\"header\",\"version\":%d,\"sdttrace\":", FORMAT_VERSION);
	json_write_text(out, output->version);
	JSON_FIELD(out, "host");
	json_write_text(out, host.nodename);
	JSON_FIELD(out, "kernel");
	json_write_text(out, host.release);
	JSON_FIELD(out, "machine");
	json_write_text(out, host.machine);
	JSON_FIELD(out, "boot_id");
	write_boot_id(out);
	JSON_FIELD(out, "time_origin");
	clock_gettime(CLOCK_REALTIME, &wall);
	json_write_signed(
		out, (int64_t)((uint64_t)wall.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)wall.tv_nsec - clock_timestamp()));
	buffer_add_string(out, "}\n");
}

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

static const struct buffer *find_origin(struct json_state *state, const struct event *event)
{
	struct origin *origin = &state->origins[(event->probe->id * 31 + event->tid) % ARRAY_SIZE(state->origins)];
	struct buffer *out = &origin->text;

	if (origin->probe == event->probe && origin->pid == event->pid && origin->tid == event->tid)
		return out;
	*origin = (struct origin){event->probe, event->pid, event->tid, *out};
	out->size = 0;
	JSON_FIELD(out, "pid");
	json_write_unsigned(out, event->pid);
	JSON_FIELD(out, "tid");
	json_write_unsigned(out, event->tid);
	JSON_FIELD(out, "probe");
	write_probe(out, event->probe);
	return out;
}

static void write_context(struct output *output, const struct event *event)
{
	const struct buffer *origin = find_origin(output->state, event);
	struct buffer *out = &output->sink.pending;

	JSON_FIELD(out, "time");
	json_write_unsigned(out, event->time);
	JSON_FIELD(out, "cpu");
	json_write_unsigned(out, event->cpu);
	buffer_add(out, origin->bytes, origin->size);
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
	struct json_state *state = output->state;
	struct buffer *out = &state->tasks;

	json_write_comma(out);
	buffer_add_string(out, "{\"action\":");
	json_write_text(out, task_actions[item->action->kind]);
	for (size_t i = 0; i < item->count; i++) {
		buffer_add_string(out, i == 0 ? ",\"task\":" : i + 1 < item->count ? ",\"key\":" : ",\"label\":");
		state->word.size = 0;
		text_add_utf8(&state->word, &output->style, &item->values[i]);
		json_write_string(out, state->word.bytes, state->word.size);
	}
	buffer_add_char(out, '}');
}

static void add_item(struct output *output, const struct event *event, const struct item *item)
{
	struct json_state *state = output->state;
	enum action_kind kind = item->action->kind;
	char room[ARGUMENT_NAME_SIZE];

	if (task_actions[kind]) {
		write_task(output, item);
		return;
	}
	item_add_text(&state->text, &output->style, event, item);
	if (kind == ACTION_EXIT) {
		state->has_exit = true;
		state->exit_status = item->count ? (int64_t)item->values->number : 0;
	} else if (kind == ACTION_TRACEMEM) {
		json_write_comma(&state->values);
		buffer_add_string(&state->values, "{\"type\":\"bytes\",\"value\":");
		json_write_hex(&state->values, item->values->bytes, item->values->size);
		buffer_add_char(&state->values, '}');
	} else {
		for (size_t i = 0; i < item->count; i++)
			write_typed(&state->values, &output->style, &item->values[i],
			            kind == ACTION_ARGUMENTS ? event_argument_name(event, i, room) : NULL);
	}
}

static void add_printa(struct output *output, const struct event *event, const struct report *report)
{
	struct json_state *state = output->state;

	for (size_t i = 0; i < report->row_count; i++) {
		json_write_row(&state->rows, &output->style, report, &report->rows[i], event->time, false);
		if (report->format)
			text_add_row(&state->text, &output->style, report, &report->rows[i]);
	}
}

static void move(struct buffer *out, struct buffer *part)
{
	buffer_add(out, part->bytes, part->size);
	part->size = 0;
}

static void end_record(struct output *output, const struct event *event)
{
	struct json_state *state = output->state;
	struct buffer *out = &output->sink.pending;

	buffer_add_string(out, "{\"type\":\"record\"");
	write_context(output, event);
	buffer_add_string(out, ",\"values\":[");
	move(out, &state->values);
	buffer_add_string(out, "],\"text\":");
	json_write_string(out, state->text.bytes, state->text.size);
	state->text.size = 0;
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
	buffer_add_string(out, "}\n");
	move(out, &state->rows);
}

static void write_fault(struct output *output, const struct event *event, const struct fault *fault)
{
	struct buffer *out = &output->sink.pending;

	buffer_add_string(out, "{\"type\":\"fault\"");
	write_context(output, event);
	JSON_FIELD(out, "file");
	json_write_text(out, fault->file);
	buffer_format(out, ",\"line\":%u,\"kind\":\"%s\",\"message\":", fault->line, fault->kind);
	json_write_text(out, fault->message);
	buffer_add_string(out, "}\n");
}

static void write_text_or_null(struct buffer *out, const char *text)
{
	if (text)
		json_write_text(out, text);
	else
		buffer_add_string(out, "null");
}

static void write_loss(struct output *output, const struct loss *loss)
{
	struct buffer *out = &output->sink.pending;

	buffer_add_string(out, "{\"type\":\"drop\",\"time\":");
	json_write_unsigned(out, clock_timestamp());
	buffer_format(out, ",\"kind\":\"%s\",\"count\":", loss->kind);
	json_write_unsigned(out, loss->count);
	JSON_FIELD(out, "option");
	write_text_or_null(out, loss->option);
	buffer_add_string(out, "}\n");
}

static void write_gap(struct output *output, const struct gap *gap)
{
	struct buffer *out = &output->sink.pending;

	buffer_add_string(out, "{\"type\":\"gap\",\"time\":");
	json_write_unsigned(out, clock_timestamp());
	buffer_format(out, ",\"kind\":\"%s\",\"file\":", gap->kind);
	write_text_or_null(out, gap->file);
	buffer_format(out, gap->pid ? ",\"pid\":%d" : ",\"pid\":null", gap->pid);
	JSON_FIELD(out, "cause");
	json_write_text(out, gap->cause);
	JSON_FIELD(out, "remedy");
	write_text_or_null(out, gap->remedy);
	buffer_add_string(out, "}\n");
}

static void write_totals(struct output *output, const struct report *reports, size_t count,
                         const struct summary *summary)
{
	uint64_t now = clock_timestamp();

	(void)summary;
	for (const struct report *report = reports; report < reports + count; report++) {
		for (size_t i = 0; i < report->row_count; i++) {
			json_write_row(&output->sink.pending, &output->style, report, &report->rows[i], now, true);
			sink_spill(&output->sink);
		}
	}
}

static void write_verdict(struct output *output, const struct verdict *verdict)
{
	struct buffer *out = &output->sink.pending;

	buffer_add_string(out, "{\"type\":\"expectation\",\"expression\":");
	json_write_text(out, verdict->expectation);
	buffer_format(out, ",\"holds\":%s,\"actual\":", verdict->holds ? "true" : "false");
	json_write_text(out, verdict->actual);
	buffer_add_string(out, "}\n");
}

static void write_summary(struct output *output, const struct summary *summary)
{
	struct buffer *out = &output->sink.pending;

	buffer_add_string(out, "{\"type\":\"summary\",\"time\":");
	json_write_unsigned(out, clock_timestamp());
	JSON_FIELD(out, "records");
	json_write_unsigned(out, summary->records);
	JSON_FIELD(out, "drops");
	json_write_unsigned(out, summary->drops);
	JSON_FIELD(out, "faults");
	json_write_unsigned(out, summary->faults);
	JSON_FIELD(out, "cut_strings");
	json_write_unsigned(out, summary->cut_strings);
	JSON_FIELD(out, "gaps");
	json_write_unsigned(out, summary->gaps);
	buffer_add_string(out, "}\n");
}

static void free_state(struct output *output)
{
	struct json_state *state = output->state;

	for (size_t i = 0; i < ARRAY_SIZE(state->origins); i++)
		buffer_free(&state->origins[i].text);
	buffer_free(&state->values);
	buffer_free(&state->tasks);
	buffer_free(&state->text);
	buffer_free(&state->rows);
	buffer_free(&state->word);
}

const struct output_methods json_methods = {
	.state_size = sizeof(struct json_state),
	.sink_mode = SINK_TRUNCATE,
	.escapes_itself = true,
	.allows_freopen = true,
	.start = write_header,
	.item = add_item,
	.printa = add_printa,
	.end_record = end_record,
	.fault = write_fault,
	.loss = write_loss,
	.gap = write_gap,
	.totals = write_totals,
	.verdict = write_verdict,
	.finish = write_summary,
	.free = free_state,
};
