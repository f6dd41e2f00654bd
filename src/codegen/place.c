/* Code that reads and writes variables, members, elements and what pointers point to. */
#include "codegen/generator.h"

enum place_kind {
	PLACE_DIRECT,  /* a whole scalar or string, in the frame or among the globals */
	PLACE_POINTER, /* at `offset` from the D pointer in `slot` */
	PLACE_DYNAMIC, /* in a thread, an entity or a hash: at `offset`, plus what `slot` holds if there is one */
};

struct place {
	enum place_kind kind;
	const struct type *type;
	uint32_t offset, size;
	struct slot slot;
	const struct node *variable; /* the variable that it is, or is a part of */
	struct saved_key key;
	bool is_part, is_in_kernel;
	const struct member *bit_field;
};

static const struct home *home_of(const struct generator *generator, const struct place *place)
{
	return &generator->compiled->layout.homes[place->variable->variable->index];
}

static int direct_base(const struct place *place)
{
	return place->variable->variable->storage == STORAGE_THIS ? FRAME : GLOBALS;
}

static void direct_address(struct generator *generator, const struct place *place, int reg)
{
	if (direct_base(place) == FRAME)
		generator_frame_address(generator, reg, place->offset);
	else
		code_set_linked(generator->code, reg, ABI_GLOBALS, place->offset);
}

/* The place to which R0 points. */
static struct place pointed_at(struct generator *generator, const struct type *type)
{
	uint32_t size = type->kind == TYPE_STRING ? generator->compiled->layout.strsize : type->size;

	return (struct place){
		.kind = PLACE_POINTER, .type = type, .size = size, .slot = generator_save(generator, R0), .is_part = true};
}

static struct place place_of_variable(struct generator *generator, const struct node *node)
{
	struct place place = {.type = node->type, .variable = node};
	const struct home *home = home_of(generator, &place);

	place.offset = home->offset;
	place.size = type_fits_word(node->type) || node->type->kind == TYPE_STRING ? home->size : node->type->size;
	if (home->element || node->variable->storage == STORAGE_SELF) {
		place.kind = PLACE_DYNAMIC;
		place.key = emit_key_parts(generator, node->arguments, true);
		if (node->variable->storage == STORAGE_SELF && !node->on_thread)
			generator->needs |= NEED_ENTITIES;
	} else if (!type_fits_word(node->type) && node->type->kind != TYPE_STRING) {
		direct_address(generator, &place, R0);
		generator_tag(generator, R0);
		return pointed_at(generator, node->type);
	}
	return place;
}

static struct place part_of(struct place whole, const struct type *type, uint32_t offset, uint32_t size)
{
	whole.type = type;
	whole.offset += offset;
	whole.size = size;
	whole.is_part = true;
	return whole;
}

static struct place member_of(struct place whole, const struct member *member)
{
	whole.bit_field = member->bit_width ? member : NULL;
	return part_of(whole, member->type, member->offset, member->bit_width ? member->type->size : member->size);
}

static struct place place_of(struct generator *generator, const struct node *node);

static struct place place_of_element(struct generator *generator, const struct node *node)
{
	const struct type *whole = node->left->type;
	uint32_t count = whole->count, size = count ? whole->size / count : node->type->size;
	struct place place;

	if (whole->kind == TYPE_STRING) {
		emit_present_value(generator, node->left);
		code_move(generator->code, R1, R0);
		code_call(generator->code, "string_pointer");
		place = pointed_at(generator, node->type);
		count = generator->compiled->layout.strsize + 1;
		size = 1;
	} else {
		place = place_of(generator, node->left);
	}
	emit_value(generator, node->right);
	if (count)
		generator_require(generator, BPF_JLT, R0, (int32_t)count, ABI_FAULT_BAD_INDEX);
	code_operate_number(generator->code, BPF_MUL, R0, (int32_t)size);
	if (place.slot.offset) {
		generator_restore(generator, R1, place.slot);
		code_operate(generator->code, BPF_ADD, R0, R1);
	}
	place.slot = generator_save(generator, R0);
	return part_of(place, node->type, 0, size);
}

static struct place place_of(struct generator *generator, const struct node *node)
{
	if (node->kind == NODE_VARIABLE)
		return place_of_variable(generator, node);
	if (node->kind == NODE_MEMBER)
		return member_of(place_of(generator, node->left), node->member);
	if (node->kind == NODE_INDEX)
		return place_of_element(generator, node);
	emit_value(generator, node->kind == NODE_DEREFERENCE ? node->left : node);

	struct place place = pointed_at(generator, node->type);

	place.is_in_kernel = node_lies_in_kernel(node);
	return place;
}

/* The pointer, or the offset within a dynamic variable. */
static void position_of(struct generator *generator, const struct place *place, int reg)
{
	if (!place->slot.offset) {
		code_set(generator->code, reg, place->offset);
		return;
	}
	generator_restore(generator, reg, place->slot);
	if (place->offset)
		code_operate_number(generator->code, BPF_ADD, reg, (int32_t)place->offset);
}

static int64_t dynamic_code(const struct generator *generator, const struct place *place)
{
	const struct node *node = place->variable;
	unsigned owner = node->variable->storage != STORAGE_SELF ? 0 : node->on_thread ? ABI_PLACE_THREAD : ABI_PLACE_SELF;

	return (int64_t)node->variable->index << ABI_PLACE_BITS | owner | home_of(generator, place)->element;
}

/* Sets up the arguments that the runtime's pointer_ and variable_ functions share, up to the size. Returns the next
 * free register. */
static int prepare_access(struct generator *generator, const struct place *place)
{
	struct code *code = generator->code;

	if (place->kind == PLACE_POINTER) {
		position_of(generator, place, R2);
		code_set(code, R3, place->size);
		return R4;
	}
	if (home_of(generator, place)->element) {
		emit_key(generator, place->key);
		code_move(code, R3, R0);
		code_set(code, R2, dynamic_code(generator, place));
		generator_call_checked(generator, "element_select");
	}
	code_set(code, R2, dynamic_code(generator, place));
	position_of(generator, place, R3);
	code_set(code, R4, place->size);
	return R5;
}

static void narrow(struct generator *generator, const struct place *place, int reg)
{
	if (place->bit_field) {
		code_operate_number(generator->code, BPF_LSH, reg, 64 - place->bit_field->bit_width);
		code_operate_number(generator->code, place->type->is_signed ? BPF_ARSH : BPF_RSH, reg,
		                    64 - place->bit_field->bit_width);
	} else if (place->type->kind == TYPE_INTEGER) {
		code_narrow(generator->code, reg, place->type->size, place->type->is_signed);
	}
}

static void load_bits(struct generator *generator, const struct place *place)
{
	if (place->kind == PLACE_DIRECT) {
		code_load(generator->code, R0, direct_base(place), place->offset, 8);
		return;
	}
	prepare_access(generator, place);
	generator_call_reading(generator, place->kind == PLACE_POINTER ? "pointer_load" : "variable_load",
	                       place->is_in_kernel);
}

static void load_scalar(struct generator *generator, const struct place *place)
{
	load_bits(generator, place);
	if (place->bit_field)
		code_operate_number(generator->code, BPF_RSH, R0, place->bit_field->bit_offset);
	narrow(generator, place, R0);
	if (place->type->kind == TYPE_FLOAT && place->size == 4) {
		code_move(generator->code, R1, R0);
		code_call(generator->code, "float_widen");
	}
}

/* A D pointer to the place's bytes, or to a copy if they are dynamic. */
static void load_pointer(struct generator *generator, const struct place *place)
{
	if (place->kind == PLACE_POINTER) {
		position_of(generator, place, R0);
		return;
	}
	generator_temporary(generator, prepare_access(generator, place), place->size);
	generator_call_checked(generator, "variable_read");
	generator_tag(generator, R0);
}

static void load_string(struct generator *generator, const struct place *place)
{
	uint32_t room = generator->compiled->layout.string_room;

	if (place->is_part) {
		load_pointer(generator, place);
		code_move(generator->code, R3, R0);
		generator_temporary(generator, R2, room);
		code_set(generator->code, R4, place->size);
		generator_call_reading(generator, "pointer_string", place->is_in_kernel);
	} else if (place->kind == PLACE_DIRECT) {
		direct_address(generator, place, R1);
		code_call(generator->code, "string_value");
		if (generator->changes_strings) {
			code_move(generator->code, R2, R0);
			generator_temporary(generator, R1, room);
			code_call(generator->code, "string_duplicate");
		}
	} else {
		prepare_access(generator, place);
		generator_temporary(generator, R4, room);
		generator_call_checked(generator, "variable_read_string");
	}
}

/* A D pointer to a copy: whoever takes the value need not know where it lay. */
static void load_from_kernel(struct generator *generator, const struct place *place)
{
	position_of(generator, place, R3);
	generator_temporary(generator, R2, place->size);
	code_set(generator->code, R4, place->size);
	generator_call_reading(generator, "pointer_read", true);
	generator_tag(generator, R0);
}

static void load(struct generator *generator, const struct place *place)
{
	if (type_fits_word(place->type))
		load_scalar(generator, place);
	else if (place->type->kind == TYPE_STRING)
		load_string(generator, place);
	else if (place->is_in_kernel)
		load_from_kernel(generator, place);
	else
		load_pointer(generator, place);
}

void emit_load(struct generator *generator, const struct node *node)
{
	struct place place = place_of(generator, node);

	load(generator, &place);
}

void emit_address(struct generator *generator, const struct node *node)
{
	struct place place = place_of(generator, node->left);

	load_pointer(generator, &place);
}

/* As prepare_access(), with an enum abi_field in place of the size. */
static int prepare_field(struct generator *generator, const struct place *place, unsigned flags)
{
	const struct member *bits = place->bit_field;
	int reg = prepare_access(generator, place);

	code_set(generator->code, reg - 1,
	         flags | (bits ? (unsigned)bits->bit_offset << ABI_FIELD_START_SHIFT | bits->bit_width : place->size * 8));
	return reg;
}

/* Stores R0, and leaves it there, narrowed. */
static void store_scalar(struct generator *generator, const struct place *place)
{
	narrow(generator, place, R0);
	if (place->kind == PLACE_DIRECT) {
		code_store(generator->code, direct_base(place), place->offset, R0, 8);
		return;
	}

	struct slot value = generator_save(generator, R0);

	/* Other threads may be adding to the fields that share a bit-field's bytes. */
	if (place->bit_field) {
		generator_restore(generator, prepare_field(generator, place, ABI_FIELD_ASSIGNS), value);
		generator_call_checked(generator, place->kind == PLACE_POINTER ? "pointer_add" : "variable_add");
	} else {
		generator_restore(generator, prepare_access(generator, place), value);
		generator_call_checked(generator, place->kind == PLACE_POINTER ? "pointer_store" : "variable_store");
	}
	generator_restore(generator, R0, value);
}

/* Stores the bytes at the address in R0. */
static void store_bytes(struct generator *generator, const struct place *place)
{
	struct slot from = generator_save(generator, R0);

	generator_restore(generator, prepare_access(generator, place), from);
	generator_call_checked(generator, place->kind == PLACE_POINTER ? "pointer_write" : "variable_write");
}

/* Stores the string in R0. */
static void store_string(struct generator *generator, const struct place *place)
{
	struct code *code = generator->code;
	uint32_t room = generator->compiled->layout.string_room;

	if (place->is_part || place->type->kind != TYPE_STRING) {
		code_move(code, R2, R0);
		generator_temporary(generator, R1, room > place->size + 8 ? room : place->size + 8);
		code_set(code, R3, place->size);
		code_call(code, "string_pad");
		store_bytes(generator, place);
	} else if (place->kind == PLACE_DIRECT) {
		code_move(code, R2, R0);
		direct_address(generator, place, R1);
		code_call(code, "string_assign");
	} else {
		struct slot string = generator_save(generator, R0);

		prepare_access(generator, place);
		generator_restore(generator, R4, string);
		generator_temporary(generator, R5, room);
		generator_call_checked(generator, "variable_write_string");
	}
}

/* Stores the struct, union or array to which R0 points. */
static void store_object(struct generator *generator, const struct place *place)
{
	code_move(generator->code, R3, R0);
	generator_temporary(generator, R2, place->size);
	code_set(generator->code, R4, place->size);
	generator_call_checked(generator, "pointer_read");
	store_bytes(generator, place);
}

static void store_nothing(struct generator *generator, const struct place *place)
{
	struct layout *layout = &generator->compiled->layout;

	if (place->size > LAYOUT_MAX_AREA)
		generator_exceed(generator, "this is larger than 8 MiB", "clear its parts");
	else if (layout->object_size < place->size)
		layout->object_size = place->size;
	if (place->kind == PLACE_DYNAMIC && !place->is_part) {
		prepare_access(generator, place);
		generator_call_checked(generator, "variable_clear");
	} else {
		code_set_linked(generator->code, R0, ABI_ZEROS, 0);
		store_bytes(generator, place);
	}
}

static void store(struct generator *generator, const struct place *place, const struct node *value)
{
	bool is_string = place->type->kind == TYPE_STRING || value->type->kind == TYPE_STRING;

	(place->type->kind == TYPE_STACK ? emit_kept_stack : emit_value)(generator, value);
	if (type_fits_word(place->type)) {
		store_scalar(generator, place);
		return;
	}

	struct slot result = generator_save(generator, R0);

	if (is_string)
		store_string(generator, place);
	else if (value->kind == NODE_INTEGER)
		store_nothing(generator, place);
	else
		store_object(generator, place);
	generator_restore(generator, R0, result);
}

/* Adds the slot's value atomically, or subtracts it, and leaves the old value in R0. */
static void fetch_add(struct generator *generator, const struct place *place, struct slot amount, bool subtracts)
{
	int reg = place->kind == PLACE_DIRECT ? R1 : prepare_field(generator, place, 0);

	generator_restore(generator, reg, amount);
	if (subtracts)
		code_operate_number(generator->code, BPF_MUL, reg, -1);
	if (place->kind == PLACE_DIRECT) {
		code_fetch_add(generator->code, direct_base(place), place->offset, reg);
		code_move(generator->code, R0, reg);
	} else {
		generator_call_checked(generator, place->kind == PLACE_POINTER ? "pointer_add" : "variable_add");
	}
	narrow(generator, place, R0);
}

static void modify(struct generator *generator, const struct place *place, const struct node *node)
{
	bool is_private = place->kind == PLACE_DIRECT && direct_base(place) == FRAME;
	bool is_atomic = (node->operation == OP_ADD || node->operation == OP_SUBTRACT) && !is_private;

	emit_value(generator, node->right);

	struct slot right = generator_save(generator, R0);

	if (is_atomic)
		fetch_add(generator, place, right, node->operation == OP_SUBTRACT);
	else
		load_scalar(generator, place);

	struct slot old = generator_save(generator, R0);

	generator_restore(generator, R1, right);
	emit_arithmetic(generator, node->operation, node->is_unsigned);
	if (is_atomic)
		narrow(generator, place, R0);
	else
		store_scalar(generator, place);
	if (node->is_postfix)
		generator_restore(generator, R0, old);
}

void emit_assignment(struct generator *generator, const struct node *node)
{
	struct place place = place_of(generator, node->left);

	if (node->operation == OP_NONE)
		store(generator, &place, node->right);
	else
		modify(generator, &place, node);
}

void emit_struct(struct generator *generator, const struct node *node)
{
	generator_temporary(generator, R1, node->type->size);
	code_set(generator->code, R2, node->type->size);
	code_call(generator->code, "memory_clear");
	generator_tag(generator, R0);

	struct place whole = pointed_at(generator, node->type);

	list_each (initializer, node->arguments) {
		struct usage before = generator->usage;
		struct place member = member_of(whole, initializer->member);

		store(generator, &member, initializer->left);
		generator->usage = before;
	}
	generator_restore(generator, R0, whole.slot);
}
