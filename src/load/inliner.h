/* Putting functions in place of their calls. A return costs tens of nanoseconds on processors whose kernel guards
 * against return prediction, which is more than most runtime functions take to do their work. */
#pragma once

#include "codegen/code.h"

struct inliner {
	/* The function's code if it is worth inlining, else NULL. */
	const struct code *(*find)(void *context, const char *name);
	void *context;
	/* How many instructions may still be added. Inlined code is verified at each place, and that takes time. */
	size_t budget;
};

/* Fills `out`, which must be empty, with a function that does the same as `code`. */
void inliner_expand(struct inliner *inliner, struct code *out, const struct code *code);
