/* --format prometheus: the aggregations in the text exposition format, for node_exporter's textfile collector. The
 * collector rejects a whole file over one repeated series or one byte that is not UTF-8. */
#include <ctype.h>

#include "lang/builtin.h"
#include "output/digits.h"
#include "output/groups.h"
#include "output/output.h"
#include "util/clock.h"

static const char *const metric_types[] = {
	[AGGREGATOR_COUNT] = "counter", [AGGREGATOR_SUM] = "untyped", /* not a counter: a negative value lowers it */
	[AGGREGATOR_AVG] = "gauge",     [AGGREGATOR_MIN] = "gauge",           [AGGREGATOR_MAX] = "gauge",
	[AGGREGATOR_STDDEV] = "gauge",  [AGGREGATOR_HISTOGRAM] = "histogram",
};

/* Prometheus gives these endings a meaning of their own. */
static const char *const suffixes[] = {"_total", "_count", "_sum", "_bucket"};

struct prometheus_state {
	struct table names; /* metric name -> the aggregation that has it, so that it keeps it in later files */
};

static bool ends_with(const struct buffer *name, const char *suffix)
{
	size_t size = strlen(suffix);

	return name->size >= size && memcmp(name->bytes + name->size - size, suffix, size) == 0;
}

static void add_snake_case(struct buffer *name, const char *text)
{
	for (const char *at = text; *at; at++) {
		if (at > text && isupper((unsigned char)*at) && islower((unsigned char)at[-1]))
			buffer_add_char(name, '_');
		buffer_add_char(name, (char)(isalnum((unsigned char)*at) ? tolower((unsigned char)*at) : '_'));
	}
}

static void choose_name(struct buffer *name, struct prometheus_state *state, const struct measure *measure)
{
	const struct aggregation *aggregation = measure->aggregation;
	bool is_counter = measure->aggregator == AGGREGATOR_COUNT;

	buffer_add_string(name, "sdttrace_");
	add_snake_case(name, *aggregation->name ? aggregation->name : "anonymous");
	if (is_counter && ends_with(name, "_total"))
		name->size -= strlen("_total");
	for (size_t i = measure->aggregator == AGGREGATOR_SUM; i < ARRAY_SIZE(suffixes) && !is_counter; i++)
		if (ends_with(name, suffixes[i]))
			buffer_add_string(name, "_value");
	for (size_t size = name->size;; size = name->size) {
		buffer_add_string(name, is_counter ? "_total" : "");

		struct table_entry *entry = table_put(&state->names, name->bytes, name->size);

		if (!entry->value || entry->value == aggregation) {
			entry->value = (void *)aggregation;
			return;
		}
		name->size = size;
		buffer_format(name, "_%u", aggregation->index);
	}
}

static void add_label_value(struct buffer *out, const struct style *style, const struct value *value)
{
	struct buffer text = {0};

	text_add_utf8(&text, style, value);
	buffer_add_char(out, '"');
	for (size_t i = 0; i < text.size; i++) {
		if (strchr("\\\"\n", text.bytes[i]))
			buffer_add_char(out, '\\');
		buffer_add(out, text.bytes[i] == '\n' ? "n" : &text.bytes[i], 1);
	}
	buffer_add_char(out, '"');
	buffer_free(&text);
}

static void name_labels(struct buffer *labels, const struct style *style, const struct value *keys, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		buffer_format(labels, "%skey%zu=", i > 0 ? "," : "", i);
		add_label_value(labels, style, &keys[i]);
	}
}

/* `bound` is a bucket's `le`, or NULL. */
static void add_sample(struct buffer *out, const char *name, const char *suffix, const char *labels, const char *bound,
                       int64_t value)
{
	buffer_add_string(out, name);
	buffer_add_string(out, suffix);
	if (bound)
		buffer_format(out, "{%s%sle=\"%s\"}", labels, *labels ? "," : "", bound);
	else if (*labels)
		buffer_format(out, "{%s}", labels);
	buffer_add_char(out, ' ');
	digits_add_signed(out, value);
	buffer_add_char(out, '\n');
}

/* The range of buckets to write. All series of a histogram get the same `le` labels, or PromQL could not sum them. */
struct span {
	size_t first, end;
};

static struct span span_of(const struct table *groups, const struct buckets *buckets)
{
	struct span span = {SIZE_MAX, 0};

	table_each (group, groups) {
		vector_each (bucket, &((const struct tally *)group->value)->buckets) {
			span.first = bucket->index < span.first ? bucket->index : span.first;
			span.end = bucket->index >= span.end ? bucket->index + 1 : span.end;
		}
	}
	span.first -= span.first > 0; /* the empty bucket below gives the first one its lower edge */
	span.end -= span.end > 0 && span.end == buckets_count(buckets); /* the last one is +Inf */
	return span;
}

static void add_histogram(struct buffer *out, const char *name, const struct table_entry *group,
                          const struct measure *measure, struct span span)
{
	const struct tally *tally = group->value;
	struct buffer bound = {0};
	uint64_t running = 0;

	for (size_t index = span.first; index < span.end; index++) {
		bound.size = 0;
		digits_add_signed(&bound, buckets_highest(&measure->aggregation->buckets, index));
		running += (uint64_t)tally_bucket_count(tally, index);
		add_sample(out, name, "_bucket", group->key, buffer_text(&bound), tally_divide((int64_t)running, measure));
	}
	add_sample(out, name, "_bucket", group->key, "+Inf", tally_value(tally, measure));
	add_sample(out, name, "_sum", group->key, NULL, tally_divide((int64_t)tally->sum, measure));
	add_sample(out, name, "_count", group->key, NULL, tally_value(tally, measure));
	buffer_free(&bound);
}

static void add_family(struct output *output, const struct report *report)
{
	const struct measure *measure = report->measures;
	struct buffer *out = &output->sink.pending, chosen = {0};
	struct table groups = {0};

	choose_name(&chosen, output->state, measure);
	groups_fill(&groups, &output->style, report, name_labels);

	const char *name = buffer_text(&chosen);
	struct span span = span_of(&groups, &measure->aggregation->buckets);

	buffer_format(out, "# HELP %s @%s = %s()\n# TYPE %s %s\n", name, measure->aggregation->name,
	              measure->aggregation->function->name, name, metric_types[measure->aggregator]);
	table_each (group, &groups) {
		if (measure->aggregator == AGGREGATOR_HISTOGRAM)
			add_histogram(out, name, group, measure, span);
		else if (tally_has_value(group->value, measure))
			add_sample(out, name, "", group->key, NULL, tally_value(group->value, measure));
	}
	groups_free(&groups);
	buffer_free(&chosen);
}

/* The label keeps apart the series of several tracers that write to one folder. */
static void add_own_counter(struct output *output, const char *name, const char *help, uint64_t value)
{
	struct prometheus_state *state = output->state;
	const char *file = output->sink.path ? basename(output->sink.path) : "";
	struct buffer labels = {0};

	table_put(&state->names, name, strlen(name))->value = state;
	buffer_add_string(&labels, "file=");
	add_label_value(&labels, &output->style, &(struct value){VALUE_TEXT, (uint32_t)strlen(file), .bytes = file});
	buffer_format(&output->sink.pending, "# HELP %s %s\n# TYPE %s counter\n", name, help, name);
	add_sample(&output->sink.pending, name, "", buffer_text(&labels), NULL, (int64_t)value);
	buffer_free(&labels);
}

static void write_totals(struct output *output, const struct results *results)
{
	const struct summary *summary = &results->summary;

	add_own_counter(output, "sdttrace_tracer_drops_total", "Events that sdttrace could not keep.", summary->drops);
	add_own_counter(output, "sdttrace_tracer_faults_total", "Clauses that were abandoned at an error.",
	                summary->faults);
	add_own_counter(output, "sdttrace_tracer_gaps_total", "Stretches in which events may have been missed.",
	                summary->gaps);
	for (size_t i = 0; i < results->count; i++)
		add_family(output, &results->reports[i]);
}

static void free_state(struct output *output)
{
	table_free(&((struct prometheus_state *)output->state)->names, NULL);
}

const struct output_methods prometheus_methods = {
	.state_size = sizeof(struct prometheus_state),
	.sink_mode = SINK_REPLACE,
	.is_cumulative = true,
	.interval_ns = NANOSECONDS_PER_SECOND,
	.totals = write_totals,
	.free = free_state,
};
