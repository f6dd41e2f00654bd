/* The symbol tables of D: what each name stands for. */
#pragma once

#include "lang/syntax.h"
#include "util/table.h"

/* Scopes, in the order in which they are searched. So a script's definitions hide all others, and those of a binary's
 * note hide none. */
enum scope {
	SCOPE_SCRIPT,
	SCOPE_PROFILE,
	SCOPE_PREDEFINED,
	SCOPE_OUTSIDE, /* the types of lang/outside.h that have been named */
	SCOPE_NOTE,
	SCOPE_COUNT,
};

enum name_space {
	NAMES_GLOBAL = STORAGE_GLOBAL, /* inlines and enumerators too */
	NAMES_SELF = STORAGE_SELF,
	NAMES_THIS = STORAGE_THIS,
	NAMES_TYPEDEF,
	NAMES_TAG,
	NAMES_AGGREGATION,
	NAMES_EXTERN, /* `extern` declarations: they give types to backquoted symbols */
	NAMES_COUNT,
};

/* With none of `variable`, `body` and `aggregation`, it is a type or a constant. */
struct definition {
	enum scope scope;
	struct position position;
	const struct type *type;
	int64_t value;
	struct type *tagged; /* a struct, union or enum, which its definition completes */
	struct variable *variable;
	struct aggregation *aggregation;
	const struct syntax *body;          /* of an inline */
	const struct parameter *parameters; /* of an inline array */
};

struct definitions {
	struct arena *arena;
	enum scope scope;   /* where definitions go */
	const char *prefix; /* that of the source in hand, or NULL */
	struct table tables[SCOPE_COUNT][NAMES_COUNT];
};

/* The name under which the source in hand keeps a definition of its own. */
const char *definitions_full_name(struct definitions *definitions, const char *name);
/* Returns NULL for an unknown name. */
struct definition *definitions_look_up(struct definitions *definitions, enum name_space space, const char *name);
/* Looks only in the current scope: finds what a new definition of the name would redeclare. */
struct definition *definitions_find_rival(struct definitions *definitions, enum name_space space, const char *name);
struct definition *definitions_add(struct definitions *definitions, enum name_space space, const char *name,
                                   struct definition definition);
void definitions_add_outside(struct definitions *definitions, enum name_space space, const char *name,
                             const struct type *type);
void definitions_clear(struct definitions *definitions);

/* constants.c: NULL, errno values, signals, registers and the like. */
bool constant_find(const char *name, int64_t *value);
