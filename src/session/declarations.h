/* Finding the declarations that binaries carry in .note.sdttrace, when the compiler asks for them. */
#pragma once

#include "lang/compile.h"
#include "session/coverage.h"

/* How far a description leads the search beyond the targets' own files. */
enum search_depth {
	SEARCH_FOR_TYPES,  /* only when args[] needs a type: nothing will be matched */
	SEARCH_AS_LISTING, /* where -l will look */
	SEARCH_AS_TRACING, /* where a trace will look */
	SEARCH_EVERYWHERE, /* as -l, and at once: -lv shows types with or without a description */
};

/* Zero it, and set the members down to `diagnostics`, which are borrowed. */
struct declarations {
	struct catalog *catalog;
	struct machine_files *machine;
	const struct targets *targets;
	const struct settings *settings;
	const struct probe_sources *sources;
	enum search_depth depth;
	const struct diagnostics *diagnostics;

	struct source_list found;
	struct object_list members; /* the files of the processes in scope */
	bool has_members;
	struct table examined; /* the identities of the objects whose notes have been read */
	struct arena arena;
};

struct note_finder declarations_finder(struct declarations *declarations);
/* A program with only that file's declarations, for one that turns up after the script is compiled; or NULL. */
struct program *declarations_of_file(const struct object *object, const struct settings *settings);
void declarations_free(struct declarations *declarations);
