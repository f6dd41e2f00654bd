/* The front end's entry: D text in, a checked tree out. */
#pragma once

#include <sys/types.h>

#include "lang/builtin.h"
#include "lang/outside.h"
#include "lang/tree.h"
#include "util/buffer.h"
#include "util/diagnostics.h"
#include "util/settings.h"
#include "util/vector.h"

enum source_kind {
	SOURCE_SCRIPT,  /* -s, a -L library, or a built-in script */
	SOURCE_OPERAND, /* -n and its kin, where a description may stand without a body */
	SOURCE_PROFILE, /* a built-in runtime profile */
	/* A binary's note, as the note finder gives it: types, probes and entity rules only. */
	SOURCE_UNTRUSTED,
	SOURCE_DECLARATIONS, /* what is to become such a note, by -h: the same rules, but a mistake is an error */
};

struct source {
	struct source_file file; /* copied; clause positions point to the copy, in the same order */
	enum source_kind kind;
	enum description_field field;
	const char *prefix; /* or NULL. It keeps the source's names apart from all others, and starts its aggregations'. */
};

enum provider_overlap {
	OVERLAP_NONE,
	OVERLAP_BY_FUNCTION, /* only if the first of the description's two fields is a function */
	OVERLAP_BY_NAME,
};

/* The front end has no matcher of its own. It asks this one what a description could match, before any file is. */
struct matcher {
	const void *context;
	enum description_kind (*classify)(const void *context, const struct description *description);
	/* Whether sdttrace itself has a provider of that name. */
	bool (*supplies)(const void *context, const char *provider);
	enum provider_overlap (*provider)(const struct description *description, const char *provider);
	/* Whether it could match a probe of that provider whose name matches the glob. */
	bool (*probe)(const struct description *description, const struct provider *provider, const char *glob);
	/* Whether it matches that probe with an origin in the kernel. It has to spell the provider out. */
	bool (*derived)(const struct description *description, const char *provider, const char *name);
	/* If it is about probes of DTrace's that sdttrace lacks, says so in the error and returns true. May be NULL. */
	bool (*refuses)(const struct description *description, struct error *error);
};

struct source_list {
	VECTOR(struct source) items;
};

/* Finds the declarations that binaries carry, as the compiler comes to need them. `find` looks in the files that the
 * description could match in, and with `needs_types` in any that might be run later; with no description, in the
 * targets' own. It returns all that it has found so far, each as a SOURCE_UNTRUSTED, and the newest last. */
struct note_finder {
	void *context;
	const struct source_list *(*find)(void *context, const struct description *description, bool needs_types);
};

struct compile_request {
	const struct source *sources; /* compiled in this order, as one program */
	size_t source_count;
	const char *const *macro_arguments; /* $0, $1, ... */
	size_t macro_argument_count;
	pid_t target;
	builtin_lookup *find_builtin;
	struct matcher matcher;
	struct note_finder notes; /* zeroed if there are no binaries to ask */
	struct outside_sources outside;
	const struct diagnostics *diagnostics;
};

/* `#pragma D option` changes `settings`. Returns NULL and a located error on the first mistake. */
struct program *program_compile(const struct compile_request *request, struct settings *settings, struct error *error);
/* For -h and -G: appends to `texts`, one for each source, as much of it as is D. See provider_file.h. */
void sources_mend(const struct compile_request *request, struct settings *settings, struct buffer *texts);
/* Whether the text has `#pragma D depends_on library NAME`. A mistake before that is left for program_compile(). */
bool source_depends_on(const struct source_file *file, const char *library);
void program_free(struct program *program);
