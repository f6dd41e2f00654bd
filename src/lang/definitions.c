/* The symbol tables. Predefined names enter them when they are first looked up. */
#include "lang/definitions.h"

#include <string.h>

const char *definitions_full_name(struct definitions *definitions, const char *name)
{
	return definitions->prefix ? arena_format(definitions->arena, "%s%s", definitions->prefix, name) : name;
}

static struct definition *find(struct definitions *definitions, enum scope scope, enum name_space space,
                               const char *name)
{
	const char *key = scope == SCOPE_SCRIPT ? definitions_full_name(definitions, name) : name;

	return table_get(&definitions->tables[scope][space], key, strlen(key));
}

static struct definition *add(struct definitions *definitions, enum name_space space, const char *name,
                              struct definition definition)
{
	struct definition *copy = arena_copy(definitions->arena, &definition, sizeof(definition));
	const char *key = definition.scope == SCOPE_SCRIPT ? definitions_full_name(definitions, name) : name;

	table_put(&definitions->tables[definition.scope][space], key, strlen(key))->value = copy;
	return copy;
}

static struct definition *find_predefined(struct definitions *definitions, enum name_space space, const char *name)
{
	struct definition definition = {.scope = SCOPE_PREDEFINED};

	if (space == NAMES_TYPEDEF)
		definition.type = type_find_predefined(name);
	else if (space == NAMES_GLOBAL && constant_find(name, &definition.value))
		definition.type = definition.value == (int32_t)definition.value ? &type_int : &type_int64;
	return definition.type ? add(definitions, space, name, definition) : NULL;
}

struct definition *definitions_look_up(struct definitions *definitions, enum name_space space, const char *name)
{
	struct definition *definition = NULL;

	if (definitions->scope == SCOPE_NOTE)
		definition = find(definitions, SCOPE_NOTE, space, name);
	for (size_t scope = definitions->scope == SCOPE_NOTE ? SCOPE_PREDEFINED : definitions->scope;
	     !definition && scope < SCOPE_COUNT; scope++) {
		definition = find(definitions, (enum scope)scope, space, name);
		if (!definition && scope == SCOPE_PREDEFINED)
			definition = find_predefined(definitions, space, name);
	}
	return definition;
}

struct definition *definitions_find_rival(struct definitions *definitions, enum name_space space, const char *name)
{
	/* A note may repeat a definition: two binaries can carry the same declarations. */
	if (definitions->scope == SCOPE_NOTE)
		return NULL;
	return find(definitions, definitions->scope, space, name);
}

struct definition *definitions_add(struct definitions *definitions, enum name_space space, const char *name,
                                   struct definition definition)
{
	definition.scope = definitions->scope;
	return add(definitions, space, name, definition);
}

void definitions_add_outside(struct definitions *definitions, enum name_space space, const char *name,
                             const struct type *type)
{
	add(definitions, space, name,
	    (struct definition){.scope = SCOPE_OUTSIDE, .type = type, .tagged = (struct type *)type});
}

void definitions_clear(struct definitions *definitions)
{
	for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
		for (size_t space = 0; space < NAMES_COUNT; space++)
			table_free(&definitions->tables[scope][space], NULL);
}
