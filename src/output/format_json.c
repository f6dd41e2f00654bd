/* --format json: JSON Lines, as docs/json.md describes them. src/recording reads them back. */
#include <math.h>

#include "output/diff.h"
#include "output/json.h"
#include "output/json_header.h"
#include "output/json_records.h"
#include "output/json_rows.h"

static void start_file(struct output *output)
{
	((struct json_records *)output->state)->settings = *output->style.settings;
	json_write_header(&output->sink.pending, output->run, output->style.settings);
}

/* Leaves the object open. */
static struct buffer *start_line(struct output *output, const char *type, uint64_t time)
{
	struct buffer *out = &output->sink.pending;

	buffer_format(out, "{\"type\":\"%s\",\"time\":", type);
	json_write_unsigned(out, time);
	return out;
}

static void write_fault(struct output *output, const struct event *event, const struct fault *fault)
{
	struct buffer *out = &output->sink.pending;

	buffer_add_string(out, "{\"type\":\"fault\"");
	json_write_context(output, event);
	JSON_FIELD(out, "file");
	json_write_text(out, fault->file);
	buffer_format(out, ",\"line\":%u,\"kind\":", fault->line);
	json_write_text(out, fault->kind);
	JSON_FIELD(out, "message");
	json_write_text(out, fault->message);
	buffer_add_string(out, "}\n");
}

static void write_loss(struct output *output, const struct loss *loss)
{
	struct buffer *out = start_line(output, "drop", loss->time);

	JSON_FIELD(out, "kind");
	json_write_text(out, loss->kind);
	JSON_FIELD(out, "count");
	json_write_unsigned(out, loss->count);
	JSON_FIELD(out, "option");
	json_write_text_or_null(out, loss->option);
	buffer_add_string(out, "}\n");
}

static void write_gap(struct output *output, const struct gap *gap, uint64_t time)
{
	struct buffer *out = start_line(output, "gap", time);

	JSON_FIELD(out, "kind");
	json_write_text(out, gap->kind);
	JSON_FIELD(out, "file");
	json_write_text_or_null(out, gap->file);
	buffer_format(out, gap->pid ? ",\"pid\":%d" : ",\"pid\":null", gap->pid);
	JSON_FIELD(out, "cause");
	json_write_text(out, gap->cause);
	JSON_FIELD(out, "remedy");
	json_write_text_or_null(out, gap->remedy);
	buffer_add_string(out, "}\n");
}

static void write_reports(struct output *output, const struct results *results, struct row_context context)
{
	for (size_t i = 0; i < results->count; i++)
		json_write_rows(&output->sink.pending, output, &results->reports[i], context);
}

static void write_interval(struct output *output, const struct interval *interval)
{
	const struct results *results = &interval->results;
	struct buffer *out = start_line(output, "interval", results->summary.time);
	size_t rows = 0;

	for (size_t i = 0; i < results->count; i++)
		rows += results->reports[i].row_count;
	JSON_FIELD(out, "start");
	json_write_unsigned(out, interval->start);
	if (interval->host) {
		JSON_FIELD(out, "host");
		json_write_text(out, interval->host->name);
	}
	buffer_format(out, ",\"rows\":%zu}\n", rows);
	write_reports(output, results, (struct row_context){ROW_OF_INTERVAL, results->summary.time, interval->start});
}

static void write_unprinted(struct output *output, const struct report *report, uint64_t time)
{
	json_write_rows(&output->sink.pending, output, report, (struct row_context){ROW_UNPRINTED, .time = time});
}

static void write_totals(struct output *output, const struct results *results)
{
	write_reports(output, results, (struct row_context){ROW_FINAL, .time = results->summary.time});
}

static void write_bound(struct buffer *out, long double bound)
{
	if (bound == floorl(bound) && fabsl(bound) <= (long double)UINT64_MAX)
		json_write_wide(out, (__int128_t)bound);
	else
		json_write_double(out, (double)bound);
}

static void write_estimate(struct buffer *out, const char *name, const struct estimate *estimate)
{
	buffer_format(out, ",\"%s\":%s", name, estimate->exists ? "{\"low\":" : "null");
	if (!estimate->exists)
		return;
	write_bound(out, estimate->low);
	JSON_FIELD(out, "high");
	write_bound(out, estimate->high);
	buffer_add_char(out, '}');
}

static void write_verdict(struct output *output, const struct verdict *verdict)
{
	struct buffer *out = &output->sink.pending;

	buffer_add_string(out, "{\"type\":\"expectation\",\"expression\":");
	json_write_text(out, verdict->expectation);
	buffer_format(out, ",\"holds\":%s,\"actual\":", verdict->holds ? "true" : "false");
	json_write_text(out, verdict->actual);
	write_estimate(out, "left", &verdict->left);
	write_estimate(out, "right", &verdict->right);
	buffer_add_string(out, "}\n");
}

static void write_summary(struct output *output, const struct summary *summary)
{
	struct buffer *out = start_line(output, "summary", summary->time);

	JSON_FIELD(out, "records");
	json_write_unsigned(out, summary->records);
	JSON_FIELD(out, "drops");
	json_write_unsigned(out, summary->drops);
	JSON_FIELD(out, "faults");
	json_write_unsigned(out, summary->faults);
	JSON_FIELD(out, "cut_strings");
	json_write_unsigned(out, summary->cut_strings);
	JSON_FIELD(out, "gaps");
	json_write_unsigned(out, summary->gaps);
	buffer_add_string(out, "}\n");
}

const struct output_methods json_methods = {
	.state_size = sizeof(struct json_records),
	.sink_mode = SINK_TRUNCATE,
	.needs_context = true,
	.escapes_itself = true,
	.allows_freopen = true,
	.start = start_file,
	.begin_record = json_begin_record,
	.item = json_add_item,
	.printa = json_add_printa,
	.reset = json_add_reset,
	.end_record = json_end_record,
	.fault = write_fault,
	.loss = write_loss,
	.gap = write_gap,
	.interval = write_interval,
	.unprinted = write_unprinted,
	.totals = write_totals,
	.verdict = write_verdict,
	.finish = write_summary,
	.diff = diff_write_json,
	.free = json_free_records,
};
