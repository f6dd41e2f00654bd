/* --format text: DTrace's own layout, with its heading, its columns and the flow indent of -F. */
#include "output/diff.h"
#include "output/digits.h"
#include "output/output.h"
#include "output/stack_table.h"
#include "util/table.h"

enum {
	FLOW_STEP = 2,
	FLOW_WIDTH = 41,
	NAME_WIDTH = 32,
	HOST_WIDTH = 12,
	MAX_FLOW_INDENT = 4096
};

/* The -F indent of one thread or entity. It is removed when the depth returns to 0. */
struct flow {
	size_t depth;
	uint32_t last_probe;
};

struct text_state {
	bool has_heading, has_intervals;
	struct table flows;
	struct buffer key;
};

static void add_number(struct buffer *out, uint32_t number, int width)
{
	size_t start = out->size;

	digits_add_unsigned(out, number);
	digits_align(out, start, width);
	buffer_add_char(out, ' ');
}

static void add_name(struct output *output, const char *name, size_t start, int width)
{
	text_add_traced(&output->sink.pending, &output->style, name, strlen(name));
	digits_align(&output->sink.pending, start, width);
	buffer_add_char(&output->sink.pending, ' ');
}

/* Whether the name is `word`, or ends in `-word`. */
static bool is_named(const char *name, const char *word)
{
	const char *dash = strrchr(name, '-');

	return strcmp(dash ? dash + 1 : name, word) == 0;
}

/* Updates the -F depth for this record. Returns the depth to print at, and in `marker` its arrow, or NULL if it has
 * none. */
static size_t follow_flow(struct flow *flow, const struct event *event, const char **marker)
{
	const struct probe_names *names = &event->probe->names;
	bool is_syscall = strcmp(names->provider, "syscall") == 0;
	bool is_repeat = event->follows && flow->last_probe == event->probe->id;

	flow->last_probe = event->probe->id;
	*marker = NULL;
	if (is_named(names->name, "entry") && !is_repeat) {
		*marker = is_syscall ? " => " : " -> ";
		return flow->depth++;
	}
	if (is_named(names->name, "return")) {
		*marker = is_syscall ? " <= " : " <- ";
		flow->depth -= flow->depth > 0 && !is_repeat;
	}
	return flow->depth;
}

static void add_flow_columns(struct output *output, const struct event *event)
{
	struct text_state *state = output->state;
	struct buffer *out = &output->sink.pending;
	const char *marker;

	state->key.size = 0;
	event_add_self(&state->key, event);

	struct table_entry *entry = table_put(&state->flows, state->key.bytes, state->key.size);
	struct flow *flow = entry->value ? entry->value : (entry->value = memory_new(1, sizeof(*flow)));
	size_t indent = follow_flow(flow, event, &marker) * FLOW_STEP;

	if (flow->depth == 0) {
		free(flow);
		table_remove(&state->flows, entry);
	}
	add_number(out, event->cpu, 3);

	size_t start = out->size;

	digits_repeat(out, ' ', indent < MAX_FLOW_INDENT ? indent : MAX_FLOW_INDENT);
	buffer_add_string(out, marker ? marker : "| ");
	add_name(output, marker ? event->probe->names.function : event->probe->short_name, start, -FLOW_WIDTH);
}

static void begin_record(struct output *output, const struct event *event)
{
	const struct settings *settings = output->style.settings;
	struct text_state *state = output->state;
	struct buffer *out = &output->sink.pending;

	if (settings->quiet && !settings->flowindent)
		return;
	if (!state->has_heading && event->host)
		buffer_format(out, "%-*s ", HOST_WIDTH, "HOST");
	if (!state->has_heading && settings->flowindent)
		buffer_format(out, "%3s %-*s\n", "CPU", FLOW_WIDTH, "FUNCTION");
	else if (!state->has_heading)
		buffer_format(out, "%3s %6s %*s\n", "CPU", "ID", NAME_WIDTH, "FUNCTION:NAME");
	state->has_heading = true;
	if (event->host)
		add_name(output, event->host->name, out->size, -HOST_WIDTH);
	if (settings->flowindent) {
		add_flow_columns(output, event);
	} else {
		add_number(out, event->cpu, 3);
		add_number(out, event->probe->id, 6);
		add_name(output, event->probe->short_name, out->size, NAME_WIDTH);
	}
}

static void add_item(struct output *output, const struct event *event, const struct item *item)
{
	if (item->action->kind != ACTION_ARGUMENTS || !output->style.settings->quiet)
		item_add_text(&output->sink.pending, &output->style, event, item);
}

static void add_newline(struct output *output)
{
	buffer_add_char(&output->sink.pending, '\n');
}

static void end_record(struct output *output, const struct event *event)
{
	(void)event;
	if (!output->style.settings->quiet)
		add_newline(output);
}

/* Under aggrows, the rows that stay are those that sort highest. */
static void add_rows(struct output *output, const struct report *report)
{
	const struct settings *settings = output->style.settings;
	size_t count = settings_limit_rows(settings, report->row_count), hidden = report->row_count - count;
	const struct row *shown = report->rows + (settings->aggsortrev ? 0 : hidden);

	if (stack_table_add(&output->sink.pending, &output->style, report))
		return;
	for (size_t i = 0; i < count; i++) {
		text_add_row(&output->sink.pending, &output->style, report, &shown[i]);
		sink_spill(&output->sink);
	}
	if (hidden)
		buffer_format(&output->sink.pending, "(%zu more; -x aggrows=0 shows all)\n", hidden);
}

static void add_printa(struct output *output, const struct event *event, const struct report *report)
{
	(void)event;
	if (report->printed) {
		text_add_traced(&output->sink.pending, &output->style, report->printed->bytes, report->printed->size);
		return;
	}
	if (!report->format)
		add_newline(output);
	add_rows(output, report);
}

/* Without their names, the rows of several aggregations that come again and again could not be told apart. */
static void add_named_rows(struct output *output, const struct results *results)
{
	array_each (report, results->reports, results->count) {
		if (results->run->measure_count != 1)
			buffer_format(&output->sink.pending, "@%s\n", report->measures->aggregation->name);
		add_rows(output, report);
	}
}

static void add_interval(struct output *output, const struct interval *interval)
{
	struct buffer *out = &output->sink.pending;
	uint64_t end = interval->results.summary.time;

	((struct text_state *)output->state)->has_intervals = true;
	buffer_add_string(out, "\n== ");
	if (interval->host)
		add_name(output, interval->host->name, out->size, 0);
	run_add_date(out, output->run, end);
	buffer_format(out, ", from %.2fs to %.2fs\n", run_offset(output->run, interval->start),
	              run_offset(output->run, end));
	add_named_rows(output, &interval->results);
}

static void add_totals(struct output *output, const struct results *results)
{
	add_newline(output);
	if (((struct text_state *)output->state)->has_intervals && results->count) {
		buffer_add_string(&output->sink.pending, "== total\n");
		add_named_rows(output, results);
		return;
	}
	for (size_t i = 0; i < results->count; i++)
		add_rows(output, &results->reports[i]);
}

static void free_state(struct output *output)
{
	struct text_state *state = output->state;

	table_free(&state->flows, free);
	buffer_free(&state->key);
}

const struct output_methods text_methods = {
	.state_size = sizeof(struct text_state),
	.sink_mode = SINK_APPEND,
	.is_plain_text = true,
	.allows_freopen = true,
	.begin_record = begin_record,
	.item = add_item,
	.printa = add_printa,
	.end_record = end_record,
	.interrupted = add_newline,
	.interval = add_interval,
	.totals = add_totals,
	.diff = diff_write_text,
	.free = free_state,
};
