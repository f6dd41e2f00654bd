/* Does a recorded record's actions again. */
#include <errno.h>

#include "output/digits.h"
#include "recording/fields.h"
#include "recording/state.h"

enum {
	MAX_ARGUMENTS = 64,
	MAX_JOINED = 256,
	SHOWN_FAULTS = 10,
};

struct record {
	struct source *source;
	json_t *line;
	struct output *output; /* NULL if the record is not shown */
	struct event event;
	struct value entity;
	bool has_given_values;
	size_t tasks_done;
};

static const struct probe_label *find_probe(struct replay *replay, const json_t *json)
{
	struct probe_names names = {field_text(json, "provider"), field_text(json, "module"), field_text(json, "function"),
	                            field_text(json, "name"), NULL};
	struct buffer *key = &replay->text;
	uint32_t id;

	if (!field_id(json, "id", &id) || !names.provider || !names.module || !names.function || !names.name)
		return NULL;
	key->size = 0;
	buffer_add(key, &id, sizeof(id));
	for (const char *const *name = (const char *[]){names.provider, names.module, names.function, names.name, NULL};
	     *name; name++)
		buffer_add(key, *name, strlen(*name) + 1);

	struct table_entry *entry = table_put(&replay->probes, key->bytes, key->size);

	return entry->value ? entry->value : (entry->value = probe_label_new(&replay->arena, id, &names));
}

static bool read_event(struct source *source, const json_t *line, struct event *event, struct value *entity)
{
	*event = (struct event){
		.probe = find_probe(source->replay, json_object_get(line, "probe")),
		.follows = json_is_true(json_object_get(line, "follows")),
		.execname = field_text(line, "execname"),
		.thread_name = field_text(line, "thread_name"),
		.host = source_host(source, line),
	};
	if (!event->thread_name)
		event->thread_name = event->execname;
	if (field_scalar_of(json_object_get(line, "entity"), entity))
		event->entity = entity;
	return event->probe && source_read_time(source, line, "time", &event->time) && field_id(line, "cpu", &event->cpu) &&
	       field_id(line, "pid", &event->pid) && field_id(line, "tid", &event->tid);
}

static void give_item(struct record *record, enum action_kind kind, struct item item)
{
	item.action = &(struct action){.kind = kind};
	OUTPUT_CALL(record->output, item, &record->event, &item);
}

static struct value read_argument(const json_t *json)
{
	const json_t *content = json_object_get(json, "value");
	const char *type = field_text_or_empty(json, "type");
	bool is_text = strcmp(type, "string") == 0 || strstr(type, "char *");
	struct value value;

	if (is_text && json_is_string(content))
		return (struct value){VALUE_TEXT, (uint32_t)json_string_length(content), .bytes = json_string_value(content)};
	return field_pointer_of(content, &value) || field_scalar_of(content, &value) ? value
	                                                                             : (struct value){.kind = VALUE_NULL};
}

/* `holder` is the record, or one of its actions. */
static bool replay_text(struct record *record, const json_t *holder)
{
	struct replay *replay = record->source->replay;
	json_t *values = json_object_get(record->line, "values");
	struct value arguments[MAX_ARGUMENTS];
	const char *names[MAX_ARGUMENTS];
	struct printed printed = {0};
	struct item item = {.values = arguments, .printed = &printed, .names = names};

	if (!field_bytes(holder, "text", &replay->text, &printed.text))
		return false;
	if (!record->output || !record->output->methods->item)
		return true;

	bool is_padded = field_bytes(holder, "padded", &replay->padded, &printed.padded);

	if (!is_padded)
		printed.padded = printed.text;
	if (!record->has_given_values && json_array_size(values) && !record->output->methods->is_plain_text) {
		replay->json.size = 0;
		field_add_json(&replay->json, values);
		printed.values = (struct value){VALUE_TEXT, (uint32_t)replay->json.size - 2, .bytes = replay->json.bytes + 1};
	}
	record->has_given_values = true;
	/* Only the arguments of a clause with no body have names. */
	while (item.count < MAX_ARGUMENTS && (names[item.count] = field_text(json_array_get(values, item.count), "name"))) {
		arguments[item.count] = read_argument(json_array_get(values, item.count));
		item.count++;
	}
	give_item(record, item.count ? ACTION_ARGUMENTS : is_padded ? ACTION_TRACE : ACTION_PRINTF, item);
	return true;
}

/* Tasks and keys are recorded as strings, though most that are digits were integers. */
static struct value read_task_word(const json_t *task, const char *name)
{
	const char *text = field_text_or_empty(task, name);
	int64_t number;

	if (strcmp(name, "label") != 0 && (text[*text == '-'] != '0' || strcmp(text, "0") == 0) &&
	    field_signed(task, name, &number))
		return value_from_signed(number);
	return (struct value){VALUE_TEXT, (uint32_t)strlen(text), .bytes = text};
}

static bool replay_task(struct record *record)
{
	const json_t *task = json_array_get(json_object_get(record->line, "tasks"), record->tasks_done++);

	for (enum action_kind kind = ACTION_TASK_MARK; kind <= ACTION_TASK_RECV; kind++) {
		if (strcmp(field_text_or_empty(task, "action"), action_task_name(kind)) != 0)
			continue;

		struct value words[] = {read_task_word(task, "task"), read_task_word(task, "key"),
		                        read_task_word(task, "label")};

		if (kind == ACTION_TASK_MARK)
			words[1] = words[2];
		if (record->output)
			give_item(record, kind, (struct item){.values = words, .count = kind == ACTION_TASK_MARK ? 2 : 3});
		return true;
	}
	return false;
}

/* `printed` is the text that its format gave, or NULL. */
static void give_printa(struct record *record, const struct rows_column *columns, size_t count,
                        const struct value *printed)
{
	struct report report;

	if (!record->output || !record->output->methods->printa)
		return;
	rows_report(columns, count, &report);
	report.printed = printed;
	if (count > 1)
		report_sort(&report, &record->source->replay->settings);
	record->output->methods->printa(record->output, &record->event, &report);
	report_free(&report);
}

static struct share *find_share(struct source *source, const json_t *name)
{
	struct definition *definition = definitions_find(&source->replay->definitions, json_string_value(name));

	return definition ? totals_share(source, definition) : NULL;
}

static bool is_at_end(const struct record *record)
{
	return strcmp(record->event.probe->full_name, "dtrace:::END") == 0;
}

static int replay_printa(struct record *record, const json_t *action, struct error *error)
{
	struct source *source = record->source;
	const json_t *names = json_object_get(action, "names");
	struct rows_column columns[MAX_JOINED];
	size_t count = json_array_size(names);
	struct value printed;
	uint64_t rows;

	if (!field_unsigned(action, "rows", &rows) || count == 0 || count > MAX_JOINED)
		return -EBADMSG;
	for (size_t i = 0; i < count; i++) {
		struct share *share = find_share(source, json_array_get(names, i));

		if (share)
			rows_free(&share->latest);
	}
	if (totals_take_rows(source, rows, false, error) < 0)
		return -error->code;
	for (size_t i = 0; i < count; i++) {
		struct share *share = find_share(source, json_array_get(names, i));

		if (!share || (i > 0 && share->definition->aggregation.key_count != columns->definition->aggregation.key_count))
			return -EBADMSG;
		share->was_printed_early |= !is_at_end(record);
		columns[i] = totals_column(share, &share->latest);
	}
	give_printa(record, columns, count, field_bytes(action, "text", &source->replay->text, &printed) ? &printed : NULL);
	return 0;
}

static int replay_reset(struct record *record, const json_t *action, bool keeps_keys, struct error *error)
{
	struct share *share = find_share(record->source, json_object_get(action, "name"));
	uint64_t rows;

	if (!share || !field_unsigned(action, "rows", &rows))
		return -EBADMSG;
	if (totals_take_rows(record->source, rows, false, error) < 0)
		return -error->code;
	if (record->output && record->output->methods->reset) {
		struct rows_column column = totals_column(share, &share->latest);
		struct report report;

		rows_report(&column, 1, &report);
		record->output->methods->reset(
			record->output, &(struct reset){share->definition->aggregation.name, keeps_keys, rows ? &report : NULL});
		report_free(&report);
	}
	rows_merge(&share->retired, &share->latest, share->definition->measure.aggregator);
	(keeps_keys ? rows_clear : rows_free)(&share->latest);
	share->was_reset = true;
	share->is_unprinted = false;
	return 0;
}

static int replay_action(struct record *record, const json_t *action, struct error *error)
{
	const char *name = field_text_or_empty(action, "action");

	if (strcmp(name, "print") == 0)
		return replay_text(record, action) ? 0 : -EBADMSG;
	if (strcmp(name, "task") == 0)
		return replay_task(record) ? 0 : -EBADMSG;
	if (strcmp(name, "printa") == 0)
		return replay_printa(record, action, error);
	if (strcmp(name, "clear") == 0 || strcmp(name, "trunc") == 0)
		return replay_reset(record, action, strcmp(name, "clear") == 0, error);
	return *name ? 0 : -EBADMSG;
}

/* The first release does not say whether printa() had a format, whose output is then part of the record's text. The
 * rows are printed unless the text has their values, since to show them twice is better than not at all. */
static bool text_has_rows(const char *text, const struct rows_column *column)
{
	struct buffer digits = {0};
	struct report report;
	bool has_rows = true;

	rows_report(column, 1, &report);
	for (size_t i = 0; has_rows && i < report.row_count; i++) {
		digits.size = 0;
		digits_add_signed(&digits, tally_value(report.rows[i].tallies[0], report.measures));
		text = strstr(text,
		              report.measures->aggregator == AGGREGATOR_HISTOGRAM ? "- Distribution -" : buffer_text(&digits));
		has_rows = text != NULL;
	}
	report_free(&report);
	buffer_free(&digits);
	return has_rows;
}

/* In the first release, the rows that printa() printed simply follow its record. */
static int replay_unlisted_printa(struct record *record, struct error *error)
{
	static const struct value nothing = {VALUE_TEXT, .bytes = ""};
	struct source *source = record->source;
	VECTOR(struct share *) printed = {0};
	int result = 0;

	source->burst++;
	while (result == 0 && source->reader.type == LINE_AGGREGATION &&
	       json_is_false(json_object_get(source->reader.line, "final"))) {
		struct share *known = find_share(source, json_object_get(source->reader.line, "name")), *share;
		bool is_first = !known || known->burst != source->burst;

		result = totals_take_row(source, false, &share, error);
		if (share && is_first)
			vector_push(&printed, share);
	}
	vector_each (share, &printed) {
		struct rows_column column = totals_column(*share, &(*share)->latest);

		(*share)->was_printed_early |= !is_at_end(record);
		give_printa(record, &column, 1,
		            text_has_rows(field_text_or_empty(record->line, "text"), &column) ? &nothing : NULL);
	}
	source->burst++;
	vector_free(&printed);
	return result;
}

static int replay_actions(struct record *record, struct error *error)
{
	const json_t *actions = json_object_get(record->line, "actions");
	int result = 0;

	for (size_t i = 0; result == 0 && i < json_array_size(actions); i++)
		result = replay_action(record, json_array_get(actions, i), error);
	if (actions)
		return result;
	if (!replay_text(record, record->line))
		return -EBADMSG;
	while (record->tasks_done < json_array_size(json_object_get(record->line, "tasks")))
		if (!replay_task(record))
			return -EBADMSG;
	return replay_unlisted_printa(record, error);
}

int records_replay(struct source *source, json_t *line, struct error *error)
{
	struct replay *replay = source->replay;
	struct record record = {.source = source, .line = line};
	int64_t status;

	if (!read_event(source, line, &record.event, &record.entity))
		return -EBADMSG;
	if (stretch_has(&replay->stretch, record.event.time)) {
		source->counted.records++;
		if (!source->run.interval || !source->run.measure_count)
			replay_note_picked(replay, record.event.time, record.event.time);
		record.output = replay_start_output(replay, record.event.time);
	}
	if (record.output)
		OUTPUT_CALL(record.output, begin_record, &record.event);
	source_apply_options(replay, json_object_get(line, "options"));

	int result = replay_actions(&record, error);

	if (record.output && field_signed(line, "exit", &status))
		give_item(&record, ACTION_EXIT,
		          (struct item){.values = (struct value[]){value_from_signed(status)}, .count = 1});
	if (record.output)
		OUTPUT_CALL(record.output, end_record, &record.event);
	return result;
}

int records_replay_fault(struct source *source, const json_t *line)
{
	struct replay *replay = source->replay;
	struct fault fault = {field_text(line, "file"), 0, field_text(line, "kind"), field_text(line, "message")};
	struct event event;
	struct value entity;

	if (!read_event(source, line, &event, &entity) || !field_id(line, "line", &fault.line) || !fault.file ||
	    !fault.kind || !fault.message)
		return -EBADMSG;
	source->listed.faults++;
	if (!stretch_has(&replay->stretch, event.time))
		return 0;
	source->counted.faults++;

	struct output *output = replay_start_output(replay, event.time);

	if (output)
		OUTPUT_CALL(output, fault, &event, &fault);
	if (output && replay->faults_shown++ < SHOWN_FAULTS)
		output_say_fault(output, &event, &fault);
	return 0;
}
