/* What a script may name without declaring it: the types, constants, symbols and probe arguments of the traced
 * programs and of the kernel. The checker asks each source in turn, and only for a name that it has met and does not
 * know, so a script that uses none costs nothing.
 *
 * A source owns what it returns, which must outlast the program. It returns one address for one struct or union, since
 * those are compared by address. See `space` and `pending` in type.h. Each of its functions may be NULL. */
#pragma once

#include "lang/tree.h"

enum outside_name {
	OUTSIDE_TYPEDEF,
	OUTSIDE_STRUCT,
	OUTSIDE_UNION,
	OUTSIDE_ENUM,
};

/* Where a variable lies in the processes that have this abi_layout(). */
struct outside_place {
	struct outside_place *next;
	uint32_t layout;
	uint64_t address;
};

struct outside_symbol {
	const struct type *type; /* NULL if it is not known: an `extern` declaration can then give it */
	uint64_t address;
	const struct outside_place *places; /* in place of the address, if that depends on the process */
};

typedef void outside_probe_callback(void *context, const char *provider, const struct probe_declaration *probe);

/* `module` is what stands before the backquote, so "" in `name; or NULL for a name with no backquote. */
struct outside_source {
	void *context;
	enum pointer_space space;
	const struct type *(*find_type)(void *context, const char *module, enum outside_name kind, const char *name);
	/* An enumerator. Returns its type. */
	const struct type *(*find_constant)(void *context, const char *module, const char *name, int64_t *value);
	bool (*find_symbol)(void *context, const char *module, const char *name, struct outside_symbol *symbol);
	/* Calls back with the parameters of each probe that the description matches. It is asked for the types of args[]
	 * where no provider declaration applies. */
	void (*find_probes)(void *context, const struct description *description, outside_probe_callback *callback,
	                    void *callback_context);
	/* Why its last lookup may have failed for a name that exists, and the remedy; or NULL. */
	const char *(*problem)(void *context);
};

enum {
	OUTSIDE_MAX_SOURCES = 2
};

/* In the order in which they are asked: the kernel is last. Unused ones are zeroed. */
struct outside_sources {
	struct outside_source items[OUTSIDE_MAX_SOURCES];
};
