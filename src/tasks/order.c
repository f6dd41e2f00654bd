/* A topological sort of a task's events (Kahn's algorithm), by the edges alone and not by time. */
#include "tasks/analysis.h"

struct sorter {
	struct task_event **sorted;
	size_t count;
	uint8_t *waits; /* by event number: how many of its two predecessors are not yet placed */
};

static void list_effects(struct task *task)
{
	vector_each (event, &task->events)
		(*event)->effects = (*event)->next_effect = NULL;
	for (size_t index = task->events.count; index--;) {
		struct task_event *event = task->events.items[index];

		if (event->cause) {
			event->next_effect = event->cause->effects;
			event->cause->effects = event;
		}
	}
}

static void release(struct sorter *sorter, struct task_event *event)
{
	if (!--sorter->waits[event->number])
		sorter->sorted[sorter->count++] = event;
}

static void release_successors(struct sorter *sorter, const struct task_event *event)
{
	if (event->next)
		release(sorter, event->next);
	for (struct task_event *effect = event->effects; effect; effect = effect->next_effect)
		if (effect->cause)
			release(sorter, effect);
}

void task_order(struct task *task, bool reorder)
{
	size_t count = task->events.count, unplaced = 0;
	struct task_event **events = task->events.items;
	struct sorter sorter = {.sorted = memory_new(count, sizeof(void *)), .waits = memory_new(count, 1)};

	list_effects(task);
	for (size_t index = 0; index < count; index++) {
		events[index]->number = index;
		sorter.waits[index] = 1 + !!events[index]->previous + !!events[index]->cause;
		release(&sorter, events[index]);
	}
	for (size_t done = 0; done < count; done++) {
		if (done == sorter.count) {
			/* Nothing is ready, so there is a cycle. The first unplaced event has its strand's earlier events placed,
			 * so it can only be waiting for its cause: cut that edge. */
			while (!sorter.waits[unplaced])
				unplaced++;
			events[unplaced]->cause = NULL;
			events[unplaced]->flaws |= TASK_CYCLE;
			task->flaws |= TASK_CYCLE;
			release(&sorter, events[unplaced]);
		}
		release_successors(&sorter, sorter.sorted[done]);
	}
	if (task->flaws & TASK_CYCLE)
		list_effects(task);
	for (size_t index = 0; reorder && index < count; index++) {
		events[index] = sorter.sorted[index];
		events[index]->number = index;
	}
	free(sorter.sorted);
	free(sorter.waits);
}
