/* What the formats share about a record: whose it is, and the text of its actions. */
#include <stdio.h>

#include "output/output.h"
#include "output/printf.h"

static const char *keep(struct arena *arena, const char *text)
{
	return arena_string(arena, text ? text : "");
}

struct probe_label *probe_label_new(struct arena *arena, uint32_t id, const struct probe_names *names)
{
	struct probe_label *label = arena_new(arena, sizeof(*label));
	struct probe_names *kept = &label->names;

	*kept = (struct probe_names){keep(arena, names->provider), keep(arena, names->module), keep(arena, names->function),
	                             keep(arena, names->name), names->declaration};
	label->id = id;
	label->short_name = arena_format(arena, "%s:%s", kept->function, kept->name);
	label->full_name = arena_format(arena, "%s:%s:%s", kept->provider, kept->module, label->short_name);
	return label;
}

void event_add_self(struct buffer *key, const struct event *event)
{
	const struct value *entity = event->entity;

	if (event->host)
		buffer_add(key, &event->host->number, sizeof(event->host->number));
	buffer_add(key, &event->pid, sizeof(event->pid));
	buffer_add(key, !entity ? "t" : entity->kind == VALUE_TEXT ? "s" : "n", 1);
	if (!entity)
		buffer_add(key, &event->tid, sizeof(event->tid));
	else if (entity->kind == VALUE_TEXT)
		buffer_add(key, entity->bytes, entity->size);
	else
		buffer_add(key, &entity->number, sizeof(entity->number));
}

const char *item_argument_name(const struct event *event, const struct item *item, size_t index,
                               char room[ARGUMENT_NAME_SIZE])
{
	const struct probe_declaration *declaration = event->probe->names.declaration;

	if (item->names)
		return item->names[index];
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
		const char *name = item_argument_name(event, item, i, room);

		if (i > 0)
			buffer_add_char(out, ' ');
		text_add_traced(out, style, name, strlen(name));
		buffer_add_char(out, '=');
		text_add_quoted(out, style, &item->values[i]);
	}
}

const char *action_task_name(enum action_kind kind)
{
	static const char *const names[ACTION_KIND_COUNT] = {
		[ACTION_TASK_MARK] = "mark",
		[ACTION_TASK_SEND] = "send",
		[ACTION_TASK_RECV] = "recv",
	};

	return names[kind];
}

static void add_call(struct buffer *out, const struct style *style, const struct item *item)
{
	buffer_format(out, "task_%s(", action_task_name(item->action->kind));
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

	if (item->printed) {
		const struct value *text =
			style->is_bare || style->settings->quiet ? &item->printed->text : &item->printed->padded;

		text_add_traced(out, style, text->bytes, text->size);
	} else if (kind == ACTION_PRINTF) {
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
