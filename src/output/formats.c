/* The table of output formats. */
#include <errno.h>

#include "output/output.h"

static const struct output_format formats[] = {
	{.name = "text", .summary = "DTrace's layout", .methods = &text_methods},
	{.name = "json", .summary = "JSON Lines", .needs_context = true, .methods = &json_methods},
	{.name = "prometheus",
     .summary = "aggregations as metrics, kept up to date in the -o file",
     .methods = &prometheus_methods},
	{.name = "folded", .summary = "aggregations as folded stacks", .methods = &folded_methods},
	{.name = "flamegraph",
     .summary = "aggregations as a flame graph, in one HTML file",
     .methods = &flamegraph_methods},
	{.name = "trace",
     .summary = "records as a timeline, for Perfetto",
     .needs_context = true,
     .methods = &trace_methods},
};

void output_start(struct output *output)
{
	output->style.escapes = output->sink.is_terminal && !output->methods->escapes_itself;
	OUTPUT_CALL(output, start);
}

const struct output_format *output_format_at(size_t index)
{
	return index < ARRAY_SIZE(formats) ? &formats[index] : NULL;
}

const struct output_format *output_format_find(const char *name, struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!name || strcmp(name, formats[i].name) == 0)
			return &formats[i];
	error_set(error, EINVAL, "there is no format '%s'\n  --format takes one of:", name);
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		error_append(error, " %s", formats[i].name);
	return NULL;
}
