/* Walks units and namespaces, and steps over functions and the insides of structs. */
#include "dwarf/index.h"

#include <dwarf.h>

enum {
	MAX_NAMESAKES = 64,
	MAX_NAME = 1024, /* no script can spell a longer one */
};

struct scope {
	const char *name;
	unsigned depth;
	bool is_go;
};

enum dwarf_language die_language(Dwarf_Die *die)
{
	Dwarf_Die unit;

	switch (dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case 0x2c: /* C17 */
		return LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case 0x2a: /* C++17 */
	case 0x2b: /* C++20 */
		return LANGUAGE_CXX;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	case DW_LANG_Go:
		return LANGUAGE_GO;
	default:
		return LANGUAGE_OTHER;
	}
}

/* Compilers write a negative value in a form that has a sign, and dwarf_formsdata() would extend the sign of any other.
 */
int64_t die_value(Dwarf_Die *die)
{
	return (int64_t)die_number(die, DW_AT_const_value, 0);
}

/* Go writes "net/http.Request". The package main comes first, as C's own scope does. */
static const char *split_package(struct dwarf_index *index, const char *name, struct dwarf_name *found)
{
	const char *dot = strrchr(name, '.'), *slash = strrchr(name, '/'), *start = slash ? slash + 1 : name;

	if (!dot || dot < start)
		return name;
	found->scope = arena_copy(&index->arena, start, (size_t)(dot - start));
	found->depth = strncmp(name, "main.", 5) != 0;
	return dot + 1;
}

/* Returns false if it is known already. */
static bool add_name(struct dwarf_index *index, struct scope scope, const char *name, struct dwarf_name found)
{
	size_t count = 0;

	if (strnlen(name, MAX_NAME) == MAX_NAME || strpbrk(name, "<[ *&("))
		return true;
	found.scope = scope.name;
	found.depth = scope.depth;
	if (scope.is_go)
		name = split_package(index, name, &found);

	struct table_entry *entry = table_put(&index->names, name, strlen(name));

	list_each (known, (struct dwarf_name *)entry->value)
		if (++count == MAX_NAMESAKES || (known->tag == found.tag && known->size == found.size &&
		                                 known->line == found.line && !strcmp(known->scope, found.scope)))
			return false;
	found.next = entry->value;
	entry->value = arena_copy(&index->arena, &found, sizeof(found));
	return true;
}

static void add_constant(struct dwarf_index *index, struct scope scope, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);

	if (name)
		add_name(index, scope, name,
		         (struct dwarf_name){.die = *die, .tag = DW_TAG_enumerator, .size = (uint64_t)die_value(die)});
}

/* An attribute of the entry itself, which is quicker to miss than die_number()'s. */
static uint64_t own_number(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? 0 : number;
}

static void add_type(struct dwarf_index *index, struct scope scope, Dwarf_Die *die, int tag)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(dwarf_attr(die, DW_AT_name, &attribute));

	if (dwarf_hasattr(die, DW_AT_declaration) || (!name && tag != DW_TAG_enumeration_type))
		return;

	struct dwarf_name found = {.die = *die,
	                           .tag = tag == DW_TAG_class_type ? DW_TAG_structure_type : tag,
	                           .size = own_number(die, DW_AT_byte_size),
	                           .line = own_number(die, DW_AT_decl_line)};

	if ((name && !add_name(index, scope, name, found)) || tag != DW_TAG_enumeration_type)
		return;
	if (name && dwarf_hasattr(die, DW_AT_enum_class))
		scope = (struct scope){name, scope.depth + 1, false};
	die_each_child (child, die)
		if (dwarf_tag(&child) == DW_TAG_enumerator)
			add_constant(index, scope, &child);
}

/* Go writes the expression as a plain block, which dwarf_getlocation() refuses. */
static bool find_address(Dwarf_Attribute *location, Dwarf_Addr *address)
{
	Dwarf_Attribute indexed;
	Dwarf_Block block;
	Dwarf_Op *steps;
	size_t count;

	*address = 0;
	if (dwarf_formblock(location, &block) || !block.length)
		return false;
	if (block.data[0] == DW_OP_addr && (block.length == 1 + sizeof(uint32_t) || block.length == 1 + sizeof(uint64_t)))
		return memcpy(address, block.data + 1, block.length - 1);
	return block.data[0] == DW_OP_addrx && !dwarf_getlocation(location, &steps, &count) && count == 1 &&
	       !dwarf_getlocation_attr(location, steps, &indexed) && !dwarf_formaddr(&indexed, address);
}

static void add_variable(struct dwarf_index *index, Dwarf_Die *die)
{
	Dwarf_Attribute location;
	Dwarf_Addr address;

	if (dwarf_attr(die, DW_AT_location, &location) && find_address(&location, &address))
		table_put(&index->variables, &address, sizeof(address))->value = arena_copy(&index->arena, die, sizeof(*die));
}

static void add_scope(struct dwarf_index *index, struct scope scope, Dwarf_Die *parent)
{
	die_each_child (child, parent) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_namespace && scope.depth < DEBUG_INFO_MAX_DEPTH)
			add_scope(index, (struct scope){dwarf_diename(&child) ?: scope.name, scope.depth + 1, false}, &child);
		else if (tag == DW_TAG_variable)
			add_variable(index, &child);
		else if (tag == DW_TAG_constant)
			add_constant(index, scope, &child);
		else if (tag == DW_TAG_typedef || tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
		         tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type)
			add_type(index, scope, &child, tag);
	}
}

struct dwarf_index *dwarf_index_new(const struct debug_info *info)
{
	struct dwarf_index *index = memory_new(1, sizeof(*index));
	Dwarf *files[] = {info->dwarf, info->shared};
	Dwarf_Die unit;

	for (size_t i = 0; i < ARRAY_SIZE(files) && files[i]; i++)
		for (Dwarf_CU *each = NULL; !dwarf_get_units(files[i], each, &each, NULL, NULL, &unit, NULL);)
			if (unit.addr)
				add_scope(index, (struct scope){"", 0, die_language(&unit) == LANGUAGE_GO}, &unit);
	return index;
}

void dwarf_index_free(struct dwarf_index *index)
{
	table_free(&index->names, NULL);
	table_free(&index->variables, NULL);
	arena_free(&index->arena);
	free(index);
}
