/* The lines of a recording that --tasks needs: the records with task actions, and what was lost. */
#include "tasks/read.h"

#include "recording/fields.h"
#include "recording/reader.h"

/* One recording. */
struct reading {
	struct task_set *set;
	struct task_recording *recording;
	uint64_t drops; /* of every kind */
};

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

static bool read_action(struct reading *reading, const json_t *action, struct task_record record)
{
	static const char *const names[] = {[TASK_MARK] = "mark", [TASK_SEND] = "send", [TASK_RECV] = "recv"};
	const char *name = field_text(action, "action");
	struct digits task, key, label;

	record.task = get_word(action, "task", &task);
	record.key = get_word(action, "key", &key);
	record.label = get_word(action, "label", &label);
	for (record.kind = 0; name && record.kind < ARRAY_SIZE(names); record.kind++)
		if (strcmp(name, names[record.kind]) == 0)
			return record.task && record.label && (record.key || record.kind == TASK_MARK) &&
			       task_set_add_event(reading->set, reading->recording, &record);
	return false;
}

static bool read_record(struct reading *reading, const json_t *line)
{
	const json_t *actions = json_object_get(line, "tasks");
	struct digits entity;
	struct task_record record = {.entity = get_word(line, "entity", &entity)};

	if (!actions)
		return true;
	/* The first release did not record the program's name, but a static probe's module is often that. */
	record.program = field_text(line, "execname");
	if (!record.program)
		record.program = field_text(json_object_get(line, "probe"), "module");

	bool is_valid = json_is_array(actions) && field_signed(line, "time", &record.time) &&
	                field_id(line, "pid", &record.pid) && field_id(line, "tid", &record.tid);

	for (size_t index = 0; is_valid && index < json_array_size(actions); index++)
		is_valid = read_action(reading, json_array_get(actions, index), record);
	return is_valid;
}

static bool read_loss(struct reading *reading, const json_t *line)
{
	(void)line;
	reading->recording->has_losses = true;
	return true;
}

static bool read_drop(struct reading *reading, const json_t *line)
{
	const char *kind = field_text(line, "kind");
	int64_t count;

	if (!kind || !field_signed(line, "count", &count))
		return false;
	reading->drops += (uint64_t)count;
	/* Any other kind can cost an event, or the variable that says which task it belongs to. */
	if (count && strcmp(kind, "aggregation") != 0)
		reading->recording->has_losses = true;
	return true;
}

static bool read_summary(struct reading *reading, const json_t *line)
{
	int64_t drops, faults, gaps;

	if (!field_signed(line, "drops", &drops) || !field_signed(line, "faults", &faults))
		return false;
	if (faults || (uint64_t)drops > reading->drops || (field_signed(line, "gaps", &gaps) && gaps))
		reading->recording->has_losses = true;
	return true;
}

static void read_header(struct reading *reading, const struct reader *reader)
{
	reading->recording = task_set_add_recording(reading->set, reader->path, field_text(reader->line, "host"));
	reading->drops = 0;
	field_signed(reader->line, "time_origin", &reading->recording->boot_time);
}

static void end_recording(struct task_recording *recording, const struct reader *reader,
                          const struct diagnostics *diagnostics)
{
	char *damage = reader_describe_damage(reader), *cut = reader_describe_cut(reader);

	if (recording->has_losses)
		diagnostics_notice(
			diagnostics, "warning: %s had drops or faults, or gaps, while it was recorded, so its tasks are incomplete",
			reader->path);
	if (damage)
		diagnostics_notice(diagnostics, "warning: %s, so its tasks are incomplete", damage);
	if (cut)
		diagnostics_notice(diagnostics, "warning: %s", cut);
	recording->has_losses |= damage != NULL;
	free(damage);
	free(cut);
}

int task_read(struct task_set *set, const char *path, const struct diagnostics *diagnostics, struct error *error)
{
	/* Each returns false if the line is damaged. */
	static bool (*const readers[LINE_TYPE_COUNT])(struct reading * reading, const json_t *line) = {
		[LINE_RECORD] = read_record, [LINE_FAULT] = read_loss,      [LINE_GAP] = read_loss,
		[LINE_DROP] = read_drop,     [LINE_SUMMARY] = read_summary,
	};
	struct reading reading = {.set = set};
	struct reader reader;
	int result = reader_open(&reader, path, error);

	for (; result == 0 && reader.type != LINE_END; result = reader_next(&reader, error)) {
		if (!reading.recording || reader.type == LINE_HEADER)
			read_header(&reading, &reader);
		else if (reader.type == LINE_CLOSE)
			end_recording(reading.recording, &reader, diagnostics);
		else if (readers[reader.type] && !readers[reader.type](&reading, reader.line))
			reader_reject(&reader, reader.line_number);
	}
	reader_close(&reader);
	return result;
}
