/* --top: each interval's aggregations, redrawn on the terminal's alternate screen with the busiest rows first. When
 * tracing ends the screen is given back, and the totals are printed as text. */
#include <inttypes.h>
#include <sys/ioctl.h>

#include "lang/builtin.h"
#include "output/digits.h"
#include "output/groups.h"
#include "output/output.h"
#include "output/stack_table.h"
#include "util/clock.h"

#define ENTER_SCREEN "\033[?1049h"
#define LEAVE_SCREEN "\033[?1049l"
/* Without autowrap the terminal cuts each line at its margin, whatever the widths of the characters. */
#define START_DRAWING "\033[?7l\033[H"
#define FINISH_DRAWING "\033[?7h"
#define ERASE_BELOW "\033[J"
#define REVERSE "\033[7m"
#define PLAIN "\033[m"

enum {
	USUAL_HEIGHT = 24,
	USUAL_WIDTH = 80,
	CELL_WIDTH = 12,
	PANEL_HEADING_LINES = 2, /* an empty line, and the names of the columns */
};

/* One aggregation. */
struct panel {
	struct measure measure;
	struct table totals; /* a key's text -> struct tally, of all intervals */
	struct table latest; /* likewise, of the last one */
	size_t height;       /* the rows that it may show */
};

struct top_state {
	struct panel *panels; /* by the aggregation's index */
	bool has_screen;
	size_t width, lines_left;
	struct buffer line;
};

struct ranked_row {
	const struct table_entry *total;
	const struct tally *latest;
	int64_t rank, total_rank;
};

static void update_panel(struct output *output, const struct report *report)
{
	struct panel *panel = &((struct top_state *)output->state)->panels[report->measures->aggregation->index];

	panel->measure = *report->measures;
	groups_fill(&panel->latest, &output->style, report, text_add_brief_keys);
	table_each (group, &panel->latest) {
		struct table_entry *total = table_put(&panel->totals, group->key, group->key_size);

		if (!total->value)
			total->value = memory_new(1, sizeof(struct tally));
		tally_merge(total->value, group->value, panel->measure.aggregator);
	}
}

/* Deals the lines out one at a time, so that an aggregation with few keys leaves room for the others. */
static void share_lines(struct panel *panels, size_t count, size_t lines)
{
	for (size_t i = 0; i < count; i++)
		panels[i].height = 0;
	for (size_t before = 0; before != lines;) {
		before = lines;
		array_each (panel, panels, count) {
			size_t cost = panel->height ? 1 : 1 + PANEL_HEADING_LINES;

			if (panel->height < panel->totals.count && cost <= lines) {
				panel->height++;
				lines -= cost;
			}
		}
	}
}

/* Moves the line at hand to the screen, cut to its width. It ends in no newline, which would scroll the last line. */
static void draw_line(struct output *output, const char *attributes)
{
	struct top_state *state = output->state;
	struct buffer *out = &output->sink.pending;
	size_t size = 0, columns = 0;

	for (; size < state->line.size; size++)
		if ((state->line.bytes[size] & 0xc0) != 0x80 && columns++ == state->width)
			break;
	if (state->lines_left) {
		buffer_format(out, "\033[2K%s", attributes);
		buffer_add(out, state->line.bytes, size);
		digits_repeat(out, ' ', *attributes && columns < state->width ? state->width - columns : 0);
		buffer_add_string(out, --state->lines_left ? PLAIN "\r\n" : PLAIN);
	}
	state->line.size = 0;
}

static bool has_rate(const struct measure *measure)
{
	return tally_has_value(&(struct tally){0}, measure);
}

static void add_percentile(struct buffer *line, const struct tally *tally, const struct measure *measure,
                           uint32_t millionths)
{
	size_t start = line->size, index;

	if (tally_percentile(tally, millionths, &index))
		text_add_bucket_limit(line, &measure->aggregation->buckets, index);
	digits_align(line, start, CELL_WIDTH);
	buffer_add_char(line, ' ');
}

static void add_row(struct buffer *line, const struct ranked_row *row, const struct measure *measure, double seconds)
{
	int64_t value = tally_value(row->latest, measure);

	if (has_rate(measure))
		buffer_format(line, "%*.1f ", CELL_WIDTH, (double)value / seconds);
	else if (row->latest)
		buffer_format(line, "%*" PRId64 " ", CELL_WIDTH, value);
	else
		digits_repeat(line, ' ', CELL_WIDTH + 1);
	buffer_format(line, "%*" PRId64 " ", CELL_WIDTH, row->total_rank);
	if (measure->aggregator == AGGREGATOR_HISTOGRAM) {
		add_percentile(line, row->latest, measure, 500000);
		add_percentile(line, row->latest, measure, 990000);
	}
	buffer_format(line, " %s", row->total->key);
}

static int compare_rows(const void *left_item, const void *right_item)
{
	const struct ranked_row *left = left_item, *right = right_item;

	if (left->rank != right->rank)
		return left->rank < right->rank ? 1 : -1;
	if (left->total_rank != right->total_rank)
		return left->total_rank < right->total_rank ? 1 : -1;
	return strcmp(left->total->key, right->total->key);
}

static void draw_panel(struct output *output, const struct panel *panel, double seconds)
{
	const struct measure *measure = &panel->measure;
	struct buffer *line = &((struct top_state *)output->state)->line;
	struct ranked_row *rows = memory_new(panel->totals.count, sizeof(*rows)), *row = rows;

	table_each (total, &panel->totals) {
		const struct tally *latest = table_get(&panel->latest, total->key, total->key_size);

		*row++ = (struct ranked_row){total, latest, tally_value(latest, measure), tally_value(total->value, measure)};
	}
	qsort(rows, panel->totals.count, sizeof(*rows), compare_rows);
	draw_line(output, "");
	buffer_format(line, "%*s %*s ", CELL_WIDTH, has_rate(measure) ? "PER SECOND" : "NOW", CELL_WIDTH,
	              has_rate(measure) ? "TOTAL" : "OVERALL");
	if (measure->aggregator == AGGREGATOR_HISTOGRAM)
		buffer_format(line, "%*s %*s ", CELL_WIDTH, "P50", CELL_WIDTH, "P99");
	buffer_format(line, " @%s = %s()", measure->aggregation->name, measure->aggregation->function->name);
	if (panel->height < panel->totals.count)
		buffer_format(line, ", %zu of %zu keys", panel->height, panel->totals.count);
	draw_line(output, REVERSE);
	for (size_t i = 0; i < panel->height; i++) {
		add_row(line, &rows[i], measure, seconds);
		draw_line(output, "");
	}
	free(rows);
}

static void draw_heading(struct output *output, const struct summary *summary, size_t hidden, bool is_empty)
{
	struct buffer *line = &((struct top_state *)output->state)->line;
	uint64_t seconds = (summary->time - output->run->start) / NANOSECONDS_PER_SECOND;

	buffer_format(line, "%" PRIu64 ":%02" PRIu64 "  ", seconds / 60, seconds % 60);
	if (summary_describe_losses(line, summary))
		buffer_add_string(line, "  ");
	if (hidden)
		buffer_format(line, "no room for %zu aggregation%s  ", hidden, hidden == 1 ? "" : "s");
	if (is_empty)
		buffer_add_string(line, "nothing has been aggregated yet  ");
	text_add_line(line, output->run->title, strlen(output->run->title));
	draw_line(output, "");
}

static void draw(struct output *output, const struct interval *interval)
{
	const struct results *results = &interval->results;
	struct top_state *state = output->state;
	size_t count = output->run->measure_count, hidden = 0, keys = 0;
	double seconds = (double)(results->summary.time - interval->start) / (double)NANOSECONDS_PER_SECOND;
	struct winsize window = {0};

	ioctl(output->sink.descriptor, TIOCGWINSZ, &window);
	state->width = window.ws_col ? window.ws_col : USUAL_WIDTH;
	state->lines_left = window.ws_row ? window.ws_row : USUAL_HEIGHT;
	for (size_t i = 0; i < count; i++)
		groups_free(&state->panels[i].latest);
	for (size_t i = 0; i < results->count; i++)
		update_panel(output, &results->reports[i]);
	share_lines(state->panels, count, state->lines_left - 1);
	for (size_t i = 0; i < count; i++) {
		keys += state->panels[i].totals.count;
		hidden += state->panels[i].totals.count && !state->panels[i].height;
	}
	buffer_add_string(&output->sink.pending, state->has_screen ? START_DRAWING : ENTER_SCREEN START_DRAWING);
	state->has_screen = true;
	draw_heading(output, &results->summary, hidden, keys == 0);
	for (size_t i = 0; i < count; i++)
		if (state->panels[i].height)
			draw_panel(output, &state->panels[i], seconds);
	buffer_add_string(&output->sink.pending, state->lines_left ? ERASE_BELOW FINISH_DRAWING : FINISH_DRAWING);
}

static void start(struct output *output)
{
	((struct top_state *)output->state)->panels = memory_new(output->run->measure_count, sizeof(struct panel));
}

static void leave_screen(struct output *output)
{
	struct top_state *state = output->state;

	if (state->has_screen)
		buffer_add_string(&output->sink.pending, LEAVE_SCREEN);
	state->has_screen = false;
}

static void write_totals(struct output *output, const struct results *results)
{
	leave_screen(output);
	buffer_add_char(&output->sink.pending, '\n');
	array_each (report, results->reports, results->count)
		if (!stack_table_add(&output->sink.pending, &output->style, report))
			for (size_t i = 0; i < settings_limit_rows(output->style.settings, report->row_count); i++)
				text_add_row(&output->sink.pending, &output->style, report, &report->rows[i]);
}

static void free_state(struct output *output)
{
	struct top_state *state = output->state;

	leave_screen(output);
	for (size_t i = 0; state->panels && i < output->run->measure_count; i++) {
		groups_free(&state->panels[i].totals);
		groups_free(&state->panels[i].latest);
	}
	free(state->panels);
	buffer_free(&state->line);
}

const struct output_methods top_methods = {
	.state_size = sizeof(struct top_state),
	.sink_mode = SINK_APPEND,
	.is_cumulative = true,
	.start = start,
	.interval = draw,
	.totals = write_totals,
	.free = free_state,
};
