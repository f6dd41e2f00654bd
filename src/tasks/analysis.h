/* The passes of task_set_analyse(), in the order in which it runs them. Until task_order() has run for the last time,
 * a task's events stand by recording, and then as they were recorded. */
#pragma once

#include "tasks/graph.h"

/* Joins each send to its receive where the key is unique, and flags duplicate keys and missing ends. */
void task_link_certain(struct task *task);
/* Cuts edges until there is no cycle. With `reorder`, also puts the events in causal order. */
void task_order(struct task *task, bool reorder);
/* Sets every recording's reference, offset and uncertainty, from the edges so far. */
void task_clocks_estimate(struct task_set *set);
/* Pairs duplicates by time, flags the missing ends, and adds the edges that are not messages. */
void task_link_remaining(struct task *task);
/* Puts the events of an ordered task on one time line that starts at 0, on which no effect precedes its cause. */
void task_align(struct task *task);
void task_find_path(struct task *task);

/* Keeps sums of offsets far from overflow, whatever a file holds. */
static inline int64_t task_limit_offset(int64_t offset)
{
	const int64_t limit = TASK_MAX_SPAN * 8;

	if (offset > limit)
		return limit;
	return offset < -limit ? -limit : offset;
}
