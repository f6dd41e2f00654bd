/* The dot format: a Graphviz cluster for each task and each of its lanes, with the critical path in red. */
#include "tasks/report.h"
#include "util/escape.h"

/* Graphviz gives a meaning to backslash sequences and to HTML entities, even in a quoted string. */
static void add_escaped(struct task_report *report, const char *text)
{
	struct buffer printable = {0};

	escape_for_terminal(&printable, text, strlen(text));
	for (const char *at = buffer_text(&printable); *at; at++) {
		if (*at == '"' || *at == '\\')
			buffer_format(report->out, "\\%c", *at);
		else if (*at == '&')
			buffer_add_string(report->out, "&amp;");
		else if (*at == '\n')
			buffer_add_string(report->out, "\\n");
		else
			buffer_add_char(report->out, *at);
	}
	buffer_free(&printable);
}

static void write_strand(struct task_report *report, size_t number, const struct task_strand *strand)
{
	buffer_format(report->out, "    subgraph cluster_%zu_%u {\n      label=\"", number, strand->number);
	add_escaped(report, task_describe_lane(report, strand->lane));
	buffer_add_string(report->out, "\";\n");
	list_each (event, strand->first) {
		buffer_format(report->out, "      e%zu_%u [label=\"%s ", number, event->number,
		              task_event_kind_name(event->kind));
		add_escaped(report, event->activity);
		buffer_format(report->out, "\\nat %s\"%s%s];", task_describe_duration((double)event->time).text,
		              event->is_critical ? ", color=red" : "", event->flaws ? ", style=filled, fillcolor=yellow" : "");
		task_report_line(report);
	}
	buffer_add_string(report->out, "    }\n");
}

static void write_edge(struct task_report *report, size_t number, const struct task_event *from,
                       const struct task_event *to, const char *style, bool is_critical)
{
	buffer_format(report->out, "    e%zu_%u -> e%zu_%u [label=\" %s\", style=%s%s];", number, from->number, number,
	              to->number, task_describe_duration((double)(to->time - from->time)).text, style,
	              is_critical ? ", color=red, penwidth=2" : "");
	task_report_line(report);
}

static void write_task(struct task_report *report, size_t number, const struct task *task)
{
	buffer_format(report->out, "  subgraph cluster_%zu {\n    label=\"task ", number);
	add_escaped(report, task->id);
	buffer_format(report->out, ": %s%s%s\";\n", task_describe_duration((double)task->duration).text,
	              task->flaws ? ", incomplete: " : "", task_describe_flaws(report, task->flaws));
	list_each (strand, task->strands)
		write_strand(report, number, strand);
	vector_each (item, &task->events) {
		const struct task_event *event = *item;

		if (event->previous)
			write_edge(report, number, event->previous, event, "solid", event->awaited == event->previous);
		if (event->cause)
			write_edge(report, number, event->cause, event, event->edge == TASK_EDGE_MESSAGE ? "dashed" : "dotted",
			           event->awaited == event->cause);
	}
	buffer_add_string(report->out, "  }\n");
}

void task_write_dot(struct task_report *report)
{
	buffer_add_string(report->out, "digraph tasks {\n  node [shape=box];\n");
	for (size_t number = 0; number < report->tasks.count; number++)
		write_task(report, number, report->tasks.items[number]);
	buffer_add_string(report->out, "}\n");
}
