/* Collects events, deals them out to tasks and strands, and runs the passes of the analysis. */
#include "tasks/graph.h"

#include "tasks/analysis.h"

uint64_t task_digest(uint64_t digest, const char *text, uint64_t number)
{
	const uint64_t odd = 0x9e3779b97f4a7c15;

	for (; *text; text++) {
		digest = (digest + (unsigned char)*text) * odd;
		digest ^= digest >> 29;
	}
	digest = (digest + number + 1) * odd;
	return digest ^ digest >> 32;
}

struct task_recording *task_set_add_recording(struct task_set *set, const char *path, const char *host)
{
	struct task_recording *recording = arena_new(&set->arena, sizeof(*recording));

	recording->path = arena_string(&set->arena, path);
	recording->host = arena_string(&set->arena, host);
	vector_push(&set->recordings, recording);
	return recording;
}

static const char *intern(struct task_set *set, const char *text, size_t size)
{
	return table_put(&set->labels, text, size)->key;
}

static struct task *task_named(struct task_set *set, const char *id)
{
	struct table_entry *entry = table_put(&set->tasks_by_id, id, strlen(id));

	if (!entry->value) {
		struct task *task = arena_new(&set->arena, sizeof(*task));

		task->id = entry->key;
		entry->value = task;
	}
	return entry->value;
}

static const struct task_lane *lane_of(struct task_set *set, struct task_recording *recording,
                                       const struct task_record *record)
{
	struct task_lane lane = {
		.recording = recording,
		.entity = record->entity ? intern(set, record->entity, strlen(record->entity)) : NULL,
		.pid = record->pid,
		.tid = record->entity ? 0 : record->tid,
	};

	_Static_assert(sizeof(lane) == 2 * sizeof(void *) + 2 * sizeof(uint32_t), "a key must have no padding");
	return (const void *)table_put(&set->lanes, &lane, sizeof(lane))->key;
}

static void set_label(struct task_set *set, struct task_event *event, const char *label)
{
	size_t size = strlen(label);

	if (event->kind == TASK_MARK && label[0] == '(' && label[size - 1] == ')') {
		event->kind = size == 2 ? TASK_RESUME : TASK_INTERLUDE;
		event->label = intern(set, label + 1, size - 2);
	} else {
		event->label = intern(set, label, size);
	}
}

const char *task_lane_program(const struct task_lane *lane)
{
	return table_get(&lane->recording->programs, &lane->pid, sizeof(lane->pid));
}

bool task_set_add_event(struct task_set *set, struct task_recording *recording, const struct task_record *record)
{
	int64_t time;

	if (!recording->events.count)
		recording->origin = record->time;
	if (__builtin_sub_overflow(record->time, recording->origin, &time) || time > TASK_MAX_SPAN || time < -TASK_MAX_SPAN)
		return false;

	struct task_event *event = arena_new(&set->arena, sizeof(*event));

	event->time = time;
	event->task = task_named(set, record->task);
	event->lane = lane_of(set, recording, record);
	event->tid = record->tid;
	event->kind = record->kind;
	event->key = record->kind == TASK_MARK ? NULL : arena_string(&set->arena, record->key);
	set_label(set, event, record->label);
	if (record->program && *record->program && !task_lane_program(event->lane))
		table_put(&recording->programs, &record->pid, sizeof(record->pid))->value =
			arena_string(&set->arena, record->program);
	recording->fingerprint = task_digest(recording->fingerprint, record->label, (uint64_t)time + record->tid);
	vector_push(&recording->events, event);
	return true;
}

static int compare_numbers(uint64_t left, uint64_t right)
{
	return (left > right) - (left < right);
}

static uint32_t first_pid(const struct task_recording *recording)
{
	return recording->events.count ? recording->events.items[0]->lane->pid : 0;
}

/* By content, so that neither a file's name nor its place on the command line changes a result. */
static int compare_recordings(const void *left_item, const void *right_item)
{
	const struct task_recording *left = *(struct task_recording *const *)left_item;
	const struct task_recording *right = *(struct task_recording *const *)right_item;
	int order = strcmp(left->host, right->host);

	if (!order)
		order = compare_numbers(first_pid(left), first_pid(right));
	if (!order)
		order = compare_numbers(left->fingerprint, right->fingerprint);
	return order ? order : strcmp(left->path, right->path);
}

static int compare_tasks(const void *left_item, const void *right_item)
{
	const struct task *left = *(struct task *const *)left_item;
	const struct task *right = *(struct task *const *)right_item;
	int order = compare_numbers(right->duration, left->duration);

	return order ? order : strverscmp(left->id, right->id);
}

static void deal_events(struct task_set *set)
{
	if (set->recordings.count)
		qsort(set->recordings.items, set->recordings.count, sizeof(void *), compare_recordings);
	for (size_t rank = 0; rank < set->recordings.count; rank++) {
		struct task_recording *recording = set->recordings.items[rank];

		recording->rank = rank;
		vector_each (event, &recording->events) {
			struct task *task = (*event)->task;

			vector_push(&task->events, *event);
			if (recording->has_losses)
				task->flaws |= TASK_LOSSES;
		}
		vector_free(&recording->events);
	}
}

/* Interludes that nothing follows in their lane delayed nothing: the lane had finished with the task. */
static void drop_trailing_interludes(struct task *task)
{
	struct table busy_lanes = {0};
	size_t count = task->events.count, kept = count, first = 0;

	while (first < count && !task_event_is_aside(task->events.items[first]))
		first++;
	for (size_t index = count; index-- > first;) {
		struct task_event *event = task->events.items[index];

		if (!task_event_is_aside(event))
			table_put(&busy_lanes, &event->lane, sizeof(void *));
		else if (!table_find(&busy_lanes, &event->lane, sizeof(void *)))
			continue;
		task->events.items[--kept] = event;
	}
	task->events.count = first + count - kept;
	memmove(task->events.items + first, task->events.items + kept, (count - kept) * sizeof(void *));
	table_free(&busy_lanes, NULL);
}

static void name_activities(const struct task_strand *strand)
{
	const char *resumed = strand->first->label;

	list_each (event, strand->first) {
		if (!task_event_is_aside(event))
			resumed = event->label;
		event->activity = event->kind == TASK_INTERLUDE ? event->label : resumed;
	}
}

static void make_strands(struct task *task, struct arena *arena)
{
	struct table by_lane = {0};
	struct task_strand **tail = &task->strands;

	vector_each (item, &task->events) {
		struct task_event *event = *item;
		struct table_entry *entry = table_put(&by_lane, &event->lane, sizeof(void *));
		struct task_strand *strand = entry->value;

		if (strand) {
			event->previous = strand->last;
			strand->last->next = event;
		} else {
			entry->value = strand = *tail = arena_new(arena, sizeof(*strand));
			*strand = (struct task_strand){.lane = event->lane, .first = event, .number = by_lane.count - 1};
			tail = &strand->next;
		}
		strand->last = event;
		event->strand = strand;
	}
	list_each (strand, task->strands)
		name_activities(strand);
	table_free(&by_lane, NULL);
}

void task_set_analyse(struct task_set *set)
{
	deal_events(set);
	table_each (entry, &set->tasks_by_id) {
		struct task *task = entry->value;

		drop_trailing_interludes(task);
		if (!task->events.count)
			continue;
		make_strands(task, &set->arena);
		task_link_certain(task);
		task_order(task, false);
		vector_push(&set->tasks, task);
	}
	task_clocks_estimate(set);
	vector_each (task, &set->tasks) {
		task_link_remaining(*task);
		task_order(*task, true);
		task_align(*task);
		task_find_path(*task);
		vector_each (event, &(*task)->events)
			(*task)->flaws |= (*event)->flaws;
	}
	if (set->tasks.count)
		qsort(set->tasks.items, set->tasks.count, sizeof(void *), compare_tasks);
}

static void free_task(void *item)
{
	struct task *task = item;

	vector_free(&task->events);
	vector_free(&task->path);
}

void task_set_free(struct task_set *set)
{
	vector_each (recording, &set->recordings) {
		vector_free(&(*recording)->events);
		table_free(&(*recording)->programs, NULL);
	}
	vector_free(&set->recordings);
	vector_free(&set->tasks);
	table_free(&set->tasks_by_id, free_task);
	table_free(&set->lanes, NULL);
	table_free(&set->labels, NULL);
	arena_free(&set->arena);
}
