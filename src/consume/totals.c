/* Merging the kernel's partial results into totals, and the actions on those. */
#include "consume/totals.h"

#include "consume/decode.h"
#include "output/digits.h"

/* One key of an aggregation. Until the key is first admitted (see totals.h), its updates collect in `tally`. Only later
 * ones need `held`, and most keys are admitted just once, at the end of the run. */
struct entry {
	struct tally tally; /* first, so that a row's tally leads back to its entry */
	struct tally *held; /* what came after the entry was admitted, or NULL */
	struct table_entry *place;
	bool exists; /* it has been admitted, and not truncated since */
};

static const struct type name_type = {.kind = TYPE_STRING, .name = "string"};

static bool is_location(const struct type *type)
{
	return type_is_symbolic(type) && type->kind != TYPE_STACK;
}

static struct measure measure_of(const struct record_schema *schema, const struct aggregation *aggregation)
{
	return (struct measure){aggregation, schema->aggregators[aggregation->index], .divisor = 1};
}

const struct measure *totals_list_measures(const struct record_schema *schema, struct arena *arena)
{
	struct measure *measures = arena_new(arena, schema->program->aggregation_count * sizeof(*measures));

	list_each (aggregation, schema->program->aggregations)
		measures[aggregation->index] = measure_of(schema, aggregation);
	return measures;
}

void totals_init(struct totals *totals, const struct record_schema *schema, struct name_source names)
{
	*totals = (struct totals){.count = schema->program->aggregation_count, .style.names = names};
	totals->items = memory_new(totals->count, sizeof(*totals->items));
	list_each (aggregation, schema->program->aggregations) {
		struct total *total = &totals->items[aggregation->index];

		total->measure = measure_of(schema, aggregation);
		total->key_types = memory_new(aggregation->key_count, sizeof(const struct type *));
		for (size_t i = 0; i < aggregation->key_count; i++)
			total->key_types[i] = is_location(aggregation->key_types[i]) ? &name_type : aggregation->key_types[i];
	}
}

static void free_entry(void *item)
{
	struct entry *entry = item;

	tally_clear(&entry->tally);
	tally_free(entry->held);
	free(entry);
}

void totals_free(struct totals *totals)
{
	for (size_t i = 0; i < totals->count; i++) {
		table_free(&totals->items[i].entries, free_entry);
		free(totals->items[i].key_types);
	}
	free(totals->items);
	buffer_free(&totals->key);
}

/* Re-encodes a key so that keys which print the same are merged: integers are narrowed to their type, and addresses
 * become symbol names. */
static bool normalize_key(struct totals *totals, const struct aggregation *aggregation, struct decoder decoder)
{
	struct buffer *key = &totals->key;

	key->size = 0;
	for (size_t i = 0; i < aggregation->key_count; i++) {
		const char *start = decoder.at;
		struct value value;

		if (!decode_value(&decoder, aggregation->key_types[i], &value))
			return false;
		if (value.kind == VALUE_TEXT || is_location(value.type)) {
			text_add_plain(key, &totals->style, &value);
			digits_repeat(key, '\0', 8 - key->size % 8);
		} else if (value.bytes) {
			buffer_add(key, start, (size_t)(decoder.at - start));
		} else {
			buffer_add(key, &value.number, sizeof(value.number));
		}
	}
	return true;
}

static struct tally tally_of(const struct abi_partial *partial, enum aggregator aggregator, struct tally_bucket *bucket)
{
	struct tally tally = {.count = partial->count, .sum = partial->value};

	if (aggregator == AGGREGATOR_AVG || aggregator == AGGREGATOR_STDDEV) {
		tally.sum = (__int128_t)((__uint128_t)partial->value_high << 64 | (uint64_t)partial->value);
		tally.squares = (__uint128_t)partial->squares_high << 64 | partial->squares_low;
	} else if (aggregator == AGGREGATOR_HISTOGRAM) {
		tally.sum = partial->value_high;
		tally.buckets.items = bucket;
		tally.buckets.count = 1;
	}
	return tally;
}

void totals_add(void *context, uint32_t aggregation, const void *key, size_t key_size, uint32_t bucket,
                const struct abi_partial *partial)
{
	struct totals *totals = context;
	struct total *total = aggregation < totals->count ? &totals->items[aggregation] : NULL;

	if (partial->count == 0)
		return;
	if (!total || (bucket > 0 && bucket >= buckets_count(&total->measure.aggregation->buckets)) ||
	    !normalize_key(totals, total->measure.aggregation, (struct decoder){key, key_size})) {
		totals->malformed += partial->count;
		return;
	}

	struct table_entry *place = table_put(&total->entries, totals->key.bytes, totals->key.size);
	struct entry *entry = place->value ? place->value : (place->value = memory_new(1, sizeof(*entry)));
	struct tally_bucket weight = {bucket, partial->value};
	struct tally tally = tally_of(partial, total->measure.aggregator, &weight);

	entry->place = place;
	if (entry->exists && !entry->held)
		entry->held = memory_new(1, sizeof(*entry->held));
	tally_merge(entry->exists ? entry->held : &entry->tally, &tally, total->measure.aggregator);
}

static void release_held(struct entry *entry, enum aggregator aggregator)
{
	tally_merge(&entry->tally, entry->held, aggregator);
	tally_free(entry->held);
	entry->held = NULL;
}

void total_admit(struct total *total, uint64_t admission)
{
	if (total->admission >= admission)
		return;
	total->admission = admission;
	table_each (place, &total->entries) {
		struct entry *entry = place->value;

		total->has_changed |= !entry->exists || entry->held;
		entry->exists = true;
		if (entry->held)
			release_held(entry, total->measure.aggregator);
	}
}

bool total_has_rows(const struct total *total)
{
	table_each (place, &total->entries)
		if (((const struct entry *)place->value)->exists)
			return true;
	return false;
}

static const struct tally *find_tally(const struct total *total, const struct table_entry *place)
{
	const struct entry *entry = table_get(&total->entries, place->key, place->key_size);

	return entry && entry->exists ? &entry->tally : NULL;
}

/* Adds a row for an entry of joined[owner], unless an earlier aggregation has made the row for that key. */
static void add_row(struct report *report, struct total *const *joined, size_t owner, const struct entry *entry)
{
	const struct tally **tallies = report->tally_storage + report->row_count * report->measure_count;
	struct value *keys = report->key_storage + report->row_count * report->key_count;
	struct decoder decoder = {entry->place->key, entry->place->key_size};

	for (size_t i = 0; i < report->measure_count; i++) {
		tallies[i] = i == owner ? &entry->tally : find_tally(joined[i], entry->place);
		if (i < owner && tallies[i])
			return;
	}
	for (size_t i = 0; i < report->key_count; i++)
		decode_value(&decoder, joined[owner]->key_types[i], &keys[i]);
	report->rows[report->row_count++] = (struct row){.keys = keys, .tallies = tallies};
}

void total_report(struct total *const *joined, size_t count, struct report *report)
{
	size_t most_rows = 0;

	for (size_t i = 0; i < count; i++)
		most_rows += joined[i]->entries.count;
	report_init(report, count, joined[0]->measure.aggregation->key_count, most_rows);
	report->was_reset = joined[0]->was_reset;
	for (size_t i = 0; i < count; i++) {
		report->measures[i] = joined[i]->measure;
		table_each (place, &joined[i]->entries) {
			const struct entry *entry = place->value;

			if (entry->exists)
				add_row(report, joined, i, entry);
		}
	}
}

bool total_report_unprinted(struct total *total, const struct settings *settings, struct report *report)
{
	if (!total->was_printed || !total->has_changed)
		return false;
	total_report(&total, 1, report);
	report_sort(report, settings);
	return true;
}

void total_clear(struct total *total)
{
	total->was_reset = true;
	table_each (place, &total->entries) {
		struct entry *entry = place->value;

		if (entry->exists)
			tally_clear(&entry->tally);
	}
}

void total_truncate(struct total *total, int64_t keep)
{
	struct report report;

	total_report(&total, 1, &report);
	if (keep != 0)
		report_sort(&report, &(struct settings){.aggsortrev = keep > 0});
	for (size_t i = digits_magnitude(keep); i < report.row_count; i++) {
		struct entry *entry = (struct entry *)report.rows[i].tallies[0];

		total->was_reset = true;
		total->has_changed |= keep != 0;
		entry->exists = false;
		tally_clear(&entry->tally);
		if (entry->held) {
			release_held(entry, total->measure.aggregator);
		} else {
			table_remove(&total->entries, entry->place);
			free_entry(entry);
		}
	}
	report_free(&report);
}
