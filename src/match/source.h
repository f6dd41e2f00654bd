/* The half of a provider that matching sees: which probes it has. provider/provider.h has the other half. */
#pragma once

#include "disasm/code.h"
#include "kernel/kernel.h"
#include "load/program_kind.h"
#include "match/pattern.h"

enum {
	BUILTIN_MAX_ARGUMENTS = ABI_MAX_ARGUMENTS
};

/* A probe that lies in no file, such as BEGIN or a system call's. Its strings are constants, or the query's. */
struct builtin_probe {
	const char *function, *name;
	const struct program_kind *program;
	uint8_t argument_count;
	uint8_t arguments[BUILTIN_MAX_ARGUMENTS];        /* which of the program's extra registers each one is */
	bool refuses_args;                               /* args[] is an error in its clauses */
	const char *silence;                             /* why it may never fire; or NULL */
	uint64_t detail;                                 /* the provider's own, such as a timer's period */
	const char *provider, *module;                   /* NULL for the source's name, and for no module */
	const struct probe_declaration *declaration;     /* or NULL */
	const struct program_kind *const *more_programs; /* those that it needs besides, up to a NULL; or NULL */
};

/* A search among the kernel's probes. They are many, and cost time to find, so a query must spell out their provider.
 */
struct probe_search {
	struct kernel *kernel;
	const struct program *program; /* NULL while it is compiled */
	const struct probe_query *queries;
	size_t query_count;
	struct arena *arena; /* for what the probes point to */
};

bool probe_search_names(const struct probe_search *search, const char *provider);
bool probe_search_wants(const struct probe_search *search, const struct builtin_probe *probe);

typedef void builtin_probe_callback(void *context, const struct builtin_probe *probe);

/* Sites, and what they point to that is not their object's. A zeroed list is empty. */
struct site_list {
	VECTOR(struct site) sites;
	struct arena arena;
};

static inline void site_list_free(struct site_list *list)
{
	vector_free(&list->sites);
	arena_free(&list->arena);
}

/* It has one of `list_probes`, `search_probes` and `list_sites`. None of its functions may print, or change anything
 * but its result. */
struct probe_source {
	const char *name; /* NULL for static probes, whose notes name their own providers */

	void (*list_probes)(builtin_probe_callback *callback, void *context);
	/* For names that carry a value, as a timer's does: calls back if the query spells one out. May be NULL. */
	void (*make_up_probe)(const struct probe_query *query, builtin_probe_callback *callback, void *context);
	/* Calls back for the probes that the search wants. They have their `provider`. */
	void (*search_probes)(const struct probe_search *search, builtin_probe_callback *callback, void *context);
	/* The declaration of a listed probe, which is wanted only for showing its arguments; or NULL. May be NULL. */
	const struct probe_declaration *(*declare)(const struct probe_search *search, const struct builtin_probe *probe);
	const char *other_module; /* its probes have no module, but also match under this one; or NULL */
	bool owns_names;          /* one of its names, written alone, never means a static probe */
	/* What to say of a query that matched nothing and seems meant for it; or NULL. The member may be NULL too. */
	const char *(*hint)(const struct probe_query *query);

	/* Appends its sites in the file; also those that must not be attached to, with their `problem`. A source that
	 * has a name is asked only by a description that spells the name out. */
	void (*list_sites)(struct object *object, struct site_list *list);
	/* For a source that has a name: appends the sites that make a listed one fire, none of them a SITE_URETPROBE unless
	 * that is allowed. Returns NULL, or why that cannot be done, as a phrase about the function. */
	const char *(*place_site)(struct code_reader *reader, const struct site *site, bool allows_uretprobe,
	                          struct site_list *list);
	const struct program_kind *program; /* that those run */
	bool has_prototypes;                /* its sites are functions, whose args[] DWARF describes */
};

struct probe_sources {
	const struct probe_source *const *items; /* those with `list_probes` in the order of their probes' ids */
	size_t count;
	struct kernel *kernel; /* NULL if it is not to be searched */
};

/* The one of that name, or NULL. */
static inline const struct probe_source *probe_sources_find(const struct probe_sources *sources, const char *name)
{
	for (size_t i = 0; i < sources->count; i++)
		if (sources->items[i]->name && strcmp(sources->items[i]->name, name) == 0)
			return sources->items[i];
	return NULL;
}
