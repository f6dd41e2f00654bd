/* The instructions at which a call of a function ends. */
#pragma once

#include "disasm/body.h"

enum exit_kind {
	EXIT_RETURN,
	EXIT_FOLLOWED, /* a tail call whose callee's exits are in the list too */
	EXIT_FOREIGN,  /* any other tail call: to another file, through a pointer, or to code that is not understood */
};

struct function_exit {
	enum exit_kind kind;
	uint64_t address, offset;
	uint8_t depth; /* how many tail calls lead to it from the function itself */
	/* Its `test` and `parts`: whether the instruction leaves the function, which is not always certain beforehand. */
	struct abi_jump jump;
};

struct exit_list {
	VECTOR(struct function_exit) items;
	bool loops_to_start;
};

/* Returns NULL, or why the exits cannot all be found and probed, as a phrase. The caller frees the vector in either
 * case. A function that never returns has none. A callee that has foreign exits is followed only if `follows_partly`.
 */
const char *exits_find(struct code_reader *reader, uint64_t function, bool follows_partly, struct exit_list *exits);
