/* The symbol tables. Predefined names enter them when they are first looked up. */
#include "lang/symbols.h"

#include <string.h>

static struct symbol *add(struct symbols *symbols, enum name_space space, const char *name, struct symbol symbol)
{
	struct symbol *copy = arena_copy(symbols->arena, &symbol, sizeof(symbol));

	table_put(&symbols->tables[symbol.scope][space], name, strlen(name))->value = copy;
	return copy;
}

static struct symbol *find_predefined(struct symbols *symbols, enum name_space space, const char *name)
{
	struct symbol symbol = {.scope = SCOPE_PREDEFINED};

	if (space == NAMES_TYPEDEF)
		symbol.type = type_find_predefined(name);
	else if (space == NAMES_GLOBAL && constant_find(name, &symbol.value))
		symbol.type = symbol.value == (int32_t)symbol.value ? &type_int : &type_int64;
	return symbol.type ? add(symbols, space, name, symbol) : NULL;
}

struct symbol *symbols_look_up(struct symbols *symbols, enum name_space space, const char *name)
{
	struct symbol *symbol = NULL;

	if (symbols->scope == SCOPE_NOTE)
		symbol = table_get(&symbols->tables[SCOPE_NOTE][space], name, strlen(name));
	for (size_t scope = symbols->scope == SCOPE_NOTE ? SCOPE_PREDEFINED : symbols->scope;
	     !symbol && scope < SCOPE_COUNT; scope++) {
		symbol = table_get(&symbols->tables[scope][space], name, strlen(name));
		if (!symbol && scope == SCOPE_PREDEFINED)
			symbol = find_predefined(symbols, space, name);
	}
	return symbol;
}

struct symbol *symbols_find_rival(struct symbols *symbols, enum name_space space, const char *name)
{
	/* A note may repeat a definition: two binaries can carry the same declarations. */
	if (symbols->scope == SCOPE_NOTE)
		return NULL;
	return table_get(&symbols->tables[symbols->scope][space], name, strlen(name));
}

struct symbol *symbols_add(struct symbols *symbols, enum name_space space, const char *name, struct symbol symbol)
{
	symbol.scope = symbols->scope;
	return add(symbols, space, name, symbol);
}

void symbols_clear(struct symbols *symbols)
{
	for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
		for (size_t space = 0; space < NAMES_COUNT; space++)
			table_free(&symbols->tables[scope][space], NULL);
}
