/* Finds a task's critical path: from its last event backwards, always to what that event had to wait for. */
#include "tasks/analysis.h"

static void add_step(struct task *task, enum task_step_kind kind, const struct task_event *from,
                     const struct task_event *to, int64_t start, int64_t end)
{
	if (end == start)
		return;
	vector_push(&task->path, (struct task_step){kind, start, end - start, from, to});
	task->time_in[kind] += end - start;
}

/* Whether the receiver was already waiting when the message was sent. Interludes count as waiting: the lane may be
 * blocked in read(), or collect garbage as it wakes. */
static bool waited_for_cause(const struct task_event *event)
{
	const struct task_event *ready = event->previous;

	while (ready && task_event_is_aside(ready))
		ready = ready->previous;
	return !ready || ready->time <= event->cause->time;
}

/* The time from a send to its receive, less the interludes that the receiver began meanwhile. */
static void add_transit(struct task *task, const struct task_event *receive)
{
	const struct task_event *send = receive->cause;
	int64_t end = receive->time;

	for (struct task_event *aside = receive->previous; aside && task_event_is_aside(aside) && aside->time >= send->time;
	     aside = aside->previous) {
		if (aside->kind != TASK_INTERLUDE)
			continue;
		add_step(task, TASK_TRANSIT, send, receive, aside->next->time, end);
		add_step(task, TASK_WORK, aside, NULL, aside->time, aside->next->time);
		aside->is_critical = true;
		end = aside->time;
	}
	add_step(task, TASK_TRANSIT, send, receive, send->time, end);
}

/* Adds the steps that lead up to an event, and returns the event at which they begin, or NULL at the start. */
static struct task_event *step_back(struct task *task, const struct task_event *event)
{
	struct task_event *previous = event->previous;

	if (event->cause && waited_for_cause(event)) {
		if (event->edge == TASK_EDGE_MESSAGE)
			add_transit(task, event);
		else
			add_step(task, TASK_WORK, event->cause, NULL, event->cause->time, event->time);
		return event->cause;
	}
	if (!previous || (event->kind == TASK_RECV && !event->cause))
		add_step(task, TASK_UNTRACED, NULL, event, previous ? previous->time : 0, event->time);
	else
		add_step(task, TASK_WORK, previous, NULL, previous->time, event->time);
	return previous;
}

void task_find_path(struct task *task)
{
	struct task_event *event = task->events.items[0];

	vector_each (candidate, &task->events)
		if ((*candidate)->time >= event->time)
			event = *candidate;
	task->duration = event->time;
	for (; event; event = event->awaited) {
		event->is_critical = true;
		event->awaited = step_back(task, event);
	}
	for (size_t low = 0, high = task->path.count; low + 1 < high; low++, high--) {
		struct task_step step = task->path.items[low];

		task->path.items[low] = task->path.items[high - 1];
		task->path.items[high - 1] = step;
	}
}
