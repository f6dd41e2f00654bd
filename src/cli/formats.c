/* The table of formats. */
#include "cli/formats.h"

#include <errno.h>

#include "tasks/report.h"

static const struct format_choice formats[] = {
	{"text", "DTrace's layout", "", &text_methods, task_write_text},
	{"json", "JSON Lines: a recording, for --replay", ".jsonl .json ", &json_methods, task_write_json},
	{"prometheus", "aggregations as metrics, kept up to date in the -o file", ".prom ", &prometheus_methods, NULL},
	{"folded", "aggregations as folded stacks", ".folded .collapsed ", &folded_methods, NULL},
	{"flamegraph", "aggregations as a flame graph, in one HTML file", ".html .htm ", &flamegraph_methods, NULL},
	{"trace", "records or tasks as a timeline, for Perfetto", ".json ", &trace_methods, task_write_trace},
	{"pprof", "aggregations as a profile, for go tool pprof", ".pprof .pb.gz ", &pprof_methods, NULL},
	{"dot", "with --tasks: a graph, for Graphviz", ".dot .gv ", NULL, task_write_dot},
	{"otlp", "with --tasks: OpenTelemetry spans", ".json ", NULL, task_write_otlp},
};

static bool has_use(const struct format_choice *format, enum format_use use)
{
	if (use == FORMAT_FOR_TASKS)
		return format->write_tasks;
	return format->methods && (use == FORMAT_FOR_RUN || format->methods->diff);
}

const struct format_choice *formats_at(size_t index)
{
	return index < ARRAY_SIZE(formats) ? &formats[index] : NULL;
}

const struct format_choice *formats_find(const char *name, enum format_use use, struct error *error)
{
	const char *separator = "";

	for (const struct format_choice *format = formats; format < formats + ARRAY_SIZE(formats); format++)
		if (has_use(format, use) && (!name || strcmp(name, format->name) == 0))
			return format;
	if (use == FORMAT_FOR_RUN)
		error_set(error, EINVAL, "there is no format '%s' for a run\n  --format takes one of:", name);
	else
		error_set(error, EINVAL, "%s has no format '%s'; it has", use == FORMAT_FOR_DIFF ? "--diff" : "--tasks", name);
	for (const struct format_choice *format = formats; format < formats + ARRAY_SIZE(formats); format++) {
		if (has_use(format, use)) {
			error_append(error, "%s %s", separator, format->name);
			separator = use == FORMAT_FOR_RUN ? "" : ",";
		}
	}
	return NULL;
}

static bool suits(const struct format_choice *format, const char *path)
{
	for (const char *suffix = format->suffixes; *suffix; suffix += strcspn(suffix, " ") + 1) {
		size_t size = strcspn(suffix, " ");

		if (strlen(path) > size && strncasecmp(path + strlen(path) - size, suffix, size) == 0)
			return true;
	}
	return false;
}

const struct format_choice *formats_suggest(const char *path, const struct format_choice *chosen, enum format_use use)
{
	for (const struct format_choice *format = formats; format < formats + ARRAY_SIZE(formats); format++)
		if (has_use(format, use) && suits(format, path) && !suits(chosen, path))
			return format;
	return NULL;
}
