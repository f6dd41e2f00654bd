/* Code that encodes values, for records and for keys. See abi/record.h. */
#include "codegen/generator.h"

static void put_bytes(struct generator *generator)
{
	code_move(generator->code, R4, FRAME_ADDRESS);
	code_call(generator->code, "put_bytes");
	generator_allow_kernel(generator, false);
	generator_check_fault(generator);
}

/* Appends the value in R2 at the cursor in R1, and leaves the new cursor in R0. Returns the most bytes it can take. */
static uint64_t put(struct generator *generator, const struct type *type)
{
	struct code *code = generator->code;

	if (type->kind == TYPE_STRING) {
		code_call(code, "put_string");
		return ROUND_UP(generator->compiled->layout.strsize + 1, 8);
	}
	if (type->kind == TYPE_SYMBOL || type->kind == TYPE_MODULE || type->kind == TYPE_ADDRESS) {
		generator->compiled->schema.uses_symbols = true;
		code_move(code, R3, FRAME_ADDRESS);
		code_call(code, "put_address");
		return 16;
	}
	if (type->kind == TYPE_STACK) {
		generator->compiled->schema.uses_symbols = true;
		code_call(code, "put_stack");
		return generator->compiled->layout.stack_size;
	}
	if (type_fits_word(type)) {
		code_call(code, "put_word");
		return 8;
	}
	code_set(code, R3, type->size);
	put_bytes(generator);
	return 8 + ROUND_UP((uint64_t)type->size, 8);
}

struct saved_key emit_key_parts(struct generator *generator, const struct node *parts, bool may_be_null)
{
	struct saved_key key = {.parts = parts};

	list_each (part, parts) {
		(may_be_null ? emit_value : emit_present_value)(generator, part);
		if (part->type->kind == TYPE_INTEGER)
			code_narrow(generator->code, R0, part->type->size, part->type->is_signed);

		struct slot slot = generator_save(generator, R0);

		if (part == parts)
			key.first = slot;
	}
	return key;
}

void emit_key(struct generator *generator, struct saved_key key)
{
	struct layout *layout = &generator->compiled->layout;
	uint64_t size = 0;

	code_set_linked(generator->code, R0, ABI_FRAME_KEY, 0);
	code_operate(generator->code, BPF_ADD, R0, FRAME_ADDRESS);
	list_each (part, key.parts) {
		code_move(generator->code, R1, R0);
		generator_restore(generator, R2, key.first);
		size += put(generator, part->type);
		key.first.offset += sizeof(uint64_t);
	}
	if (size > LAYOUT_MAX_KEY)
		generator_exceed(generator, "this key can be longer than 384 KiB", "use fewer strings in it, or lower strsize");
	else if (layout->key_size < size)
		layout->key_size = (uint32_t)size;
}

void emit_action(struct generator *generator, enum action_kind kind, const struct node *call)
{
	struct compiled_script *compiled = generator->compiled;
	size_t room = 1;

	list_each (argument, call ? call->arguments : NULL)
		room++;
	code_move(generator->code, R1, CURSOR);
	code_set(generator->code, R2, (int64_t)compiled->schema.actions.count);
	code_call(generator->code, "put_word");
	code_move(generator->code, CURSOR, R0);
	generator->record_size += 8;
	vector_push(
		&compiled->schema.actions,
		(struct action){.kind = kind, .call = call, .types = arena_new(&compiled->arena, room * sizeof(void *))});
}

static void note_recorded(struct generator *generator, const struct type *type, uint64_t size)
{
	struct record_schema *schema = &generator->compiled->schema;
	struct action *action = &schema->actions.items[schema->actions.count - 1];

	action->types[action->value_count++] = type;
	generator->record_size += size;
	code_move(generator->code, CURSOR, R0);
}

void emit_recorded(struct generator *generator, const struct type *type)
{
	code_move(generator->code, R2, R0);
	code_move(generator->code, R1, CURSOR);
	note_recorded(generator, type, put(generator, type));
}

void emit_recorded_bytes(struct generator *generator, const struct type *type, uint64_t largest)
{
	code_move(generator->code, R1, CURSOR);
	put_bytes(generator);
	note_recorded(generator, type, largest > LAYOUT_MAX_AREA ? LAYOUT_MAX_AREA + 1 : 8 + ROUND_UP(largest, 8));
}
