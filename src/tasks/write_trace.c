/* The trace format: Chrome's trace-event JSON, which Perfetto opens. Each strand has a track, because the tasks that
 * share a lane overlap without nesting. Each event is a slice, and flow arrows join the slices at the ends of edges. */
#include "output/digits.h"
#include "output/trace_events.h"
#include "tasks/report.h"

struct timeline {
	struct task_report *report;
	struct trace_events events;
	struct table processes; /* to the number that stands for each, since pids repeat across hosts */
	int64_t start;
	size_t tracks, flows;
	size_t *process_of; /* for the task in hand, by strand number */
};

static void open_at(struct timeline *timeline, char phase, const struct task_event *event)
{
	sink_spill(&timeline->report->sink);
	trace_events_open(&timeline->events, phase, timeline->process_of[event->strand->number],
	                  timeline->tracks + event->strand->number + 1,
	                  (uint64_t)event->task->start - (uint64_t)timeline->start + (uint64_t)event->time);
}

static size_t process_number(struct timeline *timeline, const struct task_lane *lane)
{
	uint32_t key[] = {lane->recording->rank, lane->pid};
	struct table_entry *entry = table_put(&timeline->processes, key, sizeof(key));
	const char *program = task_lane_program(lane);

	if (!entry->value) {
		char *name = memory_format("%s%s%s", program ? program : "", program ? " " : "",
		                           task_describe_process(timeline->report, lane));

		entry->value = (void *)timeline->processes.count;
		trace_events_name_process(&timeline->events, timeline->processes.count, name);
		free(name);
	}
	return (uintptr_t)entry->value;
}

static void name_track(struct timeline *timeline, const struct task_strand *strand)
{
	size_t process = timeline->process_of[strand->number] = process_number(timeline, strand->lane);
	char *name =
		memory_format("task %s: %s", strand->first->task->id, task_describe_lane(timeline->report, strand->lane));

	trace_events_name_thread(&timeline->events, process, timeline->tracks + strand->number + 1, name);
	free(name);
}

/* A lane that next waits for a message is not at work meanwhile, so its slice has no length. */
static int64_t slice_length(const struct task_event *event)
{
	const struct task_event *next = event->next;

	if (!next)
		return 0;
	if (event->kind != TASK_INTERLUDE && next->kind == TASK_RECV && (!next->cause || next->cause->time > event->time))
		return 0;
	/* Viewers add times as doubles. A slice that ended just where the next begins could seem to hold it. */
	return next->time > event->time ? next->time - event->time - 1 : 0;
}

static void write_slice(struct timeline *timeline, const struct task_event *event)
{
	struct task_report *report = timeline->report;

	open_at(timeline, 'X', event);
	buffer_add_string(report->out, ",\"dur\":");
	digits_add_microseconds(report->out, (uint64_t)slice_length(event));
	task_report_string(report, ",\"name\":", event->activity);
	task_report_string(report, ",\"cat\":", task_event_kind_name(event->kind));
	task_report_string(report, ",\"args\":{\"task\":", event->task->id);
	if (event->key)
		task_report_string(report, ",\"key\":", event->key);
	if (event->task->flaws)
		task_report_string(report, ",\"incomplete\":", task_describe_flaws(report, event->task->flaws));
	buffer_format(report->out, ",\"critical\":%s}}", event->is_critical ? "true" : "false");
}

static void write_flow_end(struct timeline *timeline, char phase, const struct task_event *event, size_t id)
{
	open_at(timeline, phase, event);
	buffer_format(timeline->report->out, ",\"name\":\"edge\",\"cat\":\"task\",\"id\":%zu,\"bp\":\"e\"}", id);
}

static void write_task(struct timeline *timeline, const struct task *task)
{
	size_t strand_count = 0;

	timeline->process_of = memory_new(task->events.count, sizeof(size_t));
	list_each (strand, task->strands) {
		name_track(timeline, strand);
		strand_count++;
	}
	/* A flow binds to the slice that is open when it is read, so each end comes straight after its slice. */
	vector_each (item, &task->events) {
		const struct task_event *event = *item;

		write_slice(timeline, event);
		if (event->cause)
			write_flow_end(timeline, 'f', event, timeline->flows + event->number);
		for (const struct task_event *effect = event->effects; effect; effect = effect->next_effect)
			write_flow_end(timeline, 's', event, timeline->flows + effect->number);
	}
	timeline->flows += task->events.count;
	timeline->tracks += strand_count;
	free(timeline->process_of);
}

void task_write_trace(struct task_report *report)
{
	struct timeline timeline = {.report = report, .start = INT64_MAX, .flows = 1};

	vector_each (task, &report->tasks)
		if ((*task)->start < timeline.start)
			timeline.start = (*task)->start;
	trace_events_begin(&timeline.events, report->out);
	vector_each (task, &report->tasks)
		write_task(&timeline, *task);
	trace_events_end(&timeline.events);
	table_free(&timeline.processes, NULL);
}
