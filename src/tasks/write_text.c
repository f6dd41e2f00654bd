/* The text format: a summary and a list of all tasks, or one task's tree and critical path. */
#include "tasks/report.h"

enum {
	MAX_SUMMARY_ROWS = 10,
	MAX_COLUMN = 48,
	MAX_DEPTH = 24, /* deeper strands are indented no further */
};

static void heading(struct task_report *report, const char *text)
{
	buffer_format(report->out, "\n%s", text);
	task_report_line(report);
}

static void add_duration(struct task_report *report, int64_t nanoseconds)
{
	buffer_format(report->out, "%10s  ", task_describe_duration((double)nanoseconds).text);
}

static size_t widen(size_t width, const char *text)
{
	size_t size = strnlen(text, MAX_COLUMN) + 2;

	return size > width ? size : width;
}

static void add_offset(struct task_report *report, const struct task_recording *recording)
{
	double ahead = (double)((__int128)recording->origin - recording->reference->origin - recording->offset);

	buffer_format(report->out, " is %s %s ", task_describe_duration(ahead < 0 ? -ahead : ahead).text,
	              ahead < 0 ? "behind" : "ahead of");
	task_report_text(report, recording->reference->path, 0);
	if (recording->clock == TASK_CLOCK_ONE_WAY)
		buffer_add_string(report->out, ", +/- unknown: messages go one way, and the fastest is taken as instant");
	else
		buffer_format(report->out, ", +/- %s", task_describe_duration((double)recording->uncertainty).text);
	if (recording->clock == TASK_CLOCK_DRIFTING)
		buffer_add_string(report->out, " or more: the clocks drift, so each task is aligned by its own edges");
}

static void write_clocks(struct task_report *report)
{
	if (report->set->recordings.count < 2)
		return;
	heading(report, "Clocks");
	vector_each (recording, &report->set->recordings) {
		buffer_add_string(report->out, "  ");
		task_report_text(report, (*recording)->path, 0);
		if ((*recording)->clock == TASK_CLOCK_REFERENCE)
			buffer_add_string(report->out, " is a reference");
		else
			add_offset(report, *recording);
		task_report_line(report);
	}
}

static void add_step(struct task_report *report, const struct task_step *step, const char *name, size_t width)
{
	buffer_format(report->out, "%-10s", task_step_kind_name(step->kind));
	task_report_text(report, name, width - 2);
	buffer_add_string(report->out, "  ");
	task_report_text(report, task_describe_lane(report, task_step_lane(step)), 0);
}

static void write_totals(struct task_report *report)
{
	struct task_totals totals = task_add_up(report->tasks.items, report->tasks.count);
	size_t rows = totals.steps.count < MAX_SUMMARY_ROWS ? totals.steps.count : MAX_SUMMARY_ROWS;
	size_t width = widen(0, "STEP");

	for (size_t row = 0; row < rows; row++)
		width = widen(width, task_describe_roles(report, totals.steps.items[row].roles));
	heading(report, "Critical-path time, over all tasks");
	buffer_format(report->out, "%7s  %10s  %7s  %-10s%-*sWHERE\n", "SHARE", "TIME", "TASKS", "KIND", (int)width,
	              "STEP");
	for (size_t row = 0; row < rows; row++) {
		const struct task_total *total = &totals.steps.items[row];

		buffer_format(report->out, "%6.1f%%  %10s  %7zu  ", 100 * total->time / totals.time,
		              task_describe_duration(total->time).text, total->task_count);
		add_step(report, total->heaviest, task_describe_roles(report, total->roles), width);
		if (total->lane_count > 1 && total->heaviest_time > total->time / 10)
			buffer_format(report->out, " (%.0f%%)", 100 * total->heaviest_time / total->time);
		if (total->lane_count > 1)
			buffer_format(report->out, " and %zu more", total->lane_count - 1);
		task_report_line(report);
	}
	if (rows < totals.steps.count)
		buffer_format(report->out, "  and %zu smaller steps, which --format json lists\n", totals.steps.count - rows);
	vector_free(&totals.steps);
}

static void write_task_row(struct task_report *report, const struct task *task, size_t width)
{
	const struct task_step *longest = task->path.items;

	vector_each (step, &task->path)
		if (step->duration > longest->duration)
			longest = step;
	buffer_add_string(report->out, "  ");
	task_report_text(report, task->id, width);
	add_duration(report, task->duration);
	add_duration(report, task->time_in[TASK_WORK]);
	add_duration(report, task->time_in[TASK_TRANSIT]);
	buffer_format(report->out, "%6zu  ", task->events.count);
	task_report_text(report, longest ? task_describe_step(report, longest) : "-", 0);
	if (task->flaws)
		buffer_format(report->out, "  [incomplete: %s]", task_describe_flaws(report, task->flaws));
	task_report_line(report);
}

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

void task_write_listing(struct task_report *report)
{
	size_t events = 0, incomplete = 0, width = widen(0, "TASK"), recordings = report->set->recordings.count;

	vector_each (task, &report->tasks) {
		events += (*task)->events.count;
		incomplete += (*task)->flaws != 0;
		width = widen(width, (*task)->id);
	}
	buffer_format(report->out, "%zu task%s (%zu incomplete), %zu event%s, %zu recording%s\n", report->tasks.count,
	              plural(report->tasks.count), incomplete, events, plural(events), recordings, plural(recordings));
	if (!report->tasks.count)
		return;
	write_clocks(report);
	write_totals(report);
	heading(report, "Tasks, slowest first");
	buffer_format(report->out, "  %-*s%10s  %10s  %10s  %6s  LONGEST STEP\n", (int)width, "TASK", "DURATION", "WORK",
	              "TRANSIT", "EVENTS");
	vector_each (task, &report->tasks)
		write_task_row(report, *task, width);
}

static void indent(struct task_report *report, size_t depth)
{
	task_report_text(report, "", 4 * (depth < MAX_DEPTH ? depth : MAX_DEPTH));
}

static void add_peer(struct task_report *report, const char *preposition, const struct task_event *peer)
{
	buffer_format(report->out, ", %s ", preposition);
	task_report_text(report, task_describe_lane(report, peer->lane), 0);
}

static void write_event(struct task_report *report, const struct task_event *event, size_t depth)
{
	if (!event->previous) {
		buffer_format(report->out, "%14s", "");
		indent(report, depth);
		task_report_text(report, task_describe_lane(report, event->lane), 0);
		task_report_line(report);
	}
	add_duration(report, event->time);
	buffer_add_string(report->out, event->is_critical ? "* " : "  ");
	indent(report, depth);
	buffer_format(report->out, "  %s ", event->edge == TASK_EDGE_START ? "start" : task_event_kind_name(event->kind));
	task_report_text(report, event->activity, 0);
	if (event->kind == TASK_RECV && event->cause)
		add_peer(report, event->flaws & TASK_NO_SEND ? "probably from" : "from", event->cause);
	for (const struct task_event *effect = event->effects; effect; effect = effect->next_effect)
		if (effect->edge == TASK_EDGE_MESSAGE)
			add_peer(report, "to", effect);
	if (event->flaws) {
		buffer_format(report->out, "  [%s: ", task_describe_flaws(report, event->flaws));
		task_report_text(report, event->key ? event->key : event->label, 0);
		buffer_add_char(report->out, ']');
	}
	task_report_line(report);
}

/* The first in a list of effects that opens a strand. */
static const struct task_event *first_branch(const struct task_event *effect)
{
	while (effect && effect->previous)
		effect = effect->next_effect;
	return effect;
}

/* Each strand stands under the event that brought the task to it. The walk keeps no stack: chains can be long. */
static void write_branches(struct task_report *report, const struct task_event *event)
{
	for (size_t depth = 0; event;) {
		const struct task_event *branch = first_branch(event->effects);

		write_event(report, event, depth);
		if (branch)
			depth++;
		while (!branch && !event->next && depth) {
			branch = first_branch(event->strand->first->next_effect);
			if (!branch) {
				event = event->strand->first->cause;
				depth--;
			}
		}
		event = branch ? branch : event->next;
	}
}

static void write_path(struct task_report *report, const struct task *task)
{
	size_t width = widen(0, "STEP");

	vector_each (step, &task->path)
		width = widen(width, task_describe_step(report, step));
	buffer_format(report->out, "\nCritical path: %s at work, %s in transit or in a queue",
	              task_describe_duration((double)task->time_in[TASK_WORK]).text,
	              task_describe_duration((double)task->time_in[TASK_TRANSIT]).text);
	if (task->time_in[TASK_UNTRACED])
		buffer_format(report->out, ", %s untraced", task_describe_duration((double)task->time_in[TASK_UNTRACED]).text);
	buffer_format(report->out, "\n%10s  %10s  %6s  %-10s%-*sWHERE\n", "START", "TIME", "SHARE", "KIND", (int)width,
	              "STEP");
	vector_each (step, &task->path) {
		add_duration(report, step->start);
		add_duration(report, step->duration);
		buffer_format(report->out, "%5.1f%%  ", 100 * (double)step->duration / (double)task->duration);
		add_step(report, step, task_describe_step(report, step), width);
		task_report_line(report);
	}
}

void task_write_tree(struct task_report *report)
{
	const struct task *task = report->tasks.items[0];

	buffer_add_string(report->out, "Task ");
	task_report_text(report, task->id, 0);
	buffer_format(report->out, ": %s, %zu event%s, %s%s\n", task_describe_duration((double)task->duration).text,
	              task->events.count, plural(task->events.count), task->flaws ? "incomplete: " : "complete",
	              task_describe_flaws(report, task->flaws));
	write_clocks(report);
	heading(report, "Tree (* is on the critical path)");
	vector_each (event, &task->events)
		if (!(*event)->previous && !(*event)->cause)
			write_branches(report, *event);
	write_path(report, task);
}

void task_write_text(struct task_report *report)
{
	if (report->is_picked)
		task_write_tree(report);
	else
		task_write_listing(report);
}
