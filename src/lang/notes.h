/* Reading the declarations that binaries carry in .note.sdttrace, in the middle of compiling something else. */
#pragma once

#include "lang/compile.h"

struct checker;

struct notes {
	const struct compile_request *request;
	struct checker *checker;
	size_t read_count; /* of those that the finder has found */
};

/* Asks the request's finder, and parses what is new. Those declarations yield to all others. A mistake in one costs
 * the rest of that note, with a notice, and nothing else. */
void notes_read(struct notes *notes, const struct description *description, bool needs_types);
