/* The otlp format: one ExportTraceServiceRequest in OTLP/JSON. A task is a trace, a strand is a span, and an interlude
 * is a span within it. The encoding is proto3's, but for ids in hexadecimal and enums as numbers. */
#include <inttypes.h>
#include <stdio.h>

#include "tasks/report.h"

enum {
	TRACE_ID_DIGITS = 32,
	SPAN_ID_DIGITS = 16,
};

enum span_kind {
	SPAN_KIND_INTERNAL = 1,
	SPAN_KIND_SERVER,
	SPAN_KIND_CLIENT,
	SPAN_KIND_PRODUCER,
	SPAN_KIND_CONSUMER,
};

struct trace_id {
	char digits[TRACE_ID_DIGITS + 1];
};

typedef VECTOR(const struct task_strand *) strand_list;

/* A task id that is a W3C trace id is kept. Any other is hashed together with where the task began, since small numbers
 * recur in every run. */
static struct trace_id trace_id_of(const struct task *task)
{
	const struct task_lane *lane = task->events.items[0]->lane;
	struct trace_id id;

	if (strspn(task->id, "0123456789abcdefABCDEF") == TRACE_ID_DIGITS && !task->id[TRACE_ID_DIGITS] &&
	    strspn(task->id, "0") < TRACE_ID_DIGITS) {
		memcpy(id.digits, task->id, sizeof(id.digits));
	} else {
		uint64_t place = task_digest(0, lane->recording->host, lane->pid);

		snprintf(id.digits, sizeof(id.digits), "%016" PRIx64 "%016" PRIx64, task_digest(place, task->id, 0) | 1,
		         task_digest(~place, task->id, 1));
	}
	return id;
}

/* Named after its first event. Never 0, and distinct within a task. */
static uint64_t span_id_of(const struct task_event *event, bool is_interlude)
{
	const struct task_lane *lane = event->lane;
	uint64_t place = task_digest(task_digest(0, lane->recording->host, lane->pid), event->task->id, 0);

	return place << 33 | (((uint64_t)event->number + 1) << 1 | is_interlude);
}

static void add_span_id(struct task_report *report, const char *name, uint64_t id)
{
	buffer_format(report->out, ",\"%s\":\"%016" PRIx64 "\"", name, id);
}

/* The script traceparent/tasks keys a call's edges as "PARENT_ID request" and "PARENT_ID response". Returns that parent
 * id, which is the id of the caller's span, or 0 if the event is not that end of such a call. */
static uint64_t call_id_of(const struct task_event *event, enum task_event_kind kind, const char *direction)
{
	if (event->kind != kind || strspn(event->key, "0123456789abcdef") != SPAN_ID_DIGITS ||
	    strcmp(event->key + SPAN_ID_DIGITS, direction) != 0)
		return 0;
	return strtoull(event->key, NULL, 16);
}

/* The span that the edge to this event comes from, or 0. */
static uint64_t origin_of(const struct task_event *event)
{
	uint64_t call = call_id_of(event, TASK_RECV, " request");

	return call || !event->cause ? call : span_id_of(event->cause->strand->first, false);
}

/* By what the lane does first, and whether it later does the opposite. Its traceparent calls are spans of their own. */
static enum span_kind kind_of(const struct task_strand *strand)
{
	const struct task_event *first = strand->first;

	while (first &&
	       (!first->key || call_id_of(first, TASK_SEND, " request") || call_id_of(first, TASK_RECV, " response")))
		first = first->next;
	if (!first)
		return SPAN_KIND_INTERNAL;

	bool has_opposite = call_id_of(first, TASK_RECV, " request");

	list_each (event, first->next)
		has_opposite |= event->key && event->kind != first->kind;
	if (first->kind == TASK_RECV)
		return has_opposite ? SPAN_KIND_SERVER : SPAN_KIND_CONSUMER;
	return has_opposite ? SPAN_KIND_CLIENT : SPAN_KIND_PRODUCER;
}

static void add_time(struct task_report *report, const char *name, const struct task_event *event)
{
	buffer_format(report->out, ",\"%s\":\"%" PRIu64 "\"", name, (uint64_t)event->task->start + (uint64_t)event->time);
}

static void add_name(struct task_report *report, const char *prefix, const char *name)
{
	task_report_string(report, prefix, *name ? name : "unnamed");
}

static void add_text_attribute(struct task_report *report, const char *prefix, const char *key, const char *value)
{
	buffer_format(report->out, "%s{\"key\":\"%s\"", prefix, key);
	task_report_string(report, ",\"value\":{\"stringValue\":", value);
	buffer_add_string(report->out, "}}");
}

static void add_number_attribute(struct task_report *report, const char *key, int64_t value)
{
	buffer_format(report->out, ",{\"key\":\"%s\",\"value\":{\"intValue\":\"%" PRId64 "\"}}", key, value);
}

static void open_span(struct task_report *report, const struct task_event *first, const struct task_event *last,
                      uint64_t id, enum span_kind kind)
{
	task_report_line(report);
	buffer_format(report->out, "{\"traceId\":\"%s\"", trace_id_of(first->task).digits);
	add_span_id(report, "spanId", id);
	add_name(report, ",\"name\":", first->label);
	buffer_format(report->out, ",\"kind\":%d", kind);
	add_time(report, "startTimeUnixNano", first);
	add_time(report, "endTimeUnixNano", last);
}

static void add_attributes(struct task_report *report, const struct task_strand *strand)
{
	const struct task *task = strand->first->task;
	bool is_critical = false;

	list_each (event, strand->first)
		is_critical |= event->is_critical;
	add_text_attribute(report, ",\"attributes\":[", "sdttrace.task", task->id);
	if (strand->lane->entity)
		add_text_attribute(report, ",", "sdttrace.entity", strand->lane->entity);
	else
		add_number_attribute(report, "thread.id", strand->lane->tid);
	if (task->flaws)
		add_text_attribute(report, ",", "sdttrace.incomplete", task_describe_flaws(report, task->flaws));
	buffer_format(report->out, ",{\"key\":\"sdttrace.critical\",\"value\":{\"boolValue\":%s}}]",
	              is_critical ? "true" : "false");
}

static void add_events(struct task_report *report, const struct task_strand *strand)
{
	const char *opening = "{\"name\":";

	buffer_add_string(report->out, ",\"events\":[");
	list_each (event, strand->first) {
		if (task_event_is_aside(event))
			continue;
		add_name(report, opening, event->label);
		add_time(report, "timeUnixNano", event);
		add_text_attribute(report, ",\"attributes\":[", "sdttrace.action", task_event_kind_name(event->kind));
		if (event->key)
			add_text_attribute(report, ",", "sdttrace.key", event->key);
		buffer_add_string(report->out, "]}");
		opening = ",{\"name\":";
	}
	buffer_add_char(report->out, ']');
}

/* A span has one parent. The other edges that lead into it become links. */
static void add_links(struct task_report *report, const struct task_strand *strand)
{
	const char *separator = "";

	buffer_add_string(report->out, ",\"links\":[");
	list_each (event, strand->first->next) {
		if (!origin_of(event) || (event->cause && event->cause->strand == strand))
			continue;
		buffer_format(report->out, "%s{\"traceId\":\"%s\"", separator, trace_id_of(event->task).digits);
		add_span_id(report, "spanId", origin_of(event));
		buffer_add_char(report->out, '}');
		separator = ",";
	}
	buffer_add_char(report->out, ']');
}

static void add_child(struct task_report *report, const struct task_event *first, const struct task_event *last,
                      uint64_t id, enum span_kind kind)
{
	buffer_add_char(report->out, ',');
	open_span(report, first, last, id, kind);
	add_span_id(report, "parentSpanId", span_id_of(first->strand->first, false));
	buffer_add_char(report->out, '}');
}

/* A call lasts until its response, or else to the end of the strand. */
static void add_calls(struct task_report *report, const struct task_strand *strand)
{
	struct table ends = {0};
	uint64_t id;

	list_each (event, strand->first)
		if ((id = call_id_of(event, TASK_RECV, " response")))
			table_put(&ends, &id, sizeof(id))->value = event;
	list_each (event, strand->first) {
		if (!(id = call_id_of(event, TASK_SEND, " request")))
			continue;

		struct table_entry *entry = table_put(&ends, &id, sizeof(id));
		const struct task_event *end = entry->value;

		if (entry->value != &ends) /* which marks a call that is written: a retry may repeat the id */
			add_child(report, event, end && end->time >= event->time ? end : strand->last, id, SPAN_KIND_CLIENT);
		entry->value = &ends;
	}
	table_free(&ends, NULL);
}

static void add_spans(struct task_report *report, const struct task_strand *strand)
{
	const struct task_event *first = strand->first, *root = first->task->events.items[0];
	uint64_t parent = origin_of(first);

	open_span(report, first, strand->last, span_id_of(first, false), kind_of(strand));
	if (parent || first != root)
		add_span_id(report, "parentSpanId", parent ? parent : span_id_of(root, false));
	add_attributes(report, strand);
	add_events(report, strand);
	add_links(report, strand);
	buffer_add_char(report->out, '}');
	add_calls(report, strand);
	list_each (event, strand->first)
		if (event->kind == TASK_INTERLUDE)
			add_child(report, event, event->next, span_id_of(event, true), SPAN_KIND_INTERNAL);
}

static void add_resource(struct task_report *report, const strand_list *strands)
{
	const struct task_lane *lane = strands->items[0]->lane;
	const char *program = task_lane_program(lane);

	task_report_line(report);
	add_text_attribute(report, "{\"resource\":{\"attributes\":[", "service.name",
	                   program ? program : lane->recording->host);
	add_text_attribute(report, ",", "host.name", lane->recording->host);
	add_number_attribute(report, "process.pid", lane->pid);
	buffer_add_string(report->out, "]},\"scopeSpans\":[{\"scope\":{\"name\":\"sdttrace\"},\"spans\":[");
	vector_each (strand, strands) {
		if (strand != strands->items)
			buffer_add_char(report->out, ',');
		add_spans(report, *strand);
	}
	buffer_add_string(report->out, "]}]}");
}

void task_write_otlp(struct task_report *report)
{
	struct table by_process = {0};

	vector_each (task, &report->tasks) {
		list_each (strand, (*task)->strands) {
			uint32_t key[] = {strand->lane->recording->rank, strand->lane->pid};
			struct table_entry *entry = table_put(&by_process, key, sizeof(key));

			if (!entry->value)
				entry->value = memory_new(1, sizeof(strand_list));
			vector_push((strand_list *)entry->value, strand);
		}
	}
	buffer_add_string(report->out, "{\"resourceSpans\":[");
	table_each (entry, &by_process) {
		if (entry->previous)
			buffer_add_char(report->out, ',');
		add_resource(report, entry->value);
		vector_free((strand_list *)entry->value);
	}
	buffer_add_string(report->out, "\n]}\n");
	table_free(&by_process, free);
}
