/* A place in a file where a probe fires, and where its arguments are at that moment. Its object owns all of it. */
#pragma once

#include <stdint.h>

#include "abi/site.h"

struct site_argument {
	const char *text;           /* as in the note: "-4@8(%rsp)" */
	const char *problem;        /* why the operand is ABI_OPERAND_UNREADABLE, as a phrase; else NULL */
	const char *remark;         /* what is odd about a readable one ("the address of its 24 bytes"); else NULL */
	struct abi_operand operand; /* `display` is left 0 */
};

enum site_kind {
	SITE_STATIC, /* from a note */
	SITE_ENTRY,  /* the first instruction of a function */
	SITE_RETURN, /* the same, for a return probe */
};

struct site {
	enum site_kind kind;
	const char *provider;      /* as in the note, with no pid */
	const char *name;          /* with `-` for `__` */
	const char *function;      /* "" when no symbol covers the site */
	uint64_t address;          /* as linked */
	uint64_t offset;           /* in the file, of a verified nop in executable code */
	uint64_t semaphore_offset; /* in the file, in writable bytes; 0 if there is none */
	uint64_t wide_nop_offset;  /* of a 10-byte nop that follows the site, or 0. The operands hold there too, but for
	                              those based on the program counter, which must lose the distance moved. */
	const char *problem;       /* only in an object's `dead_sites`: why it must not be attached to */
	uint32_t argument_count;   /* at most ABI_MAX_ARGUMENTS */
	struct site_argument *arguments;
	const struct site *better_alias; /* the same site under another name of its function, or NULL */
};
