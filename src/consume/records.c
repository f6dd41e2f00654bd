/* Taking a record apart: its header, then each action with its values. */
#include <errno.h>

#include "consume/decode.h"
#include "consume/state.h"

enum {
	RECORDS_PER_DRAIN_CHECK = 1024,
	MAX_ARGUMENTS = 64,
};

static const struct probe_label *find_probe(struct consumer *consumer, uint32_t id)
{
	struct table_entry *entry = table_put(&consumer->probes, &id, sizeof(id));

	if (entry->value)
		return entry->value;

	const struct name_source *source = &consumer->output.style.names;
	struct probe_names names = {0};

	source->probe(source->context, id, &names);
	return entry->value = probe_label_new(&consumer->arena, id, &names);
}

static struct value *next_value(struct consumer *consumer)
{
	vector_push(&consumer->values, (struct value){0});
	return &consumer->values.items[consumer->values.count - 1];
}

static bool read_arguments(struct consumer *consumer, struct decoder *decoder, const struct event *event)
{
	const struct probe_declaration *declaration = event->probe->names.declaration;
	uint64_t count;

	if (!decode_word(decoder, &count) || count > MAX_ARGUMENTS)
		return false;
	for (size_t i = 0; i < count; i++) {
		bool is_declared = declaration && i < declaration->parameter_count;

		if (!decode_argument(decoder, is_declared ? &declaration->parameters[i] : NULL, next_value(consumer)))
			return false;
	}
	return true;
}

static bool read_item(struct consumer *consumer, struct decoder *decoder, const struct event *event, struct item *item)
{
	uint64_t number;

	if (!decode_word(decoder, &number) || number >= consumer->schema->actions.count)
		return false;

	const struct action *action = &consumer->schema->actions.items[number];

	consumer->values.count = 0;
	if (action->kind == ACTION_ARGUMENTS && !read_arguments(consumer, decoder, event))
		return false;
	for (size_t i = 0; i < action->value_count; i++)
		if (!decode_value(decoder, action->types[i], next_value(consumer)))
			return false;
	*item = (struct item){action, consumer->values.items, .count = consumer->values.count};
	return item->count >= actions_handler(action->kind)->least_values;
}

static void begin_record(struct consumer *consumer, const struct event *event)
{
	consumer->records++;
	OUTPUT_CALL(&consumer->output, begin_record, event);
}

static bool perform_actions(struct consumer *consumer, struct decoder *decoder, const struct event *event)
{
	bool has_begun = decoder->left == 0, is_whole = true;
	struct item item;

	if (has_begun)
		begin_record(consumer, event);
	while (decoder->left && (is_whole = read_item(consumer, decoder, event, &item))) {
		const struct action_handler *handler = actions_handler(item.action->kind);

		if (!has_begun && !handler->is_silent) {
			has_begun = true;
			begin_record(consumer, event);
		}
		handler->run(consumer, event, &item);
	}
	if (has_begun)
		OUTPUT_CALL(&consumer->output, end_record, event);
	return is_whole;
}

static bool report_fault(struct consumer *consumer, struct decoder *decoder, const struct event *event, uint32_t clause)
{
	struct abi_fault fault;

	if (clause >= consumer->schema->program->clause_count || !decode_bytes(decoder, &fault, sizeof(fault)))
		return false;
	problems_fault(&consumer->problems, &consumer->output, event, consumer->clauses[clause]->position.file, &fault);
	return true;
}

static bool read_names(struct consumer *consumer, struct decoder *decoder, const struct abi_record *record,
                       struct event *event)
{
	struct abi_names sent;

	if (record->flags & ABI_RECORD_NAMES) {
		if (!decode_bytes(decoder, &sent, sizeof(sent)))
			return false;
		thread_names_learn(&consumer->thread_names, record, &sent);
	}

	const struct abi_names *names =
		consumer->output.methods->needs_context ? thread_names_find(&consumer->thread_names, record->tid) : NULL;

	if (names) {
		event->execname = names->process;
		event->thread_name = names->thread;
	}
	return true;
}

static bool perform(struct consumer *consumer, const struct abi_record *record, size_t size)
{
	if (!consumer->last_probe || consumer->last_probe->id != record->probe)
		consumer->last_probe = find_probe(consumer, record->probe);

	struct decoder decoder = {(const char *)(record + 1), size - sizeof(*record)};
	struct value entity;
	struct event event = {
		.probe = consumer->last_probe,
		.cpu = record->cpu,
		.pid = record->pid,
		.tid = record->tid,
		.time = record->timestamp,
		.follows = record->flags & ABI_RECORD_FOLLOWS,
	};

	if (!read_names(consumer, &decoder, record, &event))
		return false;
	if (record->flags & (ABI_RECORD_ENTITY_NUMBER | ABI_RECORD_ENTITY_TEXT)) {
		event.entity = &entity;
		if (record->flags & ABI_RECORD_ENTITY_TEXT ? !decode_text(&decoder, &entity)
		                                           : !decode_value(&decoder, &type_int64, &entity))
			return false;
	}
	if (record->kind == ABI_RECORD_FAULT)
		return report_fault(consumer, &decoder, &event, record->clause);
	return record->kind == ABI_RECORD_DATA && perform_actions(consumer, &decoder, &event);
}

/* A record without ABI_RECORD_FOLLOWS starts a new firing on its thread, so forget the drain number of the previous
 * one. */
static void note_firing(struct consumer *consumer, const struct abi_record *record)
{
	if (consumer->firing_drains.count == 0 || (record->flags & ABI_RECORD_FOLLOWS))
		return;

	struct table_entry *entry = table_find(&consumer->firing_drains, &record->tid, sizeof(record->tid));

	if (entry)
		table_remove(&consumer->firing_drains, entry);
}

int records_perform(void *context, const struct abi_record *record, size_t size)
{
	struct consumer *consumer = context;

	note_firing(consumer, record);
	if (!perform(consumer, record, size))
		consumer->malformed++;
	sink_spill(&consumer->output.sink);
	return -consumer->output.sink.failure;
}

int records_handle(void *context, const struct abi_record *record, size_t size)
{
	struct consumer *consumer = context;

	/* Printing a full ring takes long enough for the kernel's aggregation buffer to overflow, so drain it on the
	 * way. */
	if (++consumer->records_read % RECORDS_PER_DRAIN_CHECK == 0 && engine_wants_drain(consumer->engine))
		consumer_drain(consumer);
	if (size < sizeof(*record)) {
		consumer->malformed++;
		return 0;
	}
	if (record->kind != ABI_RECORD_DATA || !record->speculation ||
	    !speculations_hold(&consumer->speculations, record, size, consumer->settings.specsize))
		return records_perform(consumer, record, size);
	note_firing(consumer, record);
	return 0;
}
