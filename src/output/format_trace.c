/* --format trace: Chrome's trace-event JSON. A record that opens a pair waits on its track's stack; the one that closes
 * it makes the two a slice. Every other record, and one that finds no partner, is an instant. */
#include <stdio.h>

#include "output/digits.h"
#include "output/json.h"
#include "output/json_value.h"
#include "output/output.h"
#include "output/trace_events.h"
#include "util/table.h"

enum {
	PID_BITS = 22,
	FIRST_ENTITY_TRACK = 1 << 30, /* above every thread id, of up to 256 hosts */
	MAX_OPEN_SLICES = 4096,
	MAX_CAPTION = 80,
	NEW_TRACKS_PER_SWEEP = 16384,
	MAX_TRACKS = 1 << 18,
	NAME_SIZE = 32,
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
	uint64_t pid, tid;
	uint32_t last_probe;
	bool was_used;        /* since the last sweep */
	char name[NAME_SIZE]; /* the thread's, as last written */
	VECTOR(struct moment) open;
};

struct process_name {
	uint64_t pid;
	char name[NAME_SIZE];
};

struct trace_state {
	struct trace_events events;
	struct table tracks;
	struct process_name processes[256]; /* a cache of those that have been named */
	uint64_t entity_count, new_tracks;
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
static struct buffer *start_event(struct output *output, const struct track *track, char phase, uint64_t time)
{
	return trace_events_open(&((struct trace_state *)output->state)->events, phase, track->pid, track->tid, time);
}

/* A slice if there is an end, else an instant. */
static void write_event(struct output *output, const struct track *track, const struct moment *start,
                        const struct moment *end)
{
	struct buffer *name = &((struct trace_state *)output->state)->scratch;
	struct buffer *out = start_event(output, track, end ? 'X' : 'i', start->time);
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

static void free_track(void *item)
{
	struct track *track = item;

	vector_each (moment, &track->open)
		free_moment(moment);
	vector_free(&track->open);
	free(track);
}

/* Nothing says when a thread or an entity ends, so those that have been quiet since the last sweep are forgotten. One
 * with an open slice is kept, unless there are too many: a thread that is killed never closes its slices. */
static void sweep_tracks(struct output *output)
{
	struct table *tracks = &((struct trace_state *)output->state)->tracks;

	table_each (entry, tracks) {
		struct track *track = entry->value;

		if (track->was_used || (track->open.count && tracks->count <= MAX_TRACKS)) {
			track->was_used = false;
			continue;
		}
		abandon_above(output, track, 0);
		sink_spill(&output->sink);
		free_track(track);
		table_remove(tracks, entry);
	}
}

/* Returns whether the name is news, as after an exec. */
static bool update_name(char known[NAME_SIZE], const char *name)
{
	if (!name || strncmp(known, name, NAME_SIZE - 1) == 0)
		return false;
	snprintf(known, NAME_SIZE, "%s", name);
	return true;
}

static void name_process(struct trace_state *state, const struct track *track, const struct event *event)
{
	struct process_name *process = &state->processes[track->pid % ARRAY_SIZE(state->processes)];
	/* An older recording has no names, but the module of a static probe is often the program. */
	const char *name = event->execname ? event->execname : event->probe->names.module;

	if (process->pid != track->pid)
		*process = (struct process_name){.pid = track->pid};
	if ((!event->execname && *process->name) || !update_name(process->name, name))
		return;
	state->scratch.size = 0;
	buffer_add_string(&state->scratch, name);
	if (event->host)
		buffer_format(&state->scratch, " on %s, pid %u", event->host->name, event->pid);
	trace_events_name_process(&state->events, track->pid, buffer_text(&state->scratch));
}

static struct track *add_track(struct output *output, const struct event *event)
{
	struct trace_state *state = output->state;
	struct track *track = memory_new(1, sizeof(*track));

	state->new_tracks++;
	/* Hosts have the same pids. */
	track->pid = event->pid + (event->host ? (uint64_t)event->host->number << PID_BITS : 0);
	track->tid = event->entity ? FIRST_ENTITY_TRACK + state->entity_count++ : event->tid + (track->pid - event->pid);
	if (event->entity) {
		state->scratch.size = 0;
		text_add_plain(&state->scratch, &output->style, event->entity);
		trace_events_name_thread(&state->events, track->pid, track->tid, buffer_text(&state->scratch));
	}
	return track;
}

static struct track *find_track(struct output *output, const struct event *event)
{
	struct trace_state *state = output->state;

	if (state->new_tracks >= NEW_TRACKS_PER_SWEEP) {
		state->new_tracks = 0;
		sweep_tracks(output);
	}
	state->scratch.size = 0;
	event_add_self(&state->scratch, event);

	struct table_entry *entry = table_put(&state->tracks, state->scratch.bytes, state->scratch.size);
	struct track *track = entry->value ? entry->value : (entry->value = add_track(output, event));

	track->was_used = true;
	name_process(state, track, event);
	if (!event->entity && update_name(track->name, event->thread_name))
		trace_events_name_thread(&state->events, track->pid, track->tid, event->thread_name);
	return track;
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

/* The first text among the arguments that has one of these names, or any name if `names` is NULL. */
static const struct value *find_text(const struct event *event, const struct item *item, const char *const *names)
{
	char room[ARGUMENT_NAME_SIZE];

	for (size_t i = 0; i < item->count; i++) {
		const struct value *value = &item->values[i];

		/* The entity names the track already. */
		if (value->kind != VALUE_TEXT || !value->size ||
		    (event->entity && event->entity->kind == VALUE_TEXT && value_compare(value, event->entity) == 0))
			continue;
		for (const char *const *name = names; name && *name; name++)
			if (strcmp(*name, item_argument_name(event, item, i, room)) == 0)
				return value;
		if (!names)
			return value;
	}
	return NULL;
}

static void take_caption(struct buffer *caption, const char *text)
{
	const char *line = text + strspn(text, " \n");
	size_t length = strcspn(line, "\n");

	if (length > MAX_CAPTION)
		for (length = MAX_CAPTION; length > 0 && (line[length] & 0xc0) == 0x80; length--)
			continue;
	buffer_add(caption, line, length);
}

static void caption_from_arguments(struct trace_state *state, const struct event *event, const struct item *item)
{
	const struct value *name = find_text(event, item, (const char *const[]){"name", "function", "method", NULL});
	const struct value *scope = find_text(event, item, (const char *const[]){"package", "class_name", NULL});

	state->scratch.size = 0;
	if (name && scope) {
		buffer_add(&state->scratch, scope->bytes, scope->size);
		buffer_add_string(&state->scratch, "::");
	}
	if (name || (name = find_text(event, item, NULL)))
		buffer_add(&state->scratch, name->bytes, name->size);
	take_caption(&state->current.caption, buffer_text(&state->scratch));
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
		add_member(&state->current.arguments, item_argument_name(event, item, i, room));
		json_write_value(&state->current.arguments, &output->style, &item->values[i]);
	}
	caption_from_arguments(state, event, item);
}

static void add_printa(struct output *output, const struct event *event, const struct report *report)
{
	struct buffer *text = &((struct trace_state *)output->state)->text;

	(void)event;
	if (report->printed)
		buffer_add(text, report->printed->bytes, report->printed->size);
	for (size_t i = 0; !report->printed && i < report->row_count; i++)
		text_add_row(text, &output->style, report, &report->rows[i]);
}

static void take_text(struct moment *moment, struct buffer *text)
{
	take_caption(&moment->caption, buffer_text(text));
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
	struct buffer *out = start_event(output, find_track(output, event), 'i', event->time);

	buffer_format(
		out, ",\"s\":\"t\",\"name\":\"fault\",\"cat\":\"sdttrace\",\"args\":{\"line\":%u,\"message\":", fault->line);
	json_write_text(out, fault->message);
	buffer_add_string(out, "}}");
}

/* An instant across all tracks. It leaves the arguments open. */
static struct buffer *start_global_event(struct output *output, const char *name, const char *kind, uint64_t time)
{
	struct buffer *out = start_event(output, &(struct track){0}, 'i', time);

	buffer_format(out, ",\"s\":\"g\",\"name\":\"%s\",\"cat\":\"sdttrace\",\"args\":{\"kind\":", name);
	json_write_text(out, kind);
	return out;
}

static void write_loss(struct output *output, const struct loss *loss)
{
	buffer_format(start_global_event(output, "drops", loss->kind, loss->time), ",\"count\":%llu}}",
	              (unsigned long long)loss->count);
}

static void write_gap(struct output *output, const struct gap *gap, uint64_t time)
{
	struct buffer *out = start_global_event(output, "gap", gap->kind, time);

	JSON_FIELD(out, "cause");
	json_write_text(out, gap->cause);
	buffer_add_string(out, "}}");
}

static void mention_totals(struct output *output, const struct results *results)
{
	for (size_t i = 0; i < results->count; i++)
		diagnostics_notice(output->diagnostics,
		                   "@%s is not in the trace, which shows records; printa() in END would make it one",
		                   results->reports[i].measures->aggregation->name);
}

static void start_file(struct output *output)
{
	trace_events_begin(&((struct trace_state *)output->state)->events, &output->sink.pending);
}

static void finish_file(struct output *output, const struct summary *summary)
{
	struct trace_state *state = output->state;

	(void)summary;
	table_each (entry, &state->tracks) {
		abandon_above(output, entry->value, 0);
		sink_spill(&output->sink);
	}
	trace_events_end(&state->events);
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
	.needs_context = true,
	.escapes_itself = true,
	.start = start_file,
	.item = add_item,
	.printa = add_printa,
	.end_record = end_record,
	.fault = write_fault,
	.loss = write_loss,
	.gap = write_gap,
	.totals = mention_totals,
	.finish = finish_file,
	.free = free_state,
};
