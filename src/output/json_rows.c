/* An aggregation's row as JSON: its keys, and its value or its buckets and percentiles. */
#include "output/json_rows.h"

#include "lang/builtin.h"
#include "output/json.h"
#include "output/json_value.h"

static void write_keys(struct buffer *out, const struct style *style, const struct value *keys, size_t count)
{
	bool is_exact = true;

	JSON_FIELD(out, "keys");
	buffer_add_char(out, '[');
	for (size_t i = 0; i < count; i++) {
		json_write_comma(out);
		is_exact &= json_write_value(out, style, &keys[i]) && value_as_text(&keys[i]).kind != VALUE_BYTES;
	}
	buffer_add_char(out, ']');
	if (is_exact)
		return;
	JSON_FIELD(out, "keys_hex");
	buffer_add_char(out, '[');
	for (size_t i = 0; i < count; i++) {
		json_write_comma(out);
		if (keys[i].kind == VALUE_TEXT || keys[i].kind == VALUE_BYTES)
			json_write_hex(out, keys[i].bytes, keys[i].size);
		else
			buffer_add_string(out, "null");
	}
	buffer_add_char(out, ']');
}

static void write_number(struct buffer *out, int64_t number, bool exists)
{
	if (exists)
		json_write_signed(out, number);
	else
		buffer_add_string(out, "null");
}

/* Leaves the object open. */
static void write_edges(struct buffer *out, const struct buckets *buckets, size_t index)
{
	buffer_add_string(out, "{\"low\":");
	write_number(out, buckets_lowest(buckets, index), index > 0);
	JSON_FIELD(out, "high");
	write_number(out, buckets_highest(buckets, index), index + 1 < buckets_count(buckets));
}

static void write_percentiles(struct buffer *out, const struct tally *tally, const struct buckets *buckets)
{
	static const struct {
		const char *name;
		uint32_t millionths;
	} percentiles[] = {{"p50", 500000}, {"p90", 900000}, {"p95", 950000}, {"p99", 990000}, {"p99.9", 999000}};
	size_t index;

	JSON_FIELD(out, "percentiles");
	buffer_add_char(out, '{');
	for (size_t i = 0; i < ARRAY_SIZE(percentiles) && tally_percentile(tally, percentiles[i].millionths, &index); i++) {
		json_write_comma(out);
		buffer_format(out, "\"%s\":", percentiles[i].name);
		write_edges(out, buckets, index);
		buffer_add_char(out, '}');
	}
	buffer_add_char(out, '}');
}

static void write_histogram(struct buffer *out, const struct tally *tally, const struct measure *measure)
{
	JSON_FIELD(out, "count");
	json_write_signed(out, tally_value(tally, measure));
	JSON_FIELD(out, "sum");
	json_write_signed(out, tally_divide((int64_t)tally->sum, measure));
	JSON_FIELD(out, "buckets");
	buffer_add_char(out, '[');
	vector_each (bucket, &tally->buckets) {
		if (bucket->count == 0)
			continue;
		json_write_comma(out);
		write_edges(out, &measure->aggregation->buckets, bucket->index);
		JSON_FIELD(out, "count");
		json_write_signed(out, tally_divide(bucket->count, measure));
		buffer_add_char(out, '}');
	}
	buffer_add_char(out, ']');
	write_percentiles(out, tally, &measure->aggregation->buckets);
}

/* What a reader needs to merge rows, where the value does not tell it. */
static void write_raw(struct buffer *out, const struct tally *tally, const struct measure *measure)
{
	enum aggregator aggregator = measure->aggregator;
	bool is_divided = measure->divisor != 1;

	if (measure->lacks_counts)
		return;
	if (is_divided || (aggregator != AGGREGATOR_COUNT && aggregator != AGGREGATOR_HISTOGRAM)) {
		JSON_FIELD(out, "updates");
		json_write_unsigned(out, tally->count);
	}
	if (!is_divided && aggregator != AGGREGATOR_AVG && aggregator != AGGREGATOR_STDDEV)
		return;
	buffer_add_string(out, ",\"raw\":{\"divisor\":");
	json_write_signed(out, measure->divisor);
	JSON_FIELD(out, "sum");
	json_write_wide(out, tally->sum);
	if (aggregator == AGGREGATOR_STDDEV) {
		JSON_FIELD(out, "squares");
		json_write_wide(out, (__int128_t)tally->squares);
	}
	if (aggregator == AGGREGATOR_HISTOGRAM) {
		buffer_add_string(out, ",\"counts\":[");
		vector_each (bucket, &tally->buckets) {
			if (bucket->count) {
				json_write_comma(out);
				json_write_signed(out, bucket->count);
			}
		}
		buffer_add_char(out, ']');
	}
	buffer_add_char(out, '}');
}

static void write_row(struct buffer *out, const struct style *style, const struct report *report, const struct row *row,
                      size_t index, const struct row_context *context)
{
	const struct measure *measure = &report->measures[index];
	const struct tally *tally = row->tallies[index];

	buffer_add_string(out, context->kind == ROW_UNPRINTED ? "{\"type\":\"unprinted\"" : "{\"type\":\"aggregation\"");
	if (context->kind == ROW_OF_INTERVAL) {
		JSON_FIELD(out, "start");
		json_write_unsigned(out, context->start);
	}
	JSON_FIELD(out, "time");
	json_write_unsigned(out, context->time);
	JSON_FIELD(out, "final");
	buffer_add_string(out, context->kind == ROW_FINAL ? "true" : "false");
	JSON_FIELD(out, "name");
	json_write_text(out, measure->aggregation->name);
	JSON_FIELD(out, "function");
	json_write_text(out, measure->aggregation->function->name);
	write_keys(out, style, row->keys, report->key_count);
	if (measure->aggregator == AGGREGATOR_HISTOGRAM) {
		write_histogram(out, tally, measure);
	} else {
		JSON_FIELD(out, "value");
		write_number(out, tally_value(tally, measure), tally_has_value(tally, measure));
	}
	write_raw(out, tally, measure);
	buffer_add_string(out, "}\n");
}

size_t json_write_rows(struct buffer *out, struct output *output, const struct report *report,
                       struct row_context context)
{
	size_t count = 0;

	array_each (row, report->rows, report->row_count) {
		for (size_t i = 0; i < report->measure_count; i++) {
			if (row->tallies[i]) {
				write_row(out, &output->style, report, row, i, &context);
				count++;
			}
		}
		sink_spill(&output->sink);
	}
	return count;
}
