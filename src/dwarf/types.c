/* Imports everything but structs and unions, which are records.c's. */
#include "dwarf/types.h"

#include <dwarf.h>

#include "dwarf/records.h"
#include "lang/failure.h"

enum {
	MAX_DIMENSIONS = 8,
	MAX_IMPORT_DEPTH = 256,
};

const struct dwarf_index *dwarf_types_index(struct dwarf_types *types, struct object *object)
{
	uintptr_t key = (uintptr_t)object;
	struct table_entry *entry = table_put(&types->indexes, &key, sizeof(key));

	if (!entry->value)
		entry->value = dwarf_index_new(object_debug_info(object));
	return entry->value;
}

static struct type *copy(struct dwarf_types *types, const struct type *type)
{
	return arena_copy(&types->arena, type, sizeof(*type));
}

static const char *name_or(Dwarf_Die *die, const char *fallback)
{
	const char *name = die_string(die, DW_AT_name);

	return name && *name ? name : fallback;
}

static bool is_integer_size(uint64_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static const struct type *import_base(struct dwarf_types *types, Dwarf_Die *die)
{
	uint64_t size = die_number(die, DW_AT_byte_size, 0), encoding = die_number(die, DW_AT_encoding, 0);
	bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	bool is_integer = is_signed || encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char ||
	                  encoding == DW_ATE_boolean || encoding == DW_ATE_UTF || encoding == DW_ATE_address;
	struct type type = {.name = name_or(die, "int"), .size = (uint32_t)size, .alignment = (uint32_t)size};

	if (is_integer && size == 2 * sizeof(uint64_t))
		return type_array_of(&types->arena, &type_uint64, 2);
	if (is_integer ? !is_integer_size(size) : encoding != DW_ATE_float || (size != 4 && size != 8))
		return record_opaque(types, type.name, size);
	type.kind = is_integer ? TYPE_INTEGER : TYPE_FLOAT;
	type.is_signed = is_signed || !is_integer;
	return copy(types, &type);
}

static const struct type *import_enum(struct dwarf_types *types, struct object *object, Dwarf_Die *die)
{
	const struct type *base = dwarf_types_of(types, object, die);
	const char *name = name_or(die, NULL);
	uint64_t size = die_number(die, DW_AT_byte_size, base->size);

	if (!is_integer_size(size))
		return &type_void;

	struct type *type = copy(types, &(struct type){
										.kind = TYPE_INTEGER,
										.name = name ? arena_format(&types->arena, "enum %.200s", name) : "enum",
										.size = (uint32_t)size,
										.alignment = (uint32_t)size,
										.is_signed = base->kind != TYPE_INTEGER || base->is_signed,
									});
	struct enumerator **end = &type->enumerators;

	die_each_child (child, die) {
		if (dwarf_tag(&child) != DW_TAG_enumerator)
			continue;
		*end = arena_new(&types->arena, sizeof(**end));
		(*end)->name = name_or(&child, "?");
		(*end)->value = type_narrow(type, die_value(&child));
		end = &(*end)->next;
	}
	return type;
}

static const struct type *import_pointer(struct dwarf_types *types, struct object *object, Dwarf_Die *die)
{
	struct type *pointer = (struct type *)type_pointer_to(&types->arena, dwarf_types_of(types, object, die));

	pointer->size = pointer->alignment = object->pointer_size;
	pointer->name = name_or(die, pointer->name);
	pointer->is_c_string = type_is_text(pointer) && !strcmp(pointer->target->name, "char");
	return pointer;
}

/* 0 if it is not constant. */
static uint64_t count_of(Dwarf_Die *range)
{
	return die_number(range, DW_AT_count, die_number(range, DW_AT_upper_bound, UINT64_MAX) + 1);
}

static const struct type *import_array(struct dwarf_types *types, struct object *object, Dwarf_Die *die)
{
	const struct type *type = record_sized(dwarf_types_of(types, object, die));
	uint64_t counts[MAX_DIMENSIONS];
	size_t dimensions = 0;

	die_each_child (child, die) {
		if (dwarf_tag(&child) != DW_TAG_subrange_type)
			continue;
		if (dimensions == MAX_DIMENSIONS)
			return &type_void;
		counts[dimensions++] = count_of(&child);
	}
	while (dimensions--) {
		if (!type->alignment || type->depth >= LIMIT_TYPE_DEPTH || counts[dimensions] > LIMIT_TYPE_SIZE ||
		    counts[dimensions] * type->size > LIMIT_TYPE_SIZE)
			return &type_void;
		type = type_array_of(&types->arena, type, type->size ? (uint32_t)counts[dimensions] : 0);
	}
	/* A vector is passed in other registers than an array of its elements. */
	return die_flag(die, DW_AT_GNU_vector) ? record_opaque(types, "vector", type->size) : type;
}

/* A struct keeps its address, and takes the typedef's name only if it has none. */
static const struct type *import_typedef(struct dwarf_types *types, struct object *object, Dwarf_Die *die)
{
	struct type *type = (struct type *)dwarf_types_of(types, object, die);

	if (type->kind == TYPE_VOID)
		return type;
	if (!type_is_record(type))
		type = copy(types, type);
	if (!type_is_record(type) || !strcmp(type->name, "struct") || !strcmp(type->name, "union"))
		type->name = name_or(die, type->name);
	return type;
}

static const struct type *import(struct dwarf_types *types, struct object *object, Dwarf_Die *die)
{
	Dwarf_Die definition;
	Dwarf_Attribute signature;

	if (dwarf_formref_die(dwarf_attr(die, DW_AT_signature, &signature), &definition))
		return dwarf_types_import(types, object, &definition);
	switch (dwarf_tag(die)) {
	case DW_TAG_base_type:
		return import_base(types, die);
	case DW_TAG_enumeration_type:
		return import_enum(types, object, die);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return import_pointer(types, object, die);
	case DW_TAG_array_type:
		return import_array(types, object, die);
	case DW_TAG_typedef:
		return import_typedef(types, object, die);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		return record_import(types, object, die);
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		return dwarf_types_of(types, object, die);
	case DW_TAG_subroutine_type:
		/* Go's is a value: a pointer to a closure. */
		return dwarf_hasattr(die, DW_AT_byte_size)
		           ? type_pointer_to(&types->arena, &type_void)
		           : copy(types, &(struct type){.name = "function", .target = &type_void});
	default:
		return &type_void;
	}
}

const struct type *dwarf_types_import(struct dwarf_types *types, struct object *object, Dwarf_Die *die)
{
	if (types->depth >= MAX_IMPORT_DEPTH)
		return &type_void;

	struct table_entry *entry = table_put(&types->imported, &die->addr, sizeof(die->addr));

	if (!entry->value) {
		entry->value = (void *)&type_void; /* for one that contains itself, as Go's `type T *T` does */
		types->depth++;
		entry->value = (void *)import(types, object, die);
		types->depth--;
	}
	return entry->value;
}

const struct type *dwarf_types_of(struct dwarf_types *types, struct object *object, Dwarf_Die *die)
{
	Dwarf_Die type;

	return die_follow(die, DW_AT_type, &type) ? dwarf_types_import(types, object, &type) : &type_void;
}

static void free_index(void *index)
{
	dwarf_index_free(index);
}

void dwarf_types_free(struct dwarf_types *types)
{
	table_free(&types->indexes, free_index);
	table_free(&types->imported, NULL);
	table_free(&types->records, NULL);
	table_free(&types->named, NULL);
	arena_free(&types->arena);
}
