/* Weighs DWARF's locations against the calling convention.
 *
 * The convention is certain for an exported C or C++ function, and for Go if DWARF has all parameters. A compiler may
 * pass the parameters of any other as it likes, so there DWARF decides. But unoptimised code has locations only from
 * the end of its prologue, and then the convention serves if nothing speaks against it. */
#include "dwarf/prototype.h"

#include <dwarf.h>

#include "dwarf/places.h"
#include "elf/go_table.h"

enum {
	MAX_PARAMETERS = 32
};

struct formal {
	const char *name;
	const struct type *type;
	struct place located, conventional;
};

struct reader {
	struct dwarf_types *types;
	struct object *object;
	const struct symbol *symbol;
	Dwarf_Die function;
	struct placing placing, result_placing;
	struct formal parameters[MAX_PARAMETERS], results[MAX_PARAMETERS];
	size_t parameter_count, result_count;
	bool has_more;
};

/* Which argument has these bytes, and how many bits up. */
static bool find_bytes(const struct reader *reader, const struct place *place, uint32_t offset, uint32_t size,
                       struct parameter_part *part)
{
	uint32_t word = reader->object->pointer_size;

	for (size_t i = 0; place->kind == PLACE_PIECES && i < place->count; i++) {
		const struct piece *piece = &place->pieces[i];
		uint32_t skipped = offset - piece->offset;

		if (offset < piece->offset || skipped + size > piece->size || skipped % word + size > word)
			continue;
		*part = (struct parameter_part){
			.offset = offset, .size = size, .argument = piece->argument + skipped / word, .shift = skipped % word * 8};
		return true;
	}
	return false;
}

static bool is_contradicted(const struct reader *reader, const struct formal *formal)
{
	struct parameter_part part;

	if (formal->conventional.kind != PLACE_PIECES)
		return false;
	if (formal->located.kind == PLACE_ELSEWHERE)
		return type_is_scalar(formal->type) && find_bytes(reader, &formal->conventional, 0, 1, &part) &&
		       part.argument < ABI_MAX_ARGUMENTS;
	for (size_t i = 0; formal->located.kind == PLACE_PIECES && i < formal->located.count; i++)
		if (find_bytes(reader, &formal->conventional, formal->located.pieces[i].offset, 1, &part) &&
		    part.argument != formal->located.pieces[i].argument)
			return true;
	return false;
}

/* The compiler has made this copy for some of the calls, or says that it has changed the convention. */
static bool is_changed(struct reader *reader)
{
	if (reader->placing.convention == CONVENTION_C && symbol_is_compiler_copy(reader->symbol->name))
		return true;
	return die_number(&reader->function, DW_AT_calling_convention, DW_CC_normal) != DW_CC_normal;
}

/* Go's DWARF can leave out a parameter named _, and the dictionary of a generic function. Its own table counts them. */
static bool lacks_go_parameters(const struct reader *reader)
{
	const struct go_function *function = go_table_find(object_symbols(reader->object)->go, reader->symbol->address);
	uint32_t word = reader->object->pointer_size;

	return function &&
	       ROUND_UP(function->argument_bytes, word) != ROUND_UP(reader->placing.stack_bytes, word) +
	                                                       ROUND_UP(reader->result_placing.stack_bytes, word) +
	                                                       ROUND_UP(reader->placing.spill_bytes, word);
}

static bool is_in_doubt(struct reader *reader)
{
	for (size_t i = 0; i < reader->parameter_count; i++) {
		const struct formal *formal = &reader->parameters[i];

		if (is_contradicted(reader, formal) || (formal->located.kind == PLACE_OPTIMISED_OUT && formal->type->size &&
		                                        reader->placing.convention == CONVENTION_C))
			return true;
	}
	return is_changed(reader) || lacks_go_parameters(reader);
}

/* An unused parameter may be passed as anything, though it keeps its place. An attribute such as ms_abi or regparm
 * changes even an exported function, so one that DWARF contradicts has no certain places. */
static const struct place *choose_place(struct reader *reader, const struct formal *formal)
{
	static const struct place unknown = {.kind = PLACE_UNKNOWN};
	bool is_fixed = !reader->symbol->is_local && reader->placing.language <= LANGUAGE_CXX && !is_changed(reader);

	if (reader->placing.convention == CONVENTION_GO)
		return is_in_doubt(reader) ? &formal->located : &formal->conventional;
	if (formal->located.kind == PLACE_OPTIMISED_OUT || (formal->located.kind == PLACE_PIECES && !is_fixed))
		return &formal->located;
	if (is_contradicted(reader, formal))
		return &unknown;
	if (formal->located.kind == PLACE_PIECES && formal->conventional.kind != PLACE_PIECES)
		return &formal->located;
	return formal->located.kind == PLACE_PIECES || !is_in_doubt(reader) ? &formal->conventional : &unknown;
}

/* `first` is the argument that the place's first register is, and `end` is the first that the site does not have. */
static bool take_parts(struct reader *reader, const struct place *place, uint32_t first, uint32_t end,
                       struct probe_parameter *parameter)
{
	const struct type *type = parameter->type;
	struct place scalars = {0};
	struct parameter_part part, *parts = NULL;

	if (type->text_start) {
		scalars.pieces[scalars.count++] =
			(struct piece){.offset = type->text_start->offset, .size = type->text_start->size};
		scalars.pieces[scalars.count++] =
			(struct piece){.offset = type->text_length->offset, .size = type->text_length->size};
	} else if (type->kind == TYPE_ARRAY || !places_flatten(type, &scalars)) {
		return false;
	}
	for (size_t i = scalars.count; i-- > 0;) {
		if (!find_bytes(reader, place, scalars.pieces[i].offset, scalars.pieces[i].size, &part) ||
		    first + part.argument >= end)
			return false;
		part.argument += first;
		part.next = parts;
		parts = arena_copy(&reader->types->arena, &part, sizeof(part));
	}
	if (!parts || (type->kind == TYPE_FLOAT && type->size != sizeof(double)))
		return false;
	parameter->argument = parts->argument;
	if (type->text_start && parts->next)
		parameter->length_index = (int)parts->next->argument;
	else if (type_is_record(type))
		parameter->parts = parts;
	return true;
}

static bool has_float(const struct type *type)
{
	struct place scalars;
	bool is_flat = places_flatten(type, &scalars);

	for (size_t i = 0; is_flat && i < scalars.count; i++)
		if (scalars.pieces[i].is_float)
			return true;
	return false;
}

static struct probe_parameter describe(struct reader *reader, const struct formal *formal, const struct place *place,
                                       uint32_t first, uint32_t end)
{
	struct probe_parameter parameter = {.name = formal->name, .type = formal->type, .length_index = -1};

	if (take_parts(reader, place, first, end, &parameter))
		return parameter;
	if (has_float(formal->type))
		parameter.problem = "the kernel does not show floating-point registers";
	else if (place->kind == PLACE_OPTIMISED_OUT)
		parameter.problem = "the compiler has optimised it out";
	else if (place->kind == PLACE_PIECES)
		parameter.problem = "not all of it is in the registers and stack words that a probe has";
	else
		parameter.problem = "neither DWARF nor the calling convention tells for certain where it is";
	return parameter;
}

static bool is_instance_of(Dwarf_Die *die, const Dwarf_Die *origin)
{
	Dwarf_Attribute attribute;
	Dwarf_Die next = *die;

	for (int depth = 0; depth < 4 && dwarf_formref_die(dwarf_attr(&next, DW_AT_abstract_origin, &attribute), &next);
	     depth++)
		if (next.addr == origin->addr)
			return true;
	return die->addr == origin->addr;
}

static bool find_instance(Dwarf_Die *parent, const Dwarf_Die *origin, bool may_nest, Dwarf_Die *instance)
{
	die_each_child (child, parent) {
		*instance = child;
		if (is_instance_of(&child, origin) || (may_nest && dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack &&
		                                       find_instance(&child, origin, false, instance)))
			return true;
	}
	return false;
}

static void add_parameter(struct reader *reader, Dwarf_Die *die)
{
	bool is_result = die_flag(die, DW_AT_variable_parameter) && reader->placing.convention == CONVENTION_GO;
	size_t *count = is_result ? &reader->result_count : &reader->parameter_count;
	Dwarf_Die instance;

	if (*count == MAX_PARAMETERS) {
		reader->has_more = true;
		return;
	}

	bool has_instance = find_instance(&reader->function, die, true, &instance);

	/* Each variant of a C++ constructor has only some of the hidden parameters. */
	if (!has_instance && *count && die_flag(die, DW_AT_artificial))
		return;

	struct formal *formal = &(is_result ? reader->results : reader->parameters)[(*count)++];

	formal->name = die_string(die, DW_AT_name);
	formal->type = type_complete(dwarf_types_of(reader->types, reader->object, die));
	if (is_result)
		return;
	place_by_location(&reader->placing, &reader->function, reader->symbol->address, has_instance ? &instance : NULL,
	                  formal->type->size, &formal->located);
	place_by_convention(&reader->placing, formal->type, &formal->conventional);
}

static void add_parameters(struct reader *reader, Dwarf_Die *parent, bool may_nest)
{
	die_each_child (child, parent) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_formal_parameter)
			add_parameter(reader, &child);
		else if (tag == DW_TAG_GNU_formal_parameter_pack && may_nest)
			add_parameters(reader, &child, false);
		reader->has_more |= tag == DW_TAG_unspecified_parameters;
	}
}

/* Of a function that is also inlined, only the abstract entry has all parameters, in order. In Go it is the reverse. */
static void read_function(struct reader *reader)
{
	const struct type *result = dwarf_types_of(reader->types, reader->object, &reader->function);
	Dwarf_Die origin = reader->function, next;
	Dwarf_Attribute attribute;
	bool is_go = reader->placing.convention == CONVENTION_GO;

	for (int depth = 0;
	     depth < 4 && !is_go && dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &attribute), &next);
	     depth++)
		origin = next;
	/* With link-time optimisation, only the origin's unit has the language. After dwz, it may have none. */
	reader->placing.language = die_language(die_language(&origin) == LANGUAGE_OTHER ? &reader->function : &origin);
	reader->placing.is_lost =
		reader->placing.language == LANGUAGE_OTHER || is_go != (reader->placing.language == LANGUAGE_GO);
	if (type_complete(result)->kind != TYPE_VOID)
		reader->results[reader->result_count++].type = result;
	else if (!is_go && dwarf_hasattr_integrate(&reader->function, DW_AT_type))
		reader->placing.is_lost |= reader->placing.language == LANGUAGE_RUST;
	places_allow_for_result(&reader->placing, result);
	add_parameters(reader, &origin, true);
}

/* Results take registers as parameters do. In C only the first is among a site's arguments. */
static void describe_results(struct reader *reader, struct prototype *prototype)
{
	struct placing *placing = &reader->result_placing;
	struct site_argument registers[ABI_MAX_ARGUMENTS];
	size_t end = 1 + convention_results(reader->object->machine, reader->placing.convention, &reader->types->arena,
	                                    registers, ABI_MAX_ARGUMENTS - 1);

	*placing = (struct placing){reader->object, reader->placing.language, reader->placing.convention,
	                            .is_lost = is_changed(reader)};
	for (size_t i = 0; i < reader->result_count && i + 1 < ABI_MAX_ARGUMENTS; i++) {
		struct formal *result = &reader->results[i];

		place_by_convention(placing, result->type, &result->conventional);
		prototype->leaving.parameters[prototype->leaving_count++] =
			describe(reader, result, &result->conventional, 1, (uint32_t)end);
	}
}

static struct probe_declaration declare(struct arena *arena, const char *probe, const char *function,
                                        const char *problem)
{
	struct probe_parameter *parameters = arena_new(arena, ABI_MAX_ARGUMENTS * sizeof(*parameters));

	for (size_t i = 0; i < ABI_MAX_ARGUMENTS; i++)
		parameters[i] = (struct probe_parameter){.type = &type_int64, .length_index = -1, .problem = problem};
	return (struct probe_declaration){.name = arena_format(arena, "%s of %.200s", probe, function),
	                                  .parameters = parameters,
	                                  .parameter_count = ABI_MAX_ARGUMENTS};
}

static struct prototype *prototype_new(struct dwarf_types *types, const char *function, const char *no_parameter,
                                       const char *no_result)
{
	struct prototype *prototype = arena_new(&types->arena, sizeof(*prototype));

	prototype->entry = declare(&types->arena, "entry", function, no_parameter);
	prototype->leaving = declare(&types->arena, "return", function, no_result);
	prototype->leaving.parameters[prototype->leaving_count++].problem = NULL;
	return prototype;
}

const struct prototype *prototype_unknown(struct dwarf_types *types, const char *function)
{
	static const char problem[] = "DWARF does not describe the function";

	return prototype_new(types, function, problem, problem);
}

static bool is_described(struct reader *reader, uint64_t address)
{
	Dwarf_Die unit;

	return reader->symbol && reader->symbol->address == address &&
	       convention_of(reader->object, reader->symbol) != CONVENTION_UNKNOWN &&
	       debug_info_function_at(object_debug_info(reader->object), address, &reader->function) &&
	       dwarf_diecu(&reader->function, &unit, NULL, NULL) && dwarf_srclang(&unit) != DW_LANG_Mips_Assembler;
}

const struct prototype *prototype_find(struct dwarf_types *types, struct object *object, uint64_t address)
{
	struct reader *reader = memory_new(1, sizeof(*reader));
	struct prototype *prototype = NULL;

	reader->types = types;
	reader->object = object;
	reader->symbol = symbols_function_at(object_all_symbols(object), address);
	if (is_described(reader, address)) {
		reader->placing = (struct placing){.object = object, .convention = convention_of(object, reader->symbol)};
		read_function(reader);
		prototype = prototype_new(types, reader->symbol->name, "the function declares no such parameter",
		                          "the function has no such result");
		describe_results(reader, prototype);
		for (size_t i = 0; i < reader->parameter_count && i < ABI_MAX_ARGUMENTS; i++)
			prototype->entry.parameters[prototype->entry_count++] = describe(
				reader, &reader->parameters[i], choose_place(reader, &reader->parameters[i]), 0, ABI_MAX_ARGUMENTS);
		prototype->has_more = reader->has_more || reader->parameter_count > ABI_MAX_ARGUMENTS;
	}
	free(reader);
	return prototype;
}
