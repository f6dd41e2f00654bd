/* The json format of --tasks: a line for each clock, each step of the summary and each task. */
#include <inttypes.h>

#include "tasks/report.h"

static void write_clock(struct task_report *report, const struct task_recording *recording)
{
	static const char *const states[] = {
		[TASK_CLOCK_REFERENCE] = "reference",
		[TASK_CLOCK_BOUNDED] = "bounded",
		[TASK_CLOCK_ONE_WAY] = "one-way",
		[TASK_CLOCK_DRIFTING] = "drifting",
	};
	uint64_t ahead = (uint64_t)recording->origin - (uint64_t)recording->reference->origin - (uint64_t)recording->offset;

	task_report_string(report, "{\"type\":\"clock\",\"file\":", recording->path);
	task_report_string(report, ",\"host\":", recording->host);
	task_report_string(report, ",\"reference\":", recording->reference->path);
	buffer_format(report->out, ",\"state\":\"%s\",\"offset\":%" PRId64, states[recording->clock], (int64_t)ahead);
	if (recording->clock == TASK_CLOCK_ONE_WAY)
		buffer_add_string(report->out, ",\"uncertainty\":null}");
	else
		buffer_format(report->out, ",\"uncertainty\":%" PRId64 "}", recording->uncertainty);
	task_report_line(report);
}

static void add_step(struct task_report *report, const struct task_step *step, const char *name)
{
	task_report_string(report, "\"kind\":", task_step_kind_name(step->kind));
	task_report_string(report, ",\"step\":", name);
	task_report_string(report, ",\"where\":", task_describe_lane(report, task_step_lane(step)));
}

static void write_total(struct task_report *report, const struct task_total *total)
{
	buffer_add_string(report->out, "{\"type\":\"step\",");
	add_step(report, total->heaviest, task_describe_roles(report, total->roles));
	buffer_format(report->out, ",\"duration\":%.0f,\"tasks\":%zu,\"lanes\":%zu}", total->time, total->task_count,
	              total->lane_count);
	task_report_line(report);
}

static void add_event(struct task_report *report, const struct task_event *event)
{
	static const char *const edges[] = {
		[TASK_EDGE_MESSAGE] = "message",
		[TASK_EDGE_START] = "start",
		[TASK_EDGE_INFERRED] = "inferred",
	};

	buffer_format(report->out, "%s{\"time\":%" PRId64 ",\"kind\":\"%s\"", event->number ? "," : "", event->time,
	              task_event_kind_name(event->kind));
	task_report_string(report, ",\"label\":", event->label);
	task_report_string(report, ",\"where\":", task_describe_lane(report, event->lane));
	if (event->key)
		task_report_string(report, ",\"key\":", event->key);
	if (event->cause)
		buffer_format(report->out, ",\"cause\":%u,\"edge\":\"%s\"", event->cause->number, edges[event->edge]);
	buffer_add_char(report->out, '}');
}

static void write_task(struct task_report *report, const struct task *task)
{
	const char *separator = "";

	task_report_string(report, "{\"type\":\"task\",\"task\":", task->id);
	buffer_format(report->out, ",\"duration\":%" PRId64, task->duration);
	for (int kind = 0; kind < TASK_STEP_KIND_COUNT; kind++)
		buffer_format(report->out, ",\"%s\":%" PRId64, task_step_kind_name(kind), task->time_in[kind]);
	buffer_add_string(report->out, ",\"incomplete\":[");
	for (unsigned bit = 0; bit < TASK_FLAW_COUNT; bit++) {
		if (task->flaws & 1U << bit) {
			task_report_string(report, separator, task_flaw_name(bit));
			separator = ",";
		}
	}
	buffer_add_string(report->out, "],\"events\":[");
	vector_each (event, &task->events)
		add_event(report, *event);
	buffer_add_string(report->out, "],\"path\":[");
	vector_each (step, &task->path) {
		buffer_add_string(report->out, step == task->path.items ? "{" : ",{");
		add_step(report, step, task_describe_step(report, step));
		buffer_format(report->out, ",\"start\":%" PRId64 ",\"duration\":%" PRId64 "}", step->start, step->duration);
	}
	buffer_add_string(report->out, "]}");
	task_report_line(report);
}

void task_write_json(struct task_report *report)
{
	struct task_totals totals = task_add_up(report->tasks.items, report->tasks.count);

	vector_each (recording, &report->set->recordings)
		write_clock(report, *recording);
	vector_each (total, &totals.steps)
		write_total(report, total);
	vector_each (task, &report->tasks)
		write_task(report, *task);
	vector_free(&totals.steps);
}
