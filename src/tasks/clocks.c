/* Estimates the offsets between the recordings' clocks. No message arrives before it was sent, so the fastest one from
 * A to B gives a bound: offset(A) - offset(B) <= its arrival by B's clock - its departure by A's. Chains of such bounds
 * confine each offset to an interval. The estimate is its middle, and the uncertainty is half its width. */
#include "tasks/analysis.h"

#define UNBOUNDED INT64_MAX

/* The longest chain of recordings through which bounds are tightened. */
enum {
	MAX_ROUNDS = 64
};

/* What the messages between two recordings say, seen from one of them. */
struct link {
	struct link *next;
	struct clock *peer;
	int64_t out, in; /* the least apparent delay to the peer and from it, or UNBOUNDED */
};

struct clock {
	struct task_recording *recording;
	struct link *links;
	int64_t most, least_negated; /* the interval of its offset */
};

struct estimator {
	struct clock *clocks; /* by rank */
	struct table links;
};

static struct link *link_between(struct estimator *estimator, uint32_t from, uint32_t to)
{
	uint32_t key[] = {from, to};
	struct table_entry *entry = table_put(&estimator->links, key, sizeof(key));

	if (!entry->value) {
		struct link *link = memory_new(1, sizeof(*link));

		*link = (struct link){estimator->clocks[from].links, &estimator->clocks[to], UNBOUNDED, UNBOUNDED};
		entry->value = estimator->clocks[from].links = link;
	}
	return entry->value;
}

static void note_edge(struct estimator *estimator, const struct task_event *receive)
{
	uint32_t from = receive->cause->lane->recording->rank, to = receive->lane->recording->rank;
	int64_t delay = receive->time - receive->cause->time;

	if (from == to)
		return;

	struct link *link = link_between(estimator, from, to);

	if (delay < link->out)
		link->out = link_between(estimator, to, from)->in = delay;
}

/* A first estimate from one link alone. It stands where tighten() finds no interval. */
static void set_from_neighbour(const struct task_recording *known, const struct link *link)
{
	struct task_recording *recording = link->peer->recording;
	int64_t difference;

	recording->reference = known->reference;
	recording->uncertainty = known->uncertainty;
	recording->clock = TASK_CLOCK_ONE_WAY;
	if (link->in == UNBOUNDED) {
		difference = -link->out;
	} else if (link->out == UNBOUNDED) {
		difference = link->in;
	} else {
		difference = (link->in - link->out) / 2;
		recording->uncertainty = task_limit_offset(known->uncertainty + llabs(link->in + link->out) / 2);
	}
	recording->offset = task_limit_offset(known->offset + difference);
}

static int compare_clocks(const void *left, const void *right)
{
	const struct clock *left_clock = *(struct clock *const *)left, *right_clock = *(struct clock *const *)right;

	return (left_clock > right_clock) - (left_clock < right_clock);
}

/* Spreads out from a reference, breadth first, and appends the clocks that it reaches to `order`. */
static size_t spread(struct clock *reference, struct clock **order, size_t count)
{
	reference->recording->reference = reference->recording;
	reference->most = reference->least_negated = 0;
	order[count++] = reference;
	for (size_t done = count - 1; done < count; done++) {
		size_t first_new = count;

		list_each (link, order[done]->links) {
			if (!link->peer->recording->reference) {
				set_from_neighbour(order[done]->recording, link);
				order[count++] = link->peer;
			}
		}
		/* Links stand in the order in which the files were read, which must not show in the result. */
		qsort(order + first_new, count - first_new, sizeof(void *), compare_clocks);
	}
	return count;
}

static bool lower(int64_t *bound, int64_t known, int64_t delay)
{
	if (known == UNBOUNDED || delay == UNBOUNDED || task_limit_offset(known + delay) >= *bound)
		return false;
	*bound = task_limit_offset(known + delay);
	return true;
}

/* Bellman-Ford on one group, for both ends of the intervals. Returns whether they settled. */
static bool tighten(struct clock **group, size_t count)
{
	for (int round = 0; round < MAX_ROUNDS; round++) {
		bool changed = false;

		for (size_t index = 0; index < count; index++) {
			list_each (link, group[index]->links) {
				changed |= lower(&link->peer->most, group[index]->most, link->in);
				changed |= lower(&link->peer->least_negated, group[index]->least_negated, link->out);
			}
		}
		if (!changed)
			return true;
	}
	return false;
}

static void conclude(const struct clock *clock, bool is_settled)
{
	struct task_recording *recording = clock->recording;

	if (clock->most == UNBOUNDED || clock->least_negated == UNBOUNDED)
		return;
	recording->clock = is_settled ? TASK_CLOCK_BOUNDED : TASK_CLOCK_DRIFTING;
	if (is_settled) {
		recording->uncertainty = (clock->most + clock->least_negated + 1) / 2;
		recording->offset = clock->most - recording->uncertainty;
	}
}

void task_clocks_estimate(struct task_set *set)
{
	size_t count = set->recordings.count, reached = 0;
	struct estimator estimator = {.clocks = memory_new(count, sizeof(struct clock))};
	struct clock **order = memory_new(count, sizeof(void *));

	for (size_t rank = 0; rank < count; rank++)
		estimator.clocks[rank] = (struct clock){set->recordings.items[rank], NULL, UNBOUNDED, UNBOUNDED};
	vector_each (task, &set->tasks)
		vector_each (event, &(*task)->events)
			if ((*event)->cause && !((*task)->flaws & TASK_CYCLE))
				note_edge(&estimator, *event);
	for (size_t rank = 0; rank < count; rank++) {
		size_t first = reached;

		if (set->recordings.items[rank]->reference)
			continue;
		reached = spread(&estimator.clocks[rank], order, reached);

		bool is_settled = tighten(order + first, reached - first);

		for (size_t index = first + 1; index < reached; index++)
			conclude(order[index], is_settled);
	}
	table_free(&estimator.links, free);
	free(estimator.clocks);
	free(order);
}
