/* Finds the edges of a task. A key reads [AFTER>]ID[@ADDRESS]..., and a sender that cannot know the whole address
 * leaves out the end of it. */
#include "tasks/analysis.h"
#include "util/buffer.h"

enum {
	MAX_OMITTED_PARTS = 3
};

/* The sends that share a key. Until they are paired, they queue through `next_effect`. */
struct channel {
	struct task_event *first, *last;
	size_t sends, receives;
};

static struct channel *queue_send(struct table *channels, struct task_event *send)
{
	struct table_entry *entry = table_put(channels, send->key, strlen(send->key));

	if (!entry->value)
		entry->value = memory_new(1, sizeof(struct channel));

	struct channel *channel = entry->value;

	send->next_effect = NULL;
	*(channel->first ? &channel->last->next_effect : &channel->first) = send;
	channel->last = send;
	channel->sends++;
	return channel;
}

/* Finds the channel that has an unpaired send and the longest key that matches the receive's, less up to
 * MAX_OMITTED_PARTS of its `@` parts. */
static struct channel *channel_for(const struct table *channels, const struct task_event *receive)
{
	const char *end = receive->key + strlen(receive->key);

	for (int omitted = 0; end && omitted <= MAX_OMITTED_PARTS; omitted++) {
		struct channel *channel = table_get(channels, receive->key, end - receive->key);

		if (channel && channel->first)
			return channel;
		end = memrchr(receive->key, '@', end - receive->key);
	}
	return NULL;
}

static void join(struct task_event *cause, struct task_event *effect, enum task_edge_kind edge)
{
	effect->cause = cause;
	effect->edge = edge;
}

void task_link_certain(struct task *task)
{
	struct table channels = {0};
	struct task_event **events = task->events.items;
	struct channel **found = memory_new(task->events.count, sizeof(void *));

	for (size_t index = 0; index < task->events.count; index++)
		if (events[index]->kind == TASK_SEND)
			found[index] = queue_send(&channels, events[index]);
	for (size_t index = 0; index < task->events.count; index++)
		if (events[index]->kind == TASK_RECV && (found[index] = channel_for(&channels, events[index])))
			found[index]->receives++;
	for (size_t index = 0; index < task->events.count; index++) {
		struct task_event *event = events[index];
		const struct channel *channel = found[index];

		if (!event->key)
			continue;
		if (channel && (channel->sends > 1 || channel->receives > 1))
			event->flaws |= TASK_DUPLICATE;
		else if (!channel || !channel->receives)
			event->flaws |= event->kind == TASK_SEND ? TASK_NO_RECEIVE : TASK_NO_SEND;
		else if (event->kind == TASK_RECV)
			join(channel->first, event, TASK_EDGE_MESSAGE);
	}
	free(found);
	table_free(&channels, free);
}

static int compare_times(const void *left_item, const void *right_item)
{
	const struct task_event *left = *(struct task_event *const *)left_item;
	const struct task_event *right = *(struct task_event *const *)right_item;
	int64_t left_time = left->time + left->lane->recording->offset;
	int64_t right_time = right->time + right->lane->recording->offset;

	if (left_time != right_time)
		return left_time < right_time ? -1 : 1;
	return (left->number > right->number) - (left->number < right->number);
}

/* Pairs the sends and receives of a duplicate key in order of time. That is a guess, so the task stays flagged. */
static void pair_duplicates(struct task *task)
{
	VECTOR(struct task_event *) loose = {0};
	struct table channels = {0};

	vector_each (event, &task->events)
		if ((*event)->flaws & (TASK_DUPLICATE | TASK_NO_RECEIVE))
			vector_push(&loose, *event);
	if (loose.count)
		qsort(loose.items, loose.count, sizeof(void *), compare_times);
	vector_each (event, &loose)
		if ((*event)->kind == TASK_SEND)
			queue_send(&channels, *event);
	vector_each (event, &loose) {
		struct channel *channel = (*event)->kind == TASK_RECV ? channel_for(&channels, *event) : NULL;

		if (channel) {
			struct task_event *send = channel->first;

			channel->first = send->next_effect;
			send->flaws = TASK_DUPLICATE;
			join(send, *event, TASK_EDGE_MESSAGE);
		}
	}
	table_free(&channels, free);
	vector_free(&loose);
}

/* A strand's work on one message that it has received. */
struct handling {
	struct task_event *latest;
};

/* The handlings of the messages that share an ID. */
struct handlers {
	const struct handling *last;
	size_t count;
};

/* What a walk through one recording's share of a task has seen so far. */
struct history {
	struct table by_thread;  /* the latest event on each thread */
	struct table by_message; /* the sender's strand or NULL for any, and an ID -> struct handlers */
	struct table by_strand;  /* its current struct handling */
	struct buffer key;
	struct arena arena;
};

static void forget(struct history *history)
{
	table_free(&history->by_thread, NULL);
	table_free(&history->by_message, NULL);
	table_free(&history->by_strand, NULL);
	buffer_free(&history->key);
	arena_free(&history->arena);
}

static void link_start(struct history *history, struct task_event *event)
{
	struct table_entry *latest = table_put(&history->by_thread, &event->tid, sizeof(event->tid));

	if (!event->previous && !event->key && event->lane->entity && latest->value)
		join(latest->value, event, TASK_EDGE_START);
	else
		latest->value = event;
}

static struct handlers *handlers_of(struct history *history, const struct task_strand *sender, const char *id,
                                    size_t size)
{
	history->key.size = 0;
	buffer_add(&history->key, &sender, sizeof(void *));
	buffer_add(&history->key, id, size);

	struct table_entry *entry = table_put(&history->by_message, history->key.bytes, history->key.size);

	return entry->value ? entry->value : (entry->value = arena_new(&history->arena, sizeof(struct handlers)));
}

static void add_handler(struct handlers *handlers, const struct handling *handling)
{
	*handlers = (struct handlers){handling, handlers->count + 1};
}

/* A reply goes back to whoever asked, so that strand's own messages come first. With one candidate nothing is missing;
 * with several, the edge is a guess, and the task stays flagged. */
static void infer_sender(struct history *history, struct task_event *receive, size_t after_size)
{
	const struct handlers *handlers = handlers_of(history, receive->strand, receive->key, after_size);

	if (!handlers->count)
		handlers = handlers_of(history, NULL, receive->key, after_size);
	if (!handlers->count || handlers->last->latest->strand == receive->strand)
		return;
	join(handlers->last->latest, receive, TASK_EDGE_INFERRED);
	if (handlers->count == 1)
		receive->flaws &= ~TASK_NO_SEND;
}

static void link_inferred(struct history *history, struct task_event *event)
{
	struct table_entry *current = table_put(&history->by_strand, &event->strand, sizeof(void *));

	if (event->kind == TASK_RECV) {
		const char *arrow = strchr(event->key, '>'), *id = arrow ? arrow + 1 : event->key;

		if (arrow && event->flaws & TASK_NO_SEND)
			infer_sender(history, event, (size_t)(arrow - event->key));
		current->value = arena_new(&history->arena, sizeof(struct handling));
		add_handler(handlers_of(history, NULL, id, strcspn(id, "@")), current->value);
		if (event->cause)
			add_handler(handlers_of(history, event->cause->strand, id, strcspn(id, "@")), current->value);
	}
	if (current->value)
		((struct handling *)current->value)->latest = event;
}

static bool lacks_sends(const struct task *task)
{
	vector_each (event, &task->events)
		if ((*event)->flaws & TASK_NO_SEND)
			return true;
	return false;
}

void task_link_remaining(struct task *task)
{
	struct history history = {0};
	const struct task_recording *recording = NULL;
	bool needs_inference = lacks_sends(task);

	pair_duplicates(task);
	vector_each (event, &task->events) {
		if ((*event)->lane->recording != recording)
			forget(&history);
		recording = (*event)->lane->recording;
		link_start(&history, *event);
		if (needs_inference)
			link_inferred(&history, *event);
	}
	forget(&history);
}
