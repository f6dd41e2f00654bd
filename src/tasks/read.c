/* Reads recordings: the JSON Lines of docs/json.md. This is the only file of --tasks that knows that schema. A file
 * may come from anywhere, and may have been cut off or damaged on the way. */
#include "tasks/read.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>

#include "util/buffer.h"

enum {
	FORMAT_VERSION = 1,
	MAX_LINE_MIB = 64,
	MAX_HOST_SIZE = 255,
};

struct reader {
	struct task_set *set;
	const char *path;
	size_t line_number;
	const struct diagnostics *diagnostics;
	struct error *error;

	/* Since the last header */
	struct task_recording *recording;
	uint64_t drops; /* of every kind */
	size_t damaged_lines, first_damaged_line;
	bool has_summary, ends_in_mid_line;
};

/* An integer that a double cannot hold is written as a string of digits. */
static bool get_integer(const json_t *object, const char *name, int64_t *number)
{
	const json_t *value = json_object_get(object, name);
	const char *digits = json_string_value(value);
	char *end;

	if (!digits) {
		*number = json_integer_value(value);
		return json_is_integer(value);
	}
	errno = 0;
	*number = strtoll(digits, &end, 10);
	return !errno && end != digits && !*end;
}

static bool get_id(const json_t *object, const char *name, uint32_t *id)
{
	int64_t number;
	bool is_valid = get_integer(object, name, &number) && number >= 0 && number <= UINT32_MAX;

	*id = (uint32_t)number;
	return is_valid;
}

static const char *get_string(const json_t *object, const char *name)
{
	return json_string_value(json_object_get(object, name));
}

struct digits {
	char text[24];
};

/* A string, or an integer as its digits; else NULL. */
static const char *get_word(const json_t *object, const char *name, struct digits *room)
{
	const json_t *value = json_object_get(object, name);

	if (!json_is_integer(value))
		return json_string_value(value);
	snprintf(room->text, sizeof(room->text), "%" JSON_INTEGER_FORMAT, json_integer_value(value));
	return room->text;
}

static bool read_action(struct reader *reader, const json_t *action, struct task_record record)
{
	static const char *const names[] = {[TASK_MARK] = "mark", [TASK_SEND] = "send", [TASK_RECV] = "recv"};
	const char *name = get_string(action, "action");
	struct digits task, key, label;

	record.task = get_word(action, "task", &task);
	record.key = get_word(action, "key", &key);
	record.label = get_word(action, "label", &label);
	for (record.kind = 0; name && record.kind < ARRAY_SIZE(names); record.kind++)
		if (strcmp(name, names[record.kind]) == 0)
			return record.task && record.label && (record.key || record.kind == TASK_MARK) &&
			       task_set_add_event(reader->set, reader->recording, &record);
	return false;
}

static bool read_record(struct reader *reader, const json_t *line)
{
	const json_t *actions = json_object_get(line, "tasks");
	struct digits entity;
	struct task_record record = {.entity = get_word(line, "entity", &entity)};

	if (!actions)
		return true;

	bool is_valid = json_is_array(actions) && get_integer(line, "time", &record.time) &&
	                get_id(line, "pid", &record.pid) && get_id(line, "tid", &record.tid);

	for (size_t index = 0; is_valid && index < json_array_size(actions); index++)
		is_valid = read_action(reader, json_array_get(actions, index), record);
	return is_valid;
}

static bool read_fault(struct reader *reader, const json_t *line)
{
	(void)line;
	reader->recording->has_losses = true;
	return true;
}

static bool read_drop(struct reader *reader, const json_t *line)
{
	const char *kind = get_string(line, "kind");
	int64_t count;

	if (!kind || !get_integer(line, "count", &count))
		return false;
	reader->drops += (uint64_t)count;
	/* Any other kind can cost an event, or the variable that says which task it belongs to. */
	if (count && strcmp(kind, "aggregation") != 0)
		reader->recording->has_losses = true;
	return true;
}

static bool read_summary(struct reader *reader, const json_t *line)
{
	int64_t drops, faults, gaps;

	reader->has_summary = true;
	if (!get_integer(line, "drops", &drops) || !get_integer(line, "faults", &faults))
		return false;
	if (faults || (uint64_t)drops > reader->drops || (get_integer(line, "gaps", &gaps) && gaps))
		reader->recording->has_losses = true;
	return true;
}

/* Returns false if the line is damaged. Types that are not listed are of no concern here, or newer than this reader. */
static bool read_body(struct reader *reader, const char *type, const json_t *line)
{
	static const struct {
		const char *type;
		bool (*read)(struct reader *reader, const json_t *line);
	} types[] = {{"record", read_record}, {"fault", read_fault}, {"drop", read_drop}, {"summary", read_summary}};

	for (size_t index = 0; index < ARRAY_SIZE(types); index++)
		if (strcmp(type, types[index].type) == 0)
			return types[index].read(reader, line);
	return true;
}

static void end_recording(const struct reader *reader)
{
	if (!reader->recording)
		return;
	if (reader->recording->has_losses)
		diagnostics_notice(reader->diagnostics,
		                   "warning: %s had drops or faults while it was recorded, so its tasks are incomplete",
		                   reader->path);
	if (reader->damaged_lines) {
		reader->recording->has_losses = true;
		diagnostics_notice(reader->diagnostics,
		                   "warning: %s: left out %zu damaged line%s, from line %zu on, so its tasks are incomplete",
		                   reader->path, reader->damaged_lines, reader->damaged_lines == 1 ? "" : "s",
		                   reader->first_damaged_line);
	}
	if (reader->ends_in_mid_line)
		diagnostics_notice(reader->diagnostics, "warning: %s is cut off in line %zu; using what came before",
		                   reader->path, reader->line_number);
	else if (!reader->has_summary)
		diagnostics_notice(reader->diagnostics,
		                   "warning: %s has no closing summary, so it was cut off or is still being written",
		                   reader->path);
}

static int read_header(struct reader *reader, const json_t *line)
{
	const char *host = get_string(line, "host");
	int64_t version;

	end_recording(reader);
	if (!get_integer(line, "version", &version) || !host || strlen(host) > MAX_HOST_SIZE)
		return error_set(reader->error, EINVAL, "%s:%zu: the header needs a version, and a host of at most %d bytes",
		                 reader->path, reader->line_number, MAX_HOST_SIZE);
	if (version != FORMAT_VERSION)
		return error_set(reader->error, ENOTSUP,
		                 "%s is in format version %" PRId64 ", and this sdttrace reads %d; use the one that wrote it",
		                 reader->path, version, FORMAT_VERSION);
	*reader = (struct reader){
		reader->set,         reader->path,  reader->line_number,
		reader->diagnostics, reader->error, .recording = task_set_add_recording(reader->set, reader->path, host)};
	if (!get_integer(line, "time_origin", &reader->recording->boot_time))
		reader->recording->boot_time = 0;
	return 0;
}

static int not_a_recording(const struct reader *reader)
{
	return error_set(reader->error, EINVAL,
	                 "%s is not a recording: it does not start with a header; make one with --format json -o FILE",
	                 reader->path);
}

static int read_line(struct reader *reader, struct buffer *text, bool is_whole)
{
	reader->line_number++;
	if (strspn(buffer_text(text), " \t\r") == text->size)
		return 0;

	json_t *line = json_loadb(text->bytes, text->size, JSON_ALLOW_NUL, NULL);
	const char *type = get_string(line, "type");
	int result = 0;

	if (type && strcmp(type, "header") == 0)
		result = read_header(reader, line);
	else if (!reader->recording)
		result = not_a_recording(reader);
	else if (!line && !is_whole)
		reader->ends_in_mid_line = true;
	else if (!(type && read_body(reader, type, line)) && !reader->damaged_lines++)
		reader->first_damaged_line = reader->line_number;
	json_decref(line);
	return result;
}

/* Not getline(), which has no limit. */
static int read_lines(struct reader *reader, FILE *file, struct buffer *line)
{
	for (int character; (character = getc_unlocked(file)) != EOF;) {
		if (character == '\n') {
			if (read_line(reader, line, true) < 0)
				return -reader->error->code;
			line->size = 0;
		} else if (line->size < (size_t)MAX_LINE_MIB << 20) {
			buffer_add_char(line, (char)character);
		} else {
			return error_set(reader->error, EFBIG, "%s:%zu: a line is longer than %d MiB; is this a recording?",
			                 reader->path, reader->line_number + 1, MAX_LINE_MIB);
		}
	}
	if (ferror(file))
		return error_from_errno(reader->error, "cannot read %s", reader->path);
	return read_line(reader, line, false);
}

int task_read(struct task_set *set, FILE *file, const char *path, const struct diagnostics *diagnostics,
              struct error *error)
{
	struct reader reader = {.set = set, .path = path, .diagnostics = diagnostics, .error = error};
	struct buffer line = {0};
	int result = read_lines(&reader, file, &line);

	buffer_free(&line);
	if (result < 0)
		return result;
	end_recording(&reader);
	return reader.recording ? 0 : not_a_recording(&reader);
}
