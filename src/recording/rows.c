/* Recorded rows, found by their keys. A row's key in the table is each of its values as a struct key_head and its
 * bytes, and then a uint32_t that numbers the rows which read alike. */
#include "recording/rows.h"

#include <errno.h>

#include "output/json_header.h"
#include "output/text.h"
#include "recording/fields.h"

struct key_head {
	uint64_t number;
	uint32_t size;
	uint16_t kind, is_cut;
};

struct stored_row {
	struct tally tally;   /* with the ids of its buckets */
	struct tally indexed; /* for a report: with their indexes */
	uint32_t repeats;     /* in the first of the rows that read alike: how many others there are */
};

static void add_value(struct buffer *key, struct value value)
{
	/* An integer's sign and width come from its type, so that recordings which lack that can be merged with others. */
	bool is_negative = value.kind == VALUE_SIGNED && (int64_t)value.number < 0;
	enum value_kind kind = value.kind <= VALUE_POINTER && !is_negative ? VALUE_UNSIGNED : value.kind;
	struct key_head head = {value.number, value.bytes ? value.size : 0, (uint16_t)kind, value.is_cut};

	buffer_add(key, &head, sizeof(head));
	if (value.bytes)
		buffer_add(key, value.bytes, value.size);
}

static const char *take_value(const char *key, const struct type *type, struct value *value)
{
	struct key_head head;

	memcpy(&head, key, sizeof(head));
	key += sizeof(head);
	*value = (struct value){head.kind, head.size, .is_cut = head.is_cut, .number = head.number};
	if (value->kind > VALUE_FLOAT)
		value->bytes = key;
	else
		value->size = type->kind == TYPE_INTEGER ? type->size : sizeof(uint64_t);
	if (value->kind == VALUE_BYTES)
		value->type = json_key_type("bytes");
	else if (value->kind == VALUE_UNSIGNED && type->kind == TYPE_POINTER)
		value->kind = VALUE_POINTER;
	else if (value->kind == VALUE_UNSIGNED && type->is_signed && head.number <= INT64_MAX)
		value->kind = VALUE_SIGNED;
	return key + head.size;
}

static bool read_stack(const json_t *json, struct frames *frames, struct buffer *room, struct value *stack)
{
	size_t depth = json_array_size(json);
	const char *last = depth ? json_string_value(json_array_get(json, depth - 1)) : NULL;

	*stack = (struct value){.kind = VALUE_STACK, .is_cut = last && strcmp(last, TEXT_CUT_STACK) == 0};
	for (size_t i = 0; i < depth - stack->is_cut; i++) {
		const char *frame = json_string_value(json_array_get(json, i));

		if (!frame)
			return false;
		buffer_add(room, &(uint64_t){frames_number(frames, frame)}, sizeof(uint64_t));
	}
	return json_is_array(json);
}

static bool read_float(const json_t *json, struct value *value)
{
	const char *text = json_string_value(json); /* inf or nan */
	double number = text ? strtod(text, NULL) : json_number_value(json);

	*value = (struct value){.kind = VALUE_FLOAT};
	memcpy(&value->number, &number, sizeof(number));
	return text || json_is_number(json);
}

/* Returns false if the value's bytes are in `room`. */
static bool read_plain_key(json_t *json, const struct type *type, bool is_typed, struct value *value)
{
	if (is_typed && type->kind == TYPE_STRING && json_is_string(json)) {
		*value = (struct value){VALUE_TEXT, (uint32_t)json_string_length(json), .bytes = json_string_value(json)};
		return true;
	}
	return (type->kind == TYPE_POINTER && field_pointer_of(json, value)) ||
	       (type->kind == TYPE_FLOAT && read_float(json, value)) || field_scalar_of(json, value);
}

static bool read_keys(struct parsed_row *row, const json_t *line, struct frames *frames)
{
	const struct aggregation *aggregation = &row->definition->aggregation;
	struct buffer room = {0};
	bool is_valid = true;

	row->key.size = 0;
	row->has_stack = false;
	for (size_t i = 0; is_valid && i < aggregation->key_count; i++) {
		json_t *json = json_array_get(json_object_get(line, "keys"), i);
		const struct type *type = aggregation->key_types[i];
		struct value value = {.kind = VALUE_TEXT};

		room.size = 0;
		if (type->kind == TYPE_STACK) {
			is_valid = row->has_stack = read_stack(json, frames, &room, &value);
		} else if (field_add_hex(&room, json_array_get(json_object_get(line, "keys_hex"), i))) {
			value.kind = json_is_string(json) && type->kind != TYPE_STRUCT ? VALUE_TEXT : VALUE_BYTES;
		} else if (!read_plain_key(json, type, row->definition->has_key_types, &value)) {
			value = (struct value){.kind = VALUE_TEXT};
			field_add_json(&room, json); /* a struct, whose bytes the first release did not record */
		}
		if (room.size) {
			value.size = (uint32_t)room.size;
			value.bytes = room.bytes;
		}
		add_value(&row->key, value);
	}
	buffer_add(&row->key, &(uint32_t){0}, sizeof(uint32_t));
	buffer_free(&room);
	return is_valid;
}

static bool read_edge(const json_t *bucket, const char *name, int64_t open_end, int64_t *edge)
{
	*edge = open_end;
	return json_is_null(json_object_get(bucket, name)) || field_signed(bucket, name, edge);
}

static bool read_histogram(struct parsed_row *row, const json_t *line, const json_t *raw)
{
	const json_t *buckets = json_object_get(line, "buckets");
	int64_t sum, low, high;

	for (size_t i = 0; i < json_array_size(buckets); i++) {
		const json_t *json = json_array_get(buckets, i);
		const json_t *count = raw ? json_array_get(json_object_get(raw, "counts"), i) : json_object_get(json, "count");
		struct tally_bucket bucket;

		if (!read_edge(json, "low", INT64_MIN, &low) || !read_edge(json, "high", INT64_MAX, &high) ||
		    !field_signed_of(count, &bucket.count) ||
		    !definition_find_bucket(row->definition, low, high, &bucket.index))
			return false;
		tally_merge(&row->tally, &(struct tally){.count = 1, .buckets = {&bucket, 1, 1}}, AGGREGATOR_HISTOGRAM);
	}
	if (!field_signed(line, "sum", &sum))
		return false;
	row->tally.sum = sum;
	row->tally.count = 1;
	return json_is_array(buckets);
}

/* Makes a tally that shows this value. */
static bool read_value(struct parsed_row *row, const json_t *line)
{
	enum aggregator aggregator = row->definition->measure.aggregator;
	int64_t value;

	if (!field_signed(line, "value", &value))
		return json_is_null(json_object_get(line, "value"));
	row->tally.count = aggregator == AGGREGATOR_COUNT ? (uint64_t)value : 1;
	if (aggregator == AGGREGATOR_STDDEV)
		row->tally.squares = (__uint128_t)((__int128_t)value * value);
	else if (aggregator != AGGREGATOR_COUNT)
		row->tally.sum = value;
	return true;
}

static bool read_tally(struct parsed_row *row, const json_t *line)
{
	struct measure *measure = &row->definition->measure;
	bool is_histogram = measure->aggregator == AGGREGATOR_HISTOGRAM;
	const json_t *raw = json_object_get(line, "raw");
	__int128_t squares;
	uint64_t updates;

	tally_clear(&row->tally);
	row->divisor = 1;
	if (is_histogram ? !read_histogram(row, line, raw) : !read_value(row, line))
		return false;
	if (field_unsigned(line, "updates", &updates))
		row->tally.count = updates;
	else if (!is_histogram && measure->aggregator != AGGREGATOR_COUNT)
		measure->lacks_counts = true;
	if (!raw)
		return true;
	field_wide_of(json_object_get(raw, "squares"), &squares);
	row->tally.squares = (__uint128_t)squares;
	return field_wide_of(json_object_get(raw, "sum"), &row->tally.sum) && field_signed(raw, "divisor", &row->divisor) &&
	       row->divisor != 0;
}

int parsed_row_read(struct parsed_row *row, json_t *line, const char *path, struct definitions *definitions,
                    struct frames *frames, struct error *error)
{
	int result = definitions_define(definitions, line, path, &row->definition, error);

	return result ? result : read_keys(row, line, frames) && read_tally(row, line) ? 0 : -EBADMSG;
}

void parsed_row_free(struct parsed_row *row)
{
	buffer_free(&row->key);
	tally_clear(&row->tally);
}

static struct stored_row *find_row(struct rows *rows, struct buffer *key, uint32_t repeat, bool *is_new)
{
	key->size -= sizeof(repeat);
	buffer_add(key, &repeat, sizeof(repeat));

	struct table_entry *entry = table_put(&rows->by_key, key->bytes, key->size);

	*is_new = !entry->value;
	return *is_new ? (entry->value = memory_new(1, sizeof(struct stored_row))) : entry->value;
}

bool rows_have(const struct rows *rows, const struct parsed_row *row)
{
	return table_find(&rows->by_key, row->key.bytes, row->key.size) != NULL;
}

void rows_add(struct rows *rows, struct parsed_row *row)
{
	bool is_new;
	struct stored_row *stored = find_row(rows, &row->key, 0, &is_new);

	if (!is_new)
		stored = find_row(rows, &row->key, ++stored->repeats, &is_new);
	tally_merge(&stored->tally, &row->tally, row->definition->measure.aggregator);
}

bool rows_merge(struct rows *into, const struct rows *from, enum aggregator aggregator)
{
	struct buffer key = {0};
	bool has_added_up = false, is_new;

	table_each (entry, &from->by_key) {
		key.size = 0;
		buffer_add(&key, entry->key, entry->key_size);
		tally_merge(&find_row(into, &key, 0, &is_new)->tally, &((struct stored_row *)entry->value)->tally, aggregator);
		has_added_up |= !is_new;
	}
	buffer_free(&key);
	return has_added_up;
}

void rows_clear(struct rows *rows)
{
	table_each (entry, &rows->by_key)
		tally_clear(&((struct stored_row *)entry->value)->tally);
}

void rows_divide(struct rows *rows, enum aggregator aggregator, int64_t divisor)
{
	const struct measure measure = {.divisor = divisor};

	table_each (entry, &rows->by_key) {
		struct tally *tally = &((struct stored_row *)entry->value)->tally;

		if (aggregator == AGGREGATOR_COUNT)
			tally->count = (uint64_t)tally_divide((int64_t)tally->count, &measure);
		tally->sum = divisor == -1 ? (__int128_t) - (__uint128_t)tally->sum : tally->sum / divisor;
		tally->squares /= (__uint128_t)((__int128_t)divisor * divisor);
		vector_each (bucket, &tally->buckets)
			bucket->count = tally_divide(bucket->count, &measure);
	}
}

static void free_row(void *item)
{
	struct stored_row *row = item;

	tally_clear(&row->tally);
	tally_clear(&row->indexed);
	free(row);
}

void rows_free(struct rows *rows)
{
	table_free(&rows->by_key, free_row);
}

static const struct tally *index_tally(struct stored_row *row, const struct definition *definition)
{
	if (!row || definition->measure.aggregator != AGGREGATOR_HISTOGRAM)
		return row ? &row->tally : NULL;
	tally_clear(&row->indexed);
	vector_each (seen, &row->tally.buckets) {
		struct tally_bucket bucket = {definition->indexes.items[seen->index], seen->count};

		tally_merge(&row->indexed, &(struct tally){.count = 1, .buckets = {&bucket, 1, 1}}, AGGREGATOR_HISTOGRAM);
	}
	row->indexed.sum = row->tally.sum;
	row->indexed.count = row->tally.count;
	return &row->indexed;
}

/* Unless an earlier column has made the row for that key. */
static void add_to_report(struct report *report, const struct rows_column *columns, size_t owner,
                          const struct table_entry *entry)
{
	const struct tally **tallies = report->tally_storage + report->row_count * report->measure_count;
	struct value *keys = report->key_storage + report->row_count * report->key_count;
	const char *key = entry->key;

	for (size_t i = 0; i < report->measure_count; i++) {
		tallies[i] = index_tally(table_get(&columns[i].rows->by_key, key, entry->key_size), columns[i].definition);
		if (i < owner && tallies[i])
			return;
	}
	for (size_t i = 0; i < report->key_count; i++)
		key = take_value(key, columns[owner].definition->aggregation.key_types[i], &keys[i]);
	report->rows[report->row_count++] = (struct row){.keys = keys, .tallies = tallies};
}

void rows_report(const struct rows_column *columns, size_t count, struct report *report)
{
	size_t most_rows = 0;

	for (size_t i = 0; i < count; i++)
		most_rows += columns[i].rows->by_key.count;
	report_init(report, count, columns->definition->aggregation.key_count, most_rows);
	for (size_t i = 0; i < count; i++) {
		definition_index_buckets(columns[i].definition);
		report->measures[i] = columns[i].definition->measure;
		report->measures[i].divisor = columns[i].divisor;
	}
	for (size_t i = 0; i < count; i++)
		table_each (entry, &columns[i].rows->by_key)
			add_to_report(report, columns, i, entry);
}
