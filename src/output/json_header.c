/* The header describes the run, and its aggregations so well that another format can be made from their rows. */
#include "output/json_header.h"

#include "lang/builtin.h"
#include "output/json.h"

#define OPTION(name, is_flag)                           \
	{                                                   \
#name, offsetof(struct settings, name), is_flag \
	}

const struct json_option json_options[] = {
	OPTION(quiet, true),       OPTION(flowindent, true),
	OPTION(rawbytes, true),    OPTION(aggsortkey, true),
	OPTION(aggsortrev, true),  OPTION(aggsortkeypos, false),
	OPTION(aggsortpos, false), OPTION(stackindent, false),
	OPTION(strsize, false),    {0},
};

#define INTEGER(text, bytes, has_sign)                                                 \
	{                                                                                  \
		.kind = TYPE_INTEGER, .name = (text), .size = (bytes), .is_signed = (has_sign) \
	}

static const struct type key_types[] = {
	{.kind = TYPE_STRING, .name = "string", .target = &type_char}, /* symbols, modules and addresses too */
	INTEGER("int8", 1, true),
	INTEGER("int16", 2, true),
	INTEGER("int32", 4, true),
	INTEGER("int64", 8, true),
	INTEGER("uint8", 1, false),
	INTEGER("uint16", 2, false),
	INTEGER("uint32", 4, false),
	INTEGER("uint64", 8, false),
	{.kind = TYPE_POINTER, .name = "pointer", .size = 8, .target = &type_void},
	{.kind = TYPE_FLOAT, .name = "double", .size = 8},
	{.kind = TYPE_STACK, .name = "stack"},
	{.kind = TYPE_STRUCT, .name = "bytes"},
};

const struct type *json_key_type(const char *kind)
{
	for (size_t i = 0; i < ARRAY_SIZE(key_types); i++)
		if (strcmp(key_types[i].name, kind) == 0)
			return &key_types[i];
	return NULL;
}

static const char *key_kind(const struct type *type)
{
	if (type_is_record(type) || type->kind == TYPE_ARRAY)
		return type_is_text(type) ? "string" : "bytes";
	for (const struct type *known = key_types; known < key_types + ARRAY_SIZE(key_types); known++)
		if (known->kind == type->kind &&
		    (type->kind != TYPE_INTEGER || (known->size == type->size && known->is_signed == type->is_signed)))
			return known->name;
	return "string";
}

static uint64_t option_value(const struct json_option *option, const struct settings *settings)
{
	const void *member = (const char *)settings + option->offset;

	return option->is_flag ? *(const bool *)member : *(const uint64_t *)member;
}

bool json_options_differ(const struct settings *left, const struct settings *right)
{
	for (const struct json_option *option = json_options; option->name; option++)
		if (option_value(option, left) != option_value(option, right))
			return true;
	return false;
}

void json_write_options(struct buffer *out, const struct settings *settings)
{
	buffer_add_string(out, ",\"options\":{");
	for (const struct json_option *option = json_options; option->name; option++) {
		json_write_comma(out);
		buffer_format(out, "\"%s\":", option->name);
		if (option->is_flag)
			buffer_add_string(out, option_value(option, settings) ? "true" : "false");
		else
			json_write_unsigned(out, option_value(option, settings));
	}
	buffer_add_char(out, '}');
}

static void write_aggregation(struct buffer *out, const struct aggregation *aggregation)
{
	const struct buckets *buckets = &aggregation->buckets;

	json_write_comma(out);
	buffer_add_string(out, "{\"name\":");
	json_write_text(out, aggregation->name);
	JSON_FIELD(out, "function");
	json_write_text(out, aggregation->function->name);
	buffer_add_string(out, ",\"keys\":[");
	for (size_t i = 0; i < aggregation->key_count; i++) {
		json_write_comma(out);
		json_write_text(out, key_kind(aggregation->key_types[i]));
	}
	buffer_add_char(out, ']');
	if (buckets->kind == BUCKETS_LINEAR || buckets->kind == BUCKETS_LOG_LINEAR)
		buffer_format(out, ",\"low\":%lld,\"high\":%lld,\"step\":%lld", (long long)buckets->low,
		              (long long)buckets->high, (long long)buckets->step);
	if (buckets->kind == BUCKETS_LOG_LINEAR)
		buffer_format(out, ",\"factor\":%lld", (long long)buckets->factor);
	buffer_add_char(out, '}');
}

void json_write_header(struct buffer *out, const struct run_info *run, const struct settings *settings)
{
	const char *const texts[][2] = {
		{"sdttrace", run->version}, {"host", run->host},   {"kernel", run->kernel},   {"machine", run->machine},
		{"boot_id", run->boot_id},  {"title", run->title}, {"command", run->command},
	};

	buffer_format(out, "{\"type\":\"header\",\"version\":%d", JSON_FORMAT_VERSION);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		buffer_format(out, ",\"%s\":", texts[i][0]);
		json_write_text(out, texts[i][1]);
	}
	JSON_FIELD(out, "time_origin");
	json_write_signed(out, run->time_origin);
	if (run->start) {
		JSON_FIELD(out, "time");
		json_write_unsigned(out, run->start);
	}
	if (run->interval) {
		JSON_FIELD(out, "interval");
		json_write_unsigned(out, run->interval);
	}
	json_write_options(out, settings);
	if (run->measures) {
		buffer_add_string(out, ",\"aggregations\":[");
		for (size_t i = 0; i < run->measure_count; i++)
			write_aggregation(out, run->measures[i].aggregation);
		buffer_add_char(out, ']');
	}
	buffer_add_string(out, "}\n");
}
