/* The trace format: Chrome's trace-event JSON, which Perfetto opens. Each strand has a track, because the tasks that
 * share a lane overlap without nesting. Each event is a slice, and flow arrows join the slices at the ends of edges. */
#include "output/digits.h"
#include "tasks/report.h"

struct timeline {
	struct task_report *report;
	struct table processes; /* to the number that stands for each, since pids repeat across hosts */
	int64_t start;
	size_t entries, tracks, flows;
	size_t *process_of; /* for the task in hand, by strand number */
};

static void open_entry(struct timeline *timeline, char phase, size_t process, size_t track)
{
	if (timeline->entries++)
		buffer_add_char(timeline->report->out, ',');
	task_report_line(timeline->report);
	buffer_format(timeline->report->out, "{\"ph\":\"%c\",\"pid\":%zu,\"tid\":%zu", phase, process, track);
}

static void add_microseconds(struct timeline *timeline, const char *name, uint64_t nanoseconds)
{
	buffer_format(timeline->report->out, ",\"%s\":", name);
	digits_add_microseconds(timeline->report->out, nanoseconds);
}

static void open_at(struct timeline *timeline, char phase, const struct task_event *event)
{
	open_entry(timeline, phase, timeline->process_of[event->strand->number],
	           timeline->tracks + event->strand->number + 1);
	add_microseconds(timeline, "ts", (uint64_t)event->task->start - (uint64_t)timeline->start + (uint64_t)event->time);
}

static size_t process_number(struct timeline *timeline, const struct task_lane *lane)
{
	uint32_t key[] = {lane->recording->rank, lane->pid};
	struct table_entry *entry = table_put(&timeline->processes, key, sizeof(key));
	struct task_report *report = timeline->report;

	if (!entry->value) {
		entry->value = memcpy(memory_new(1, sizeof(size_t)), &timeline->processes.count, sizeof(size_t));
		open_entry(timeline, 'M', timeline->processes.count, 0);
		task_report_string(report,
		                   ",\"name\":\"process_name\",\"args\":{\"name\":", task_describe_process(report, lane));
		buffer_add_string(report->out, "}}");
	}
	return *(size_t *)entry->value;
}

static void name_track(struct timeline *timeline, const struct task_strand *strand)
{
	struct task_report *report = timeline->report;
	char *name;

	timeline->process_of[strand->number] = process_number(timeline, strand->lane);
	name = memory_format("task %s: %s", strand->first->task->id, task_describe_lane(report, strand->lane));
	open_entry(timeline, 'M', timeline->process_of[strand->number], timeline->tracks + strand->number + 1);
	task_report_string(report, ",\"name\":\"thread_name\",\"args\":{\"name\":", name);
	buffer_add_string(report->out, "}}");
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
	return next->time - event->time;
}

static void write_slice(struct timeline *timeline, const struct task_event *event)
{
	struct task_report *report = timeline->report;

	open_at(timeline, 'X', event);
	add_microseconds(timeline, "dur", slice_length(event));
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
	buffer_add_string(report->out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
	vector_each (task, &report->tasks)
		write_task(&timeline, *task);
	buffer_add_string(report->out, "\n]}\n");
	table_free(&timeline.processes, free);
}
