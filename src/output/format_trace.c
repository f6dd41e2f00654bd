/* --format trace: Chrome's trace-event JSON. A record that opens a pair waits on its track's stack; the one that closes
 * it makes the two a slice. Every other record, and one that finds no partner, is an instant. */
#include "output/digits.h"
#include "output/json.h"
#include "output/json_value.h"
#include "output/output.h"
#include "util/clock.h"
#include "util/table.h"

enum {
	FIRST_ENTITY_TRACK = 1 << 23, /* above every thread id */
	MAX_OPEN_SLICES = 4096,
	MAX_CAPTION = 80,
};

static const struct ending {
	const char *word;
	bool opens;
	bool names_function; /* when it is the whole name */
} endings[] = {
	{"entry", true, true},   {"start", true, false}, {"begin", true, false},
	{"return", false, true}, {"done", false, false}, {"end", false, false},
};

/* A record, ready to be written. */
struct moment {
	const struct probe_label *probe;
	uint64_t time;
	struct buffer caption;   /* the first line of what it printed */
	struct buffer arguments; /* the members of a JSON object */
};

struct track {
	uint32_t pid, tid;
	uint32_t last_probe;
	VECTOR(struct moment) open;
};

struct trace_state {
	struct table tracks;
	uint32_t entity_count;
	bool has_events;
	struct moment current;
	struct buffer text, scratch;
};

/* What is left of a probe's name without its ending; for a bare `entry` or `return`, the function. */
struct stem {
	const char *bytes;
	size_t size;
	const struct ending *ending; /* NULL if the probe is not one of a pair */
};

static struct stem stem_of(const struct probe_label *probe)
{
	const struct probe_names *names = &probe->names;
	const char *dash = strrchr(names->name, '-');

	for (const struct ending *ending = endings; ending < endings + ARRAY_SIZE(endings); ending++) {
		if (strcmp(dash ? dash + 1 : names->name, ending->word) != 0)
			continue;
		if (dash)
			return (struct stem){names->name, (size_t)(dash - names->name), ending};

		const char *name = ending->names_function && *names->function ? names->function : names->provider;

		return (struct stem){name, strlen(name), ending};
	}
	return (struct stem){0};
}

/* One probe may close several: `function-return` is the partner of `local-function-entry` too. */
static bool are_partners(const struct probe_label *opener, const struct probe_label *closer)
{
	struct stem first = stem_of(opener), last = stem_of(closer);
	size_t extra = first.size - last.size;

	return first.size >= last.size && memcmp(first.bytes + extra, last.bytes, last.size) == 0 &&
	       (extra == 0 || first.bytes[extra - 1] == '-') && strcmp(opener->names.provider, closer->names.provider) == 0;
}

/* Leaves the event's object open. */
static struct buffer *start_event(struct output *output, const struct track *track, const char *phase, uint64_t time)
{
	struct trace_state *state = output->state;
	struct buffer *out = &output->sink.pending;

	buffer_add_string(out, state->has_events ? ",\n{\"ph\":" : "\n{\"ph\":");
	state->has_events = true;
	json_write_text(out, phase);
	JSON_FIELD(out, "pid");
	digits_add_unsigned(out, track->pid);
	JSON_FIELD(out, "tid");
	digits_add_unsigned(out, track->tid);
	JSON_FIELD(out, "ts");
	digits_add_microseconds(out, time);
	return out;
}

/* A slice if there is an end, else an instant. */
static void write_event(struct output *output, const struct track *track, const struct moment *start,
                        const struct moment *end)
{
	struct buffer *name = &((struct trace_state *)output->state)->scratch;
	struct buffer *out = start_event(output, track, end ? "X" : "i", start->time);
	const struct probe_label *probe = start->probe;
	struct stem stem = stem_of(probe);

	name->size = 0;
	if (end) {
		JSON_FIELD(out, "dur");
		digits_add_microseconds(out, end->time > start->time ? end->time - start->time : 0);
		buffer_add(name, stem.bytes, stem.size);
	} else {
		buffer_add_string(out, ",\"s\":\"t\"");
		buffer_add_string(name, stem.bytes == probe->names.function ? probe->short_name : probe->names.name);
	}
	if (start->caption.size) {
		buffer_add_string(name, ": ");
		buffer_add(name, start->caption.bytes, start->caption.size);
	}
	JSON_FIELD(out, "name");
	json_write_string(out, name->bytes, name->size);
	JSON_FIELD(out, "cat");
	json_write_text(out, probe->names.provider);
	buffer_add_string(out, ",\"args\":{");
	buffer_add(out, start->arguments.bytes, start->arguments.size);
	if (end && end->arguments.size) {
		json_write_comma(out);
		buffer_add_string(out, "\"at end\":{");
		buffer_add(out, end->arguments.bytes, end->arguments.size);
		buffer_add_char(out, '}');
	}
	buffer_add_string(out, "}}");
}

static struct track *find_track(struct output *output, const struct event *event)
{
	struct trace_state *state = output->state;

	state->scratch.size = 0;
	event_add_self(&state->scratch, event);

	struct table_entry *entry = table_put(&state->tracks, state->scratch.bytes, state->scratch.size);

	if (entry->value)
		return entry->value;

	struct track *track = entry->value = memory_new(1, sizeof(*track));

	track->pid = event->pid;
	track->tid = event->entity ? FIRST_ENTITY_TRACK + state->entity_count++ : event->tid;
	if (event->entity) {
		struct buffer *out = start_event(output, track, "M", 0);

		state->scratch.size = 0;
		text_add_plain(&state->scratch, &output->style, event->entity);
		buffer_add_string(out, ",\"name\":\"thread_name\",\"args\":{\"name\":");
		json_write_string(out, state->scratch.bytes, state->scratch.size);
		buffer_add_string(out, "}}");
	}
	return track;
}

static void free_moment(struct moment *moment)
{
	buffer_free(&moment->caption);
	buffer_free(&moment->arguments);
}

/* Slices on a track must nest, so what was opened above `depth` can no longer become one. */
static void abandon_above(struct output *output, struct track *track, size_t depth)
{
	for (size_t i = depth; i < track->open.count; i++) {
		write_event(output, track, &track->open.items[i], NULL);
		free_moment(&track->open.items[i]);
	}
	track->open.count = depth;
}

static bool close_slice(struct output *output, struct track *track, const struct moment *end)
{
	for (size_t depth = track->open.count; depth > 0; depth--) {
		struct moment *start = &track->open.items[depth - 1];

		if (are_partners(start->probe, end->probe)) {
			abandon_above(output, track, depth);
			write_event(output, track, start, end);
			free_moment(start);
			track->open.count--;
			return true;
		}
	}
	return false;
}

static void add_member(struct buffer *arguments, const char *name)
{
	json_write_comma(arguments);
	json_write_text(arguments, name);
	buffer_add_char(arguments, ':');
}

static void add_item(struct output *output, const struct event *event, const struct item *item)
{
	struct trace_state *state = output->state;
	char room[ARGUMENT_NAME_SIZE];

	if (item->action->kind != ACTION_ARGUMENTS) {
		item_add_text(&state->text, &output->style, event, item);
		return;
	}
	for (size_t i = 0; i < item->count; i++) {
		add_member(&state->current.arguments, event_argument_name(event, i, room));
		json_write_value(&state->current.arguments, &output->style, &item->values[i]);
	}
}

static void add_printa(struct output *output, const struct event *event, const struct report *report)
{
	(void)event;
	for (size_t i = 0; i < report->row_count; i++)
		text_add_row(&((struct trace_state *)output->state)->text, &output->style, report, &report->rows[i]);
}

static void take_text(struct moment *moment, struct buffer *text)
{
	const char *line = buffer_text(text) + strspn(buffer_text(text), " \n");
	size_t length = strcspn(line, "\n");

	if (length > MAX_CAPTION)
		for (length = MAX_CAPTION; length > 0 && (line[length] & 0xc0) == 0x80; length--)
			continue;
	buffer_add(&moment->caption, line, length);
	if (text->size) {
		add_member(&moment->arguments, "text");
		json_write_string(&moment->arguments, text->bytes, text->size);
	}
	text->size = 0;
}

static void end_record(struct output *output, const struct event *event)
{
	struct trace_state *state = output->state;
	struct track *track = find_track(output, event);
	struct moment *moment = &state->current;
	bool is_repeat = event->follows && track->last_probe == event->probe->id;
	const struct ending *ending = is_repeat ? NULL : stem_of(event->probe).ending;

	track->last_probe = event->probe->id;
	moment->probe = event->probe;
	moment->time = event->time;
	take_text(moment, &state->text);
	if (ending && ending->opens) {
		if (track->open.count == MAX_OPEN_SLICES)
			abandon_above(output, track, 0);
		vector_push(&track->open, *moment);
		*moment = (struct moment){0};
	} else if (!ending || !close_slice(output, track, moment)) {
		write_event(output, track, moment, NULL);
	}
	moment->caption.size = moment->arguments.size = 0;
}

static void write_fault(struct output *output, const struct event *event, const struct fault *fault)
{
	struct buffer *out = start_event(output, find_track(output, event), "i", event->time);

	buffer_format(
		out, ",\"s\":\"t\",\"name\":\"fault\",\"cat\":\"sdttrace\",\"args\":{\"line\":%u,\"message\":", fault->line);
	json_write_text(out, fault->message);
	buffer_add_string(out, "}}");
}

static void write_loss(struct output *output, const struct loss *loss)
{
	buffer_format(start_event(output, &(struct track){0}, "i", clock_timestamp()),
	              ",\"s\":\"g\",\"name\":\"drops\",\"cat\":\"sdttrace\",\"args\":{\"kind\":\"%s\",\"count\":%llu}}",
	              loss->kind, (unsigned long long)loss->count);
}

static void mention_totals(struct output *output, const struct report *reports, size_t count,
                           const struct summary *summary)
{
	(void)summary;
	for (size_t i = 0; i < count; i++)
		diagnostics_notice(output->diagnostics,
		                   "@%s is not in the trace, which shows records; printa() in END would make it one",
		                   reports[i].measures->aggregation->name);
}

static void start_file(struct output *output)
{
	buffer_add_string(&output->sink.pending, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
}

static void finish_file(struct output *output, const struct summary *summary)
{
	(void)summary;
	table_each (entry, &((struct trace_state *)output->state)->tracks) {
		abandon_above(output, entry->value, 0);
		sink_spill(&output->sink);
	}
	buffer_add_string(&output->sink.pending, "\n]}\n");
}

static void free_track(void *item)
{
	struct track *track = item;

	vector_each (moment, &track->open)
		free_moment(moment);
	vector_free(&track->open);
	free(track);
}

static void free_state(struct output *output)
{
	struct trace_state *state = output->state;

	table_free(&state->tracks, free_track);
	free_moment(&state->current);
	buffer_free(&state->text);
	buffer_free(&state->scratch);
}

const struct output_methods trace_methods = {
	.state_size = sizeof(struct trace_state),
	.sink_mode = SINK_TRUNCATE,
	.escapes_itself = true,
	.start = start_file,
	.item = add_item,
	.printa = add_printa,
	.end_record = end_record,
	.fault = write_fault,
	.loss = write_loss,
	.totals = mention_totals,
	.finish = finish_file,
	.free = free_state,
};
