/* --format pprof: the paths of all aggregations as one gzipped Profile message of pprof's profile.proto. Each
 * aggregation is a sample type. A frame is a function and a location with the same id, in the mapping of its module. */
#define ZLIB_CONST
#include <errno.h>
#include <zlib.h>

#include "output/paths.h"

/* The numbers of the fields that are written. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING_TABLE = 6,
	PROFILE_TIME_NANOS = 9,
	PROFILE_DURATION_NANOS = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_SAMPLE_TYPE = 14,
	VALUE_TYPE_TYPE = 1,
	VALUE_TYPE_UNIT = 2,
	SAMPLE_LOCATION_ID = 1,
	SAMPLE_VALUE = 2,
	MAPPING_ID = 1,
	MAPPING_FILENAME = 5,
	MAPPING_HAS_FUNCTIONS = 7,
	LOCATION_ID = 1,
	LOCATION_MAPPING_ID = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION_ID = 1,
	LINE_LINE = 2,
	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILENAME = 4,
};

enum {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
	GZIP_WINDOW_BITS = MAX_WBITS + 16,
	GZIP_MEMORY_LEVEL = 8,
	GZIP_CHUNK = 1 << 16,
};

/* A message's fields may come in any order, so strings and frames are written as they are first met. */
struct profile {
	const struct style *style;
	struct buffer bytes;
	struct table strings, modules, frames; /* each to its place from 1 */
};

static void add_varint(struct buffer *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_add_char(out, (char)(value | 0x80));
	buffer_add_char(out, (char)value);
}

static void add_number(struct buffer *out, unsigned field, uint64_t value)
{
	add_varint(out, field << 3 | WIRE_VARINT);
	add_varint(out, value);
}

/* Takes a string, a message or packed numbers, and frees it. */
static void add_part(struct buffer *out, unsigned field, struct buffer *part)
{
	add_varint(out, field << 3 | WIRE_BYTES);
	add_varint(out, part->size);
	buffer_add(out, part->bytes, part->size);
	buffer_free(part);
	*part = (struct buffer){0};
}

/* Returns whether the key is new. */
static bool enter(struct table *table, const char *key, size_t size, uint64_t *place)
{
	struct table_entry *entry = table_put(table, key, size);
	bool is_new = !entry->value;

	if (is_new)
		entry->value = (void *)table->count;
	*place = (uintptr_t)entry->value;
	return is_new;
}

static uint64_t string_index(struct profile *profile, const char *bytes, size_t size)
{
	struct buffer text = {0};
	uint64_t place;

	if (enter(&profile->strings, bytes, size, &place)) {
		/* Strict readers refuse a string that is not UTF-8. */
		text_add_utf8(&text, profile->style, &(struct value){VALUE_TEXT, (uint32_t)size, .bytes = bytes});
		add_part(&profile->bytes, PROFILE_STRING_TABLE, &text);
	}
	return place - 1;
}

static uint64_t text_index(struct profile *profile, const char *text)
{
	return string_index(profile, text, strlen(text));
}

static uint64_t mapping_id(struct profile *profile, const char *module, size_t size)
{
	struct buffer mapping = {0};
	uint64_t id;

	if (enter(&profile->modules, module, size, &id)) {
		add_number(&mapping, MAPPING_ID, id);
		add_number(&mapping, MAPPING_FILENAME, string_index(profile, module, size));
		add_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
		add_part(&profile->bytes, PROFILE_MAPPING, &mapping);
	}
	return id;
}

static uint64_t location_id(struct profile *profile, const char *frame, size_t size)
{
	static const char unknown[] = "`[unknown]";
	struct buffer function = {0}, location = {0}, line = {0};
	uint64_t id;

	if (!enter(&profile->frames, frame, size, &id))
		return id;

	struct buffer copy = {0};
	struct symbol_names place = {0};
	const char *mark = memchr(frame, '`', size), *end = frame + size;

	buffer_add(&copy, frame, size);
	text_split_frame((char *)buffer_text(&copy), &place);
	if (!mark || mark < frame + strlen(copy.bytes))
		end = frame + strlen(copy.bytes);
	else
		place.file = NULL;

	bool has_name = mark && ((size_t)(end - mark) != strlen(unknown) || memcmp(mark, unknown, strlen(unknown)) != 0);
	const char *name = has_name ? mark + 1 : frame;

	add_number(&function, FUNCTION_ID, id);
	add_number(&function, FUNCTION_NAME, string_index(profile, name, (size_t)(end - name)));
	if (place.file) {
		add_number(&function, FUNCTION_FILENAME, string_index(profile, place.file, strlen(place.file)));
		add_number(&line, LINE_LINE, place.line);
	}
	buffer_free(&copy);
	add_part(&profile->bytes, PROFILE_FUNCTION, &function);
	add_number(&line, LINE_FUNCTION_ID, id);
	add_number(&location, LOCATION_ID, id);
	add_number(&location, LOCATION_MAPPING_ID, mapping_id(profile, frame, mark ? (size_t)(mark - frame) : 0));
	add_part(&location, LOCATION_LINE, &line);
	add_part(&profile->bytes, PROFILE_LOCATION, &location);
	return id;
}

static void add_sample(struct profile *profile, const struct path *path, size_t type, size_t type_count)
{
	struct buffer sample = {0}, numbers = {0};

	for (const char *end = path->text + path->size; end;) {
		const char *separator = memrchr(path->text, ';', (size_t)(end - path->text));
		const char *frame = separator ? separator + 1 : path->text;

		add_varint(&numbers, location_id(profile, frame, (size_t)(end - frame)));
		end = separator;
	}
	add_part(&sample, SAMPLE_LOCATION_ID, &numbers);
	for (size_t i = 0; i < type_count; i++)
		add_varint(&numbers, i == type ? (uint64_t)path->value : 0);
	add_part(&sample, SAMPLE_VALUE, &numbers);
	add_part(&profile->bytes, PROFILE_SAMPLE, &sample);
}

/* D has no units, so an aggregation's name must tell, as @microseconds and @read_bytes do. */
static const char *unit_of(const struct measure *measure)
{
	static const char *const units[] = {"nanoseconds", "microseconds", "milliseconds", "seconds", "bytes"};
	const char *name = measure->aggregation->name, *last_word = strrchr(name, '_');

	if (measure->aggregator != AGGREGATOR_COUNT && measure->aggregator != AGGREGATOR_HISTOGRAM)
		for (size_t i = 0; i < ARRAY_SIZE(units); i++)
			if (strcmp(last_word ? last_word + 1 : name, units[i]) == 0)
				return units[i];
	return "count";
}

static uint64_t add_value_type(struct profile *profile, unsigned field, const struct measure *measure)
{
	uint64_t name =
		text_index(profile, measure && *measure->aggregation->name ? measure->aggregation->name : "samples");
	struct buffer type = {0};

	add_number(&type, VALUE_TYPE_TYPE, name);
	add_number(&type, VALUE_TYPE_UNIT, text_index(profile, measure ? unit_of(measure) : "count"));
	add_part(&profile->bytes, field, &type);
	return name;
}

static void add_comment(struct profile *profile, struct buffer *text)
{
	struct buffer line = {0};

	text_add_line(&line, text->bytes, text->size);
	add_number(&profile->bytes, PROFILE_COMMENT, text_index(profile, buffer_text(&line)));
	buffer_free(&line);
	text->size = 0;
}

static void describe_run(struct profile *profile, const struct results *results)
{
	const struct run_info *run = results->run;
	const struct measure *first = results->count ? results->reports->measures : NULL;
	struct buffer text = {0};

	add_number(&profile->bytes, PROFILE_DEFAULT_SAMPLE_TYPE, add_value_type(profile, PROFILE_PERIOD_TYPE, first));
	add_number(&profile->bytes, PROFILE_PERIOD, 1);
	add_number(&profile->bytes, PROFILE_TIME_NANOS,
	           (uint64_t)run->time_origin + (run->start ? run->start : results->summary.time));
	add_number(&profile->bytes, PROFILE_DURATION_NANOS, results_duration(results));
	buffer_format(&text, "%s: ", run->title);
	results_describe(&text, results);
	add_comment(profile, &text);
	buffer_add_string(&text, "Incomplete: ");
	if (summary_describe_losses(&text, &results->summary))
		add_comment(profile, &text);
	buffer_free(&text);
}

static void write_gzip(struct sink *sink, const struct buffer *bytes)
{
	z_stream stream = {.next_in = (const Bytef *)bytes->bytes, .avail_in = (uInt)bytes->size};

	if (bytes->size > INT32_MAX) { /* the limit of a message */
		sink->failure = EFBIG;
		return;
	}
	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
	                 Z_DEFAULT_STRATEGY) != Z_OK)
		memory_exhausted();
	for (int status = Z_OK; status == Z_OK; sink->pending.size -= stream.avail_out) {
		stream.next_out = (Bytef *)buffer_extend(&sink->pending, GZIP_CHUNK);
		stream.avail_out = GZIP_CHUNK;
		status = deflate(&stream, Z_FINISH);
	}
	deflateEnd(&stream);
}

static void write_totals(struct output *output, const struct results *results)
{
	struct profile profile = {.style = &output->style};

	paths_explain_emptiness(output, results->count);
	text_index(&profile, ""); /* string 0 must be empty */
	describe_run(&profile, results);
	if (results->count == 0)
		add_value_type(&profile, PROFILE_SAMPLE_TYPE, NULL);
	for (size_t i = 0; i < results->count; i++) {
		struct paths paths = {0};

		add_value_type(&profile, PROFILE_SAMPLE_TYPE, results->reports[i].measures);
		paths_fill(&paths, output, &results->reports[i], NULL);
		vector_each (path, &paths.list)
			add_sample(&profile, path, i, results->count);
		paths_free(&paths);
	}
	write_gzip(&output->sink, &profile.bytes);
	buffer_free(&profile.bytes);
	table_free(&profile.strings, NULL);
	table_free(&profile.modules, NULL);
	table_free(&profile.frames, NULL);
}

const struct output_methods pprof_methods = {
	.sink_mode = SINK_TRUNCATE,
	.is_binary = true,
	.is_cumulative = true,
	.totals = write_totals,
};
