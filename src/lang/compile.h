/* The front end's entry: D text in, a checked tree out. */
#pragma once

#include <sys/types.h>

#include "lang/builtin.h"
#include "lang/tree.h"
#include "util/diagnostics.h"
#include "util/settings.h"

enum source_kind {
	SOURCE_SCRIPT,  /* -s, a -L library, or a built-in script */
	SOURCE_OPERAND, /* -n and its kin, where a description may stand without a body */
	SOURCE_PROFILE, /* a built-in runtime profile */
	/* From a binary's note: types, probes and entity rules only. A bad one is skipped with a notice. */
	SOURCE_UNTRUSTED,
	SOURCE_DECLARATIONS, /* what is to become such a note, by -h: the same rules, but a mistake is an error */
};

struct source {
	struct source_file file; /* copied; clause positions point to the copy, in the same order */
	enum source_kind kind;
	enum description_field field;
};

struct compile_request {
	const struct source *sources; /* compiled in this order, as one program */
	size_t source_count;
	const char *const *macro_arguments; /* $0, $1, ... */
	size_t macro_argument_count;
	pid_t target;
	builtin_lookup *find_builtin;
	const struct diagnostics *diagnostics;
};

/* `#pragma D option` changes `settings`. Returns NULL and a located error on the first mistake. */
struct program *program_compile(const struct compile_request *request, struct settings *settings, struct error *error);
void program_free(struct program *program);
