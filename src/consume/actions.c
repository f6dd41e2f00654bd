/* What each recorded action does when it is read. */
#include <unistd.h>

#include "consume/shell.h"
#include "consume/state.h"

enum {
	MAX_OPEN_FIRINGS = 65536
}; /* bounds firing_drains, where exited threads leave entries */

static void fail(struct consumer *consumer, const struct event *event, const struct item *item, const char *reason)
{
	problems_failed_action(&consumer->problems, &consumer->output, event, item->action->call->position, reason);
}

static void run_output(struct consumer *consumer, const struct event *event, const struct item *item)
{
	OUTPUT_CALL(&consumer->output, item, event, item);
}

/* Returns an aggregation's total, with every update from before this firing. The kernel's buffer is drained only for
 * the first action of a firing, so that printa() and a following trunc() see the same rows. */
static struct total *current_total(struct consumer *consumer, const struct event *event, const struct node *argument)
{
	if (consumer->firing_drains.count > MAX_OPEN_FIRINGS)
		table_free(&consumer->firing_drains, NULL);

	struct table_entry *firing = table_put(&consumer->firing_drains, &event->tid, sizeof(event->tid));
	struct total *total = &consumer->totals.items[argument->aggregation->index];

	if (!firing->value) {
		consumer_drain(consumer);
		firing->value = (void *)(uintptr_t)++consumer->drain_count;
	}
	total_admit(total, (uintptr_t)firing->value);
	return total;
}

static void run_printa(struct consumer *consumer, const struct event *event, const struct item *item)
{
	VECTOR(struct total *) joined = {0};
	struct report report;

	list_each (argument, item->action->call->arguments)
		vector_push(&joined, current_total(consumer, event, argument));
	vector_each (total, &joined) {
		(*total)->was_printed |= total_has_rows(*total);
		(*total)->has_changed = false;
	}
	if (consumer->output.methods->printa) {
		total_report(joined.items, joined.count, &report);
		report.format = item->action->call->format;
		report_sort(&report, &consumer->settings);
		consumer->output.methods->printa(&consumer->output, event, &report);
		report_free(&report);
	}
	consumer->totals_due = 0;
	vector_free(&joined);
}

/* Whether to ignore a clear() or trunc(). A script that prints and then resets wants figures per interval, but a
 * cumulative format (prometheus, folded, flamegraph) needs the totals of the whole run. */
static bool keeps_totals(const struct consumer *consumer, const struct total *total)
{
	return consumer->output.methods->is_cumulative && total->was_printed;
}

/* A recording must hold all that a cumulative format would have kept. */
static void announce_reset(struct consumer *consumer, struct total *total, bool keeps_keys)
{
	struct output *output = &consumer->output;
	struct report report;

	if (!output->methods->reset || !total->was_printed)
		return;

	bool has_unprinted = total_report_unprinted(total, &consumer->settings, &report);

	output->methods->reset(
		output, &(struct reset){total->measure.aggregation->name, keeps_keys, has_unprinted ? &report : NULL});
	total->has_changed = false;
	if (has_unprinted)
		report_free(&report);
}

static void run_trunc(struct consumer *consumer, const struct event *event, const struct item *item)
{
	struct total *total = current_total(consumer, event, item->action->call->arguments);
	int64_t keep = item->count ? (int64_t)item->values->number : 0;

	if (keep == 0)
		announce_reset(consumer, total, false);
	if (keep != 0 || !keeps_totals(consumer, total))
		total_truncate(total, keep);
}

static void run_clear(struct consumer *consumer, const struct event *event, const struct item *item)
{
	struct total *total = current_total(consumer, event, item->action->call->arguments);

	announce_reset(consumer, total, true);
	if (!keeps_totals(consumer, total))
		total_clear(total);
}

/* denormalize() too, which has no value. */
static void run_normalize(struct consumer *consumer, const struct event *event, const struct item *item)
{
	int64_t divisor = item->count ? (int64_t)item->values->number : 1;
	struct total *total = &consumer->totals.items[item->action->call->arguments->aggregation->index];

	if (divisor == 0) {
		fail(consumer, event, item, "normalize() cannot divide by zero");
		return;
	}
	total->has_changed |= total->measure.divisor != divisor;
	total->measure.divisor = divisor;
}

static void run_setopt(struct consumer *consumer, const struct event *event, const struct item *item)
{
	struct error error;

	/* A decoded string is followed by its NUL. */
	if (settings_change(&consumer->settings, item->values[0].bytes, item->count > 1 ? item->values[1].bytes : NULL,
	                    &error) < 0)
		fail(consumer, event, item, error.text);
}

static void run_freopen(struct consumer *consumer, const struct event *event, const struct item *item)
{
	struct output *output = &consumer->output;
	struct printf_arguments arguments = {.values = item->values, .count = item->count, .pid = event->pid};
	struct style raw = output->style;
	struct buffer name = {0};
	struct error error;
	struct sink sink;

	raw.escapes = false;
	printf_add(&name, &raw, item->action->call->format, &arguments);

	const char *path = buffer_text(&name);

	if (sink_open(&sink, !*path || strcmp(path, ".") == 0 ? consumer->first_path : path, SINK_APPEND, &error) < 0) {
		fail(consumer, event, item, error.text);
	} else {
		sink_close(&output->sink);
		if (output->sink.failure) {
			sink_free(&sink);
		} else {
			sink_free(&output->sink);
			output->sink = sink;
			output_start(output);
		}
	}
	buffer_free(&name);
}

static void run_ftruncate(struct consumer *consumer, const struct event *event, const struct item *item)
{
	(void)event;
	(void)item;
	if (sink_empty(&consumer->output.sink))
		output_start(&consumer->output);
}

static void run_system(struct consumer *consumer, const struct event *event, const struct item *item)
{
	struct output *output = &consumer->output;
	struct printf_arguments arguments = {.values = item->values, .count = item->count, .pid = event->pid};
	int descriptor = output->methods->is_plain_text || output->sink.path ? STDOUT_FILENO : STDERR_FILENO;
	struct error error;

	sink_flush(&output->sink);
	if (shell_run(&output->style, item->action->call->format, &arguments, descriptor, &error) < 0)
		fail(consumer, event, item, error.text);
}

static void run_commit(struct consumer *consumer, const struct event *event, const struct item *item)
{
	(void)event;
	speculations_commit(&consumer->speculations, (uint32_t)item->values->number, records_perform, consumer);
}

static void run_discard(struct consumer *consumer, const struct event *event, const struct item *item)
{
	(void)event;
	speculations_discard(&consumer->speculations, (uint32_t)item->values->number);
}

static const struct action_handler handlers[ACTION_KIND_COUNT] = {
	[ACTION_ARGUMENTS] = {.run = run_output},
	[ACTION_TRACE] = {.run = run_output, .least_values = 1},
	[ACTION_TRACEMEM] = {.run = run_output, .least_values = 1},
	[ACTION_PRINT] = {.run = run_output, .least_values = 1},
	[ACTION_PRINTF] = {.run = run_output},
	[ACTION_PRINTA] = {.run = run_printa},
	[ACTION_TRUNC] = {.run = run_trunc},
	[ACTION_CLEAR] = {.run = run_clear},
	[ACTION_NORMALIZE] = {.run = run_normalize, .least_values = 1},
	[ACTION_DENORMALIZE] = {.run = run_normalize},
	[ACTION_SETOPT] = {.run = run_setopt, .least_values = 1},
	[ACTION_FREOPEN] = {.run = run_freopen},
	[ACTION_FTRUNCATE] = {.run = run_ftruncate},
	[ACTION_SYSTEM] = {.run = run_system},
	[ACTION_EXIT] = {.run = run_output},
	[ACTION_COMMIT] = {.run = run_commit, .least_values = 1, .is_silent = true},
	[ACTION_DISCARD] = {.run = run_discard, .least_values = 1, .is_silent = true},
	[ACTION_TASK_MARK] = {.run = run_output, .least_values = 2},
	[ACTION_TASK_SEND] = {.run = run_output, .least_values = 3},
	[ACTION_TASK_RECV] = {.run = run_output, .least_values = 3},
};

const struct action_handler *actions_handler(enum action_kind kind)
{
	return &handlers[kind];
}
