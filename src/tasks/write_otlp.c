/* The otlp format: one ExportTraceServiceRequest in OTLP/JSON. A task is a trace, a strand is a span, and an interlude
 * is a span within it. The encoding is proto3's, but for ids in hexadecimal and enums as numbers. */
#include <inttypes.h>
#include <stdio.h>

#include "tasks/report.h"

enum {
	SPAN_KIND_INTERNAL = 1,
	TRACE_ID_DIGITS = 32,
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

static void add_span_id(struct task_report *report, const char *name, const struct task_event *event, bool is_interlude)
{
	buffer_format(report->out, ",\"%s\":\"%016" PRIx64 "\"", name, span_id_of(event, is_interlude));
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
                      bool is_interlude)
{
	task_report_line(report);
	buffer_format(report->out, "{\"traceId\":\"%s\"", trace_id_of(first->task).digits);
	add_span_id(report, "spanId", first, is_interlude);
	add_name(report, ",\"name\":", first->label);
	buffer_format(report->out, ",\"kind\":%d", SPAN_KIND_INTERNAL);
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
		if (!event->cause || event->cause->strand == strand)
			continue;
		buffer_format(report->out, "%s{\"traceId\":\"%s\"", separator, trace_id_of(event->task).digits);
		add_span_id(report, "spanId", event->cause->strand->first, false);
		buffer_add_char(report->out, '}');
		separator = ",";
	}
	buffer_add_char(report->out, ']');
}

static void add_spans(struct task_report *report, const struct task_strand *strand)
{
	const struct task_event *first = strand->first, *root = first->task->events.items[0];

	open_span(report, first, strand->last, false);
	if (first != root)
		add_span_id(report, "parentSpanId", first->cause ? first->cause->strand->first : root, false);
	add_attributes(report, strand);
	add_events(report, strand);
	add_links(report, strand);
	buffer_add_char(report->out, '}');
	list_each (event, strand->first) {
		if (event->kind != TASK_INTERLUDE)
			continue;
		buffer_add_char(report->out, ',');
		open_span(report, event, event->next, true);
		add_span_id(report, "parentSpanId", first, false);
		buffer_add_char(report->out, '}');
	}
}

static void add_resource(struct task_report *report, const strand_list *strands)
{
	const struct task_lane *lane = strands->items[0]->lane;

	task_report_line(report);
	add_text_attribute(report, "{\"resource\":{\"attributes\":[", "service.name", lane->recording->host);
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
