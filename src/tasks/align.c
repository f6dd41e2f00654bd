/* Puts one task's events on one time line. The estimated offsets suit the recordings as a whole; where clocks drift
 * they do not suit every task, so each task moves its share of a recording as far as its own edges demand. */
#include "tasks/analysis.h"

enum {
	MAX_ROUNDS = 8
};

/* The part of a task that one recording holds. */
struct share {
	int64_t offset;
	int64_t earliest;     /* in a group's leader: the first time in the group */
	struct share *leader; /* union-find parent; a group is the shares that edges connect */
};

static struct share *leader_of(struct share *share)
{
	while (share->leader != share)
		share = share->leader = share->leader->leader;
	return share;
}

/* Returns each event's share, by event number. */
static struct share **find_shares(const struct task *task, struct table *by_recording)
{
	struct share **shares = memory_new(task->events.count, sizeof(void *));

	vector_each (item, &task->events) {
		const struct task_event *event = *item;
		struct table_entry *entry = table_put(by_recording, &event->lane->recording, sizeof(void *));
		struct share *share = entry->value;

		if (!share) {
			entry->value = share = memory_new(1, sizeof(*share));
			*share = (struct share){event->lane->recording->offset, INT64_MAX, share};
		}
		shares[event->number] = share;
		if (event->cause)
			leader_of(share)->leader = leader_of(shares[event->cause->number]);
	}
	return shares;
}

static bool delay_early_shares(const struct task *task, struct share **shares)
{
	bool changed = false;

	vector_each (item, &task->events) {
		const struct task_event *event = *item;
		struct share *share = shares[event->number];

		if (!event->cause || shares[event->cause->number] == share)
			continue;

		int64_t least = task_limit_offset(event->cause->time + shares[event->cause->number]->offset - event->time);

		if (share->offset < least) {
			share->offset = least;
			changed = true;
		}
	}
	return changed;
}

static void raise_to(int64_t *time, const struct task_event *earlier)
{
	if (earlier && *time < earlier->time)
		*time = earlier->time;
}

static int64_t wall_time(const struct task_recording *recording, int64_t time)
{
	/* Unsigned, so that absurd values in a file wrap. */
	return (int64_t)((uint64_t)recording->reference->boot_time + (uint64_t)recording->reference->origin +
	                 (uint64_t)time);
}

void task_align(struct task *task)
{
	struct table by_recording = {0};
	struct share **shares = find_shares(task, &by_recording);

	for (int round = 0; round < MAX_ROUNDS && delay_early_shares(task, shares);)
		round++;
	vector_each (item, &task->events) {
		struct task_event *event = *item;
		struct share *leader = leader_of(shares[event->number]);

		event->time += shares[event->number]->offset;
		raise_to(&event->time, event->previous);
		raise_to(&event->time, event->cause);
		if (event->time < leader->earliest)
			leader->earliest = event->time;
		if (leader != leader_of(shares[0]))
			task->flaws |= TASK_UNJOINED;
	}
	task->start = wall_time(task->events.items[0]->lane->recording, leader_of(shares[0])->earliest);
	/* Nothing orders the groups that no edge joins, so they all start at 0. */
	vector_each (event, &task->events)
		(*event)->time -= leader_of(shares[(*event)->number])->earliest;
	table_free(&by_recording, free);
	free(shares);
}
