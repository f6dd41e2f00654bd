/* What the formats share about a record: whose it is, and the text of its actions. */
#include <stdio.h>

#include "lang/builtin.h"
#include "output/output.h"
#include "output/printf.h"

void event_add_self(struct buffer *key, const struct event *event)
{
	const struct value *entity = event->entity;

	buffer_add(key, &event->pid, sizeof(event->pid));
	buffer_add(key, !entity ? "t" : entity->kind == VALUE_TEXT ? "s" : "n", 1);
	if (!entity)
		buffer_add(key, &event->tid, sizeof(event->tid));
	else if (entity->kind == VALUE_TEXT)
		buffer_add(key, entity->bytes, entity->size);
	else
		buffer_add(key, &entity->number, sizeof(entity->number));
}

const char *event_argument_name(const struct event *event, size_t index, char room[ARGUMENT_NAME_SIZE])
{
	const struct probe_declaration *declaration = event->probe->names.declaration;

	if (declaration && index < declaration->parameter_count && declaration->parameters[index].name)
		return declaration->parameters[index].name;
	snprintf(room, ARGUMENT_NAME_SIZE, "arg%zu", index);
	return room;
}

static void add_arguments(struct buffer *out, const struct style *style, const struct event *event,
                          const struct item *item)
{
	for (size_t i = 0; i < item->count; i++) {
		char room[ARGUMENT_NAME_SIZE];
		const char *name = event_argument_name(event, i, room);

		if (i > 0)
			buffer_add_char(out, ' ');
		text_add_traced(out, style, name, strlen(name));
		buffer_add_char(out, '=');
		text_add_quoted(out, style, &item->values[i]);
	}
}

static void add_call(struct buffer *out, const struct style *style, const struct item *item)
{
	buffer_format(out, "%s(", item->action->call->builtin->name);
	for (size_t i = 0; i < item->count; i++) {
		if (i > 0)
			buffer_add_string(out, ", ");
		text_add_quoted(out, style, &item->values[i]);
	}
	buffer_add_string(out, style->is_bare || style->settings->quiet ? ")\n" : ") ");
}

void item_add_text(struct buffer *out, const struct style *style, const struct event *event, const struct item *item)
{
	enum action_kind kind = item->action->kind;

	if (kind == ACTION_PRINTF) {
		struct printf_arguments arguments = {.values = item->values, .count = item->count, .pid = event->pid};

		printf_add(out, style, item->action->call->format, &arguments);
	} else if (kind == ACTION_ARGUMENTS) {
		add_arguments(out, style, event, item);
	} else if (kind == ACTION_TRACE) {
		text_add_trace(out, style, item->values);
	} else if (kind == ACTION_TRACEMEM) {
		text_add_dump(out, item->values->bytes, item->values->size);
	} else if (kind == ACTION_PRINT) {
		text_add_print(out, style, item->values);
	} else if (kind != ACTION_EXIT) {
		add_call(out, style, item);
	}
}
