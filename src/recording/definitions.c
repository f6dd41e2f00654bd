/* Rebuilds what the compiler knew of each aggregation. */
#include "recording/definitions.h"

#include <ctype.h>
#include <errno.h>

#include "lang/builtin.h"
#include "output/json_header.h"
#include "recording/fields.h"

enum {
	MAX_KEYS = 1024,
	MAX_LISTED_BUCKETS = 1 << 17,
};

static const struct function {
	struct builtin builtin;
	enum aggregator aggregator;
	enum buckets_kind buckets;
} functions[] = {
	{{.name = "count"}, AGGREGATOR_COUNT, BUCKETS_NONE},
	{{.name = "sum"}, AGGREGATOR_SUM, BUCKETS_NONE},
	{{.name = "avg"}, AGGREGATOR_AVG, BUCKETS_NONE},
	{{.name = "min"}, AGGREGATOR_MIN, BUCKETS_NONE},
	{{.name = "max"}, AGGREGATOR_MAX, BUCKETS_NONE},
	{{.name = "stddev"}, AGGREGATOR_STDDEV, BUCKETS_NONE},
	{{.name = "quantize"}, AGGREGATOR_HISTOGRAM, BUCKETS_POWERS},
	{{.name = "lquantize"}, AGGREGATOR_HISTOGRAM, BUCKETS_LINEAR},
	{{.name = "llquantize"}, AGGREGATOR_HISTOGRAM, BUCKETS_LOG_LINEAR},
};

static const struct function *find_function(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (strcmp(functions[i].builtin.name, name) == 0)
			return &functions[i];
	return NULL;
}

/* The formats write a name as it is, since the compiler accepts only identifiers. */
static bool is_identifier(const char *name)
{
	while (isalnum((unsigned char)*name) || *name == '_')
		name++;
	return !*name;
}

static bool read_buckets(const json_t *json, const struct function *function, struct buckets *buckets)
{
	*buckets = (struct buckets){.kind = function->buckets};
	if (buckets->kind == BUCKETS_NONE || buckets->kind == BUCKETS_POWERS)
		return true;
	if (!json_object_get(json, "step")) {
		*buckets = (struct buckets){.kind = BUCKETS_LISTED};
		return true;
	}
	field_signed(json, "factor", &buckets->factor);
	return field_signed(json, "low", &buckets->low) && field_signed(json, "high", &buckets->high) &&
	       field_signed(json, "step", &buckets->step) && buckets_are_valid(buckets);
}

static bool buckets_differ(const struct buckets *left, const struct buckets *right)
{
	return left->kind != BUCKETS_LISTED && right->kind != BUCKETS_LISTED &&
	       (left->low != right->low || left->high != right->high || left->step != right->step ||
	        left->factor != right->factor);
}

static const struct type *guess_key_type(const json_t *key)
{
	struct value value;

	if (json_is_array(key) && (json_array_size(key) == 0 || json_is_string(json_array_get(key, 0))))
		return json_key_type("stack");
	if (!field_scalar_of(key, &value) || value.kind == VALUE_TEXT)
		return json_key_type("string");
	return json_key_type(value.kind == VALUE_FLOAT ? "double" : "int64");
}

static struct definition *define(struct definitions *definitions, const json_t *json, struct aggregation aggregation)
{
	struct definition *definition = arena_new(&definitions->arena, sizeof(*definition));
	struct table_entry *entry = table_put(&definitions->by_name, aggregation.name, strlen(aggregation.name));
	const json_t *keys = json_object_get(json, "keys");

	definition->has_key_types = !json_object_get(json, "type"); /* only a row has one */
	aggregation.name = entry->key;
	aggregation.index = (uint32_t)definitions->list.count;
	aggregation.key_types = arena_new(&definitions->arena, aggregation.key_count * sizeof(struct type *));
	for (size_t i = 0; i < aggregation.key_count; i++) {
		const char *kind = definition->has_key_types ? json_string_value(json_array_get(keys, i)) : NULL;
		const struct type *type = kind ? json_key_type(kind) : NULL;

		aggregation.key_types[i] = type ? type : guess_key_type(json_array_get(keys, i));
	}
	definition->aggregation = aggregation;
	entry->value = definition;
	vector_push(&definitions->list, definition);
	return definition;
}

int definitions_define(struct definitions *definitions, const json_t *json, const char *path, struct definition **found,
                       struct error *error)
{
	const struct function *function = find_function(field_text_or_empty(json, "function"));
	const json_t *keys = json_object_get(json, "keys");
	struct aggregation read = {.name = field_text(json, "name"), .key_count = (uint32_t)json_array_size(keys)};

	if (!read.name || !is_identifier(read.name) || !function || !json_is_array(keys) || read.key_count > MAX_KEYS ||
	    !read_buckets(json, function, &read.buckets))
		return -EBADMSG;
	read.function = &function->builtin;
	*found = definitions_find(definitions, read.name);
	if (!*found) {
		*found = define(definitions, json, read);
		(*found)->measure = (struct measure){&(*found)->aggregation, function->aggregator, .divisor = 1};
		(*found)->path = path;
	}

	const struct aggregation *known = &(*found)->aggregation;

	if (known->function == read.function && known->key_count == read.key_count &&
	    !buckets_differ(&known->buckets, &read.buckets))
		return 0;
	return error_set(error, EINVAL,
	                 "@%s has another function, other keys or other buckets in %s than earlier in %s\n"
	                 "  only recordings of the same script can be merged",
	                 read.name, path, (*found)->path);
}

struct definition *definitions_find(const struct definitions *definitions, const char *name)
{
	return name ? table_get(&definitions->by_name, name, strlen(name)) : NULL;
}

void definitions_free(struct definitions *definitions)
{
	vector_each (definition, &definitions->list) {
		vector_free(&(*definition)->buckets);
		vector_free(&(*definition)->indexes);
		vector_free(&(*definition)->edges);
	}
	vector_free(&definitions->list);
	table_free(&definitions->by_name, NULL);
	arena_free(&definitions->arena);
}

static bool is_possible_bucket(const struct buckets *buckets, int64_t low, int64_t high)
{
	if (buckets->kind == BUCKETS_LISTED)
		return low <= high && (low != INT64_MIN || high != INT64_MAX);

	size_t index = buckets_find(buckets, low);

	return buckets_lowest(buckets, index) == low && buckets_highest(buckets, index) == high;
}

bool definition_find_bucket(struct definition *definition, int64_t low, int64_t high, uint32_t *id)
{
	size_t count = definition->buckets.count, at = 0;

	for (size_t end = count; at < end;) {
		size_t middle = (at + end) / 2;

		if (definition->buckets.items[middle].high < low)
			at = middle + 1;
		else
			end = middle;
	}
	if (at < count && definition->buckets.items[at].low <= high) {
		*id = definition->buckets.items[at].id;
		return definition->buckets.items[at].low == low && definition->buckets.items[at].high == high;
	}
	if (!is_possible_bucket(&definition->aggregation.buckets, low, high) ||
	    (definition->aggregation.buckets.kind == BUCKETS_LISTED && count == MAX_LISTED_BUCKETS))
		return false;

	struct seen_bucket bucket = {low, high, *id = (uint32_t)count};

	vector_push(&definition->buckets, bucket);
	memmove(definition->buckets.items + at + 1, definition->buckets.items + at, (count - at) * sizeof(bucket));
	definition->buckets.items[at] = bucket;
	return true;
}

static void add_edge(struct definition *definition, int64_t edge)
{
	if (!definition->edges.count || definition->edges.items[definition->edges.count - 1] < edge)
		vector_push(&definition->edges, edge);
}

/* The buckets of lquantize() all have one width, so the empty ones after this one are known too. */
static void add_empty_buckets(struct definition *definition, const struct seen_bucket *bucket)
{
	const struct seen_bucket *closed = bucket->low == INT64_MIN ? bucket + 1 : bucket;
	__int128_t step = (__int128_t)closed->high - closed->low + 1;

	for (__int128_t edge = (__int128_t)bucket->high + 1 + step;
	     edge < bucket[1].low && definition->edges.count < MAX_LISTED_BUCKETS; edge += step)
		add_edge(definition, (int64_t)edge);
}

static void list_edges(struct definition *definition)
{
	bool is_linear = strcmp(definition->aggregation.function->name, "lquantize") == 0;

	definition->edges.count = 0;
	vector_each (bucket, &definition->buckets) {
		if (bucket->low != INT64_MIN)
			add_edge(definition, bucket->low);
		if (bucket->high != INT64_MAX)
			add_edge(definition, bucket->high + 1);
		if (is_linear && bucket + 1 < definition->buckets.items + definition->buckets.count)
			add_empty_buckets(definition, bucket);
	}
	if (!definition->edges.count)
		add_edge(definition, 0);
	definition->aggregation.buckets.edges = definition->edges.items;
	definition->aggregation.buckets.edge_count = definition->edges.count;
}

void definition_index_buckets(struct definition *definition)
{
	bool is_listed = definition->aggregation.buckets.kind == BUCKETS_LISTED;

	if (definition->indexes.count == definition->buckets.count && (!is_listed || definition->edges.count))
		return;
	if (is_listed)
		list_edges(definition);
	while (definition->indexes.count < definition->buckets.count)
		vector_push(&definition->indexes, 0);
	vector_each (bucket, &definition->buckets)
		definition->indexes.items[bucket->id] = (uint32_t)buckets_find(&definition->aggregation.buckets, bucket->low);
}
