/* How the formats learn what a probe id or an address stands for. The answers are the caller's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lang/provider.h"

struct probe_names {
	const char *provider, *module, *function, *name; /* as -l lists them; never NULL */
	const struct probe_declaration *declaration;     /* or NULL */
};

struct symbol_names {
	const char *module;   /* the object's file name, without its folder; NULL if unknown */
	const char *function; /* NULL if unknown */
	const char *file;     /* of the source, when lines are wanted and known; else NULL */
	uint32_t line;
	bool is_inlined; /* it has no frame of its own, and so no offset */
	/* The calls that were inlined into the function at this address, innermost first. */
	const struct symbol_names *inlined;
	size_t inlined_count;
	uint64_t offset;  /* from the start of the function */
	uint64_t address; /* if not 0, it is shown in place of the one that was asked for */
};

/* Each call gets a zeroed answer to fill, and leaves it so if it knows nothing. The strings need only last until the
 * next call; a declaration lasts as long as the program. A probe is asked for once. `symbol` may be NULL. */
struct name_source {
	void *context;
	void (*probe)(void *context, uint32_t id, struct probe_names *names);
	void (*symbol)(void *context, uint32_t pid, uint64_t address, struct symbol_names *names);
};
