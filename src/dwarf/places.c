/* Follows the System V ABIs and Go's as far as they are certain from a type. Rust has no fixed ABI, and C++ passes some
 * classes by a hidden pointer, so there only scalars are. */
#include "dwarf/places.h"

#include <dwarf.h>

#include "dwarf/records.h"

enum {
	LARGEST_IN_REGISTERS = 16,
	C_FLOAT_REGISTERS = 8,
	GO_FLOAT_REGISTERS = 15,
	GO_ARM64_REGISTERS = 16, /* more than a site has arguments */
};

static bool add_piece(struct place *place, struct piece piece)
{
	if (place->count == PLACES_MAX_PIECES)
		return false;
	place->pieces[place->count++] = piece;
	return true;
}

static bool add_scalars(const struct type *type, uint32_t offset, struct place *scalars)
{
	if (type_is_scalar(type) || type->kind == TYPE_FLOAT)
		return add_piece(scalars, (struct piece){offset, type->size, 0, type->kind == TYPE_FLOAT});
	if (type->kind == TYPE_ARRAY) {
		for (uint32_t i = 0; i < type->count; i++)
			if (i == PLACES_MAX_PIECES || !add_scalars(type->target, offset + i * type->target->size, scalars))
				return false;
		return true;
	}
	list_each (member, type->members)
		if (!add_scalars(member->type, offset + member->offset, scalars))
			return false;
	return type_is_record(type) && record_is_whole(type);
}

bool places_flatten(const struct type *type, struct place *scalars)
{
	scalars->count = 0;
	return type_complete(type)->size <= PLACES_MAX_PIECES * sizeof(uint64_t) && add_scalars(type, 0, scalars);
}

static uint32_t word_size(const struct placing *placing)
{
	return placing->object->pointer_size == sizeof(uint32_t) ? sizeof(uint32_t) : sizeof(uint64_t);
}

static uint32_t register_count(const struct placing *placing)
{
	if (placing->convention == CONVENTION_GO && placing->object->machine == EM_AARCH64)
		return GO_ARM64_REGISTERS;
	return (uint32_t)convention_register_count(placing->object->machine, placing->convention);
}

static bool has_frame_at_cfa(Dwarf_Die *function)
{
	Dwarf_Attribute base;
	Dwarf_Op *steps;
	size_t count;

	return dwarf_attr(function, DW_AT_frame_base, &base) && !dwarf_getlocation(&base, &steps, &count) && count == 1 &&
	       steps->atom == DW_OP_call_frame_cfa;
}

/* A place below the canonical frame address is filled only by the function's own code, as is any in Go. */
static enum place_kind read_step(const struct placing *placing, Dwarf_Die *function, const Dwarf_Op *step,
                                 struct piece *piece)
{
	uint32_t word = word_size(placing);

	if (step->atom == DW_OP_regx || (step->atom >= DW_OP_reg0 && step->atom <= DW_OP_reg31)) {
		uint64_t number = step->atom == DW_OP_regx ? step->number : (uint64_t)step->atom - DW_OP_reg0;
		int argument = convention_find_register(placing->object->machine, placing->convention, number);

		piece->argument = (uint32_t)argument;
		return argument < 0 || piece->size > word ? PLACE_ELSEWHERE : PLACE_PIECES;
	}
	if (step->atom != DW_OP_fbreg || step->number > INT16_MAX || step->number % word ||
	    placing->convention != CONVENTION_C || !has_frame_at_cfa(function))
		return PLACE_UNKNOWN;
	piece->argument = register_count(placing) + (uint32_t)step->number / word;
	return PLACE_PIECES;
}

void place_by_location(const struct placing *placing, Dwarf_Die *function, uint64_t address, Dwarf_Die *parameter,
                       uint32_t size, struct place *place)
{
	Dwarf_Attribute location;
	Dwarf_Op *steps;
	size_t count;
	uint32_t offset = 0;

	place->count = 0;
	place->kind = parameter && dwarf_attr(parameter, DW_AT_location, &location) ? PLACE_UNKNOWN : PLACE_OPTIMISED_OUT;
	if (place->kind != PLACE_UNKNOWN || dwarf_getlocation_addr(&location, address, &steps, &count, 1) != 1)
		return;
	/* Either one step; or pieces, each after one step or none. */
	for (size_t i = 0; i < count; i++) {
		const Dwarf_Op *step = steps[i].atom == DW_OP_piece ? NULL : &steps[i++];
		struct piece piece = {offset, count == 1 && step ? size : 0, 0, false};

		if (i < count && steps[i].atom == DW_OP_piece && steps[i].number <= size - offset)
			piece.size = (uint32_t)steps[i].number;
		if (!piece.size) {
			place->kind = PLACE_UNKNOWN;
			return;
		}

		enum place_kind kind = step ? read_step(placing, function, step, &piece) : PLACE_UNKNOWN;

		if (kind == PLACE_PIECES)
			add_piece(place, piece);
		place->kind = kind > place->kind ? kind : place->kind;
		offset += piece.size;
	}
}

static bool has_c_structs(const struct placing *placing)
{
	return placing->language == LANGUAGE_C && placing->object->machine == EM_X86_64;
}

void places_allow_for_result(struct placing *placing, const struct type *result)
{
	struct place scalars;

	if (!type_is_record(result) || (placing->object->machine == EM_AARCH64 && placing->language != LANGUAGE_RUST))
		return;
	if (type_complete(result)->size > LARGEST_IN_REGISTERS && result->members &&
	    placing->object->machine == EM_X86_64 && placing->language != LANGUAGE_RUST)
		placing->registers++;
	else if (!has_c_structs(placing) || !places_flatten(result, &scalars))
		placing->is_lost = true;
}

static void place_on_stack(struct placing *placing, uint32_t size, uint32_t alignment, struct place *place)
{
	uint32_t word = word_size(placing), start = ROUND_UP(placing->stack_bytes, alignment);

	place->count = 0;
	if (start % word == 0)
		add_piece(place, (struct piece){0, size, register_count(placing) + start / word, false});
	placing->stack_bytes = start + size < INT16_MAX ? start + size : INT16_MAX;
}

/* Gives each part a register, and keeps those that are not floats. Returns false if the registers do not suffice. */
static bool place_in_registers(struct placing *placing, const struct place *parts, uint32_t float_count,
                               struct place *place)
{
	uint32_t registers = placing->registers, floats = placing->floats;

	for (size_t i = 0; i < parts->count; i++) {
		struct piece piece = parts->pieces[i];

		piece.argument = piece.is_float ? floats++ : registers++;
		if (!piece.is_float)
			add_piece(place, piece);
	}
	if (registers > register_count(placing) || floats > (placing->object->machine == EM_386 ? 0 : float_count))
		return false;
	placing->registers = registers;
	placing->floats = floats;
	return true;
}

static bool has_long_array(const struct type *type)
{
	list_each (member, type->members)
		if (has_long_array(member->type))
			return true;
	return type->kind == TYPE_ARRAY && (type->count > 1 || has_long_array(type->target));
}

static bool place_in_go(struct placing *placing, const struct type *type, struct place *place)
{
	struct place scalars;
	uint32_t alignment = 1;

	if (!places_flatten(type, &scalars))
		return false;
	for (size_t i = 0; i < scalars.count; i++)
		if (scalars.pieces[i].size > alignment)
			alignment = scalars.pieces[i].size;
	if (alignment > word_size(placing))
		alignment = word_size(placing);
	if (has_long_array(type) || !place_in_registers(placing, &scalars, GO_FLOAT_REGISTERS, place))
		place_on_stack(placing, type->size, alignment, place);
	else
		placing->spill_bytes = ROUND_UP(placing->spill_bytes, alignment) + type->size;
	return true;
}

/* On x86-64, each half of a small struct takes a floating-point register if it has only floats. */
static bool split_in_words(const struct type *type, struct place *words)
{
	struct place scalars;

	if (!places_flatten(type, &scalars) || !scalars.count)
		return false;
	for (uint32_t offset = 0; offset < type->size; offset += sizeof(uint64_t))
		add_piece(words, (struct piece){offset, sizeof(uint64_t), 0, true});
	for (size_t i = 0; i < scalars.count; i++) {
		if (scalars.pieces[i].offset % scalars.pieces[i].size)
			return false;
		words->pieces[scalars.pieces[i].offset / sizeof(uint64_t)].is_float &= scalars.pieces[i].is_float;
	}
	return true;
}

/* A struct on the stack may be aligned to 16 bytes, which DWARF need not say. */
static bool place_in_c(struct placing *placing, const struct type *type, struct place *place)
{
	bool is_rust_pair =
		placing->language == LANGUAGE_RUST && type->name[0] == '&' && placing->registers + 2 <= register_count(placing);
	struct place words = {0};
	uint32_t word = word_size(placing);

	if (type_is_scalar(type) || type->kind == TYPE_FLOAT)
		add_piece(&words, (struct piece){0, type->size, 0, type->kind == TYPE_FLOAT});
	else if (!type_is_record(type) || !(has_c_structs(placing) || is_rust_pair) ||
	         (type->size <= LARGEST_IN_REGISTERS ? !split_in_words(type, &words) : !type->members))
		return false;
	if (words.count && place_in_registers(placing, &words, C_FLOAT_REGISTERS, place))
		return true;
	if (type->size % 16 == 0 && placing->stack_bytes % 16)
		placing->stack_bytes = INT16_MAX;
	place_on_stack(placing, ROUND_UP(type->size, word), word, place);
	return true;
}

void place_by_convention(struct placing *placing, const struct type *type, struct place *place)
{
	place->count = 0;
	type_complete(type);
	if (!placing->is_lost)
		placing->is_lost = !(placing->convention == CONVENTION_GO ? place_in_go : place_in_c)(placing, type, place);
	place->kind = placing->is_lost ? PLACE_UNKNOWN : PLACE_PIECES;
}
