/* How the front end stops at the first mistake, and the limits beyond which it refuses a script. Everything that it
 * allocates on the way is in an arena or a symbol table, so a jump out of any depth leaks nothing. */
#pragma once

#include <setjmp.h>

#include "lang/source.h"

enum {
	LIMIT_SOURCE_SIZE = 16 << 20,
	LIMIT_NESTING = 1024,
	LIMIT_NODES = 500000, /* as written, and again once inlines and translators are expanded */
	LIMIT_CLAUSES = 2000,
	LIMIT_DESCRIPTIONS = 10000,
	LIMIT_NAME_LENGTH = 1024, /* of an identifier or a probe description */
	LIMIT_MEMBERS = 4096,     /* of one struct or union */
	LIMIT_KEYS = 32,
	LIMIT_TYPE_SIZE = 1 << 30,
	LIMIT_TYPE_DEPTH = 64,          /* of structs and arrays inside each other */
	LIMIT_COMPARISONS = 20000000,   /* of descriptions with declarations */
	LIMIT_PROVIDER_ENTRIES = 10000, /* in one source */
};

struct failure {
	struct error *error;
	jmp_buf *escape;
};

/* Sets the error as source_error() does, and jumps to `escape`. */
_Noreturn void failure_raise(const struct failure *failure, struct position position, const char *tag,
                             const char *format, ...) PRINTF_LIKE(4);

/* For a lexer, a parser or a checker. */
#define FAIL(owner, position, tag, ...) failure_raise((owner)->failure, position, tag, __VA_ARGS__)
