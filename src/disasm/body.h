/* All the instructions of one function, with those of its cold parts, checked so that a probe can go on them. */
#pragma once

#include "disasm/code.h"

enum {
	BODY_MAX_PARTS = 4
};

struct body {
	struct code_region parts[BODY_MAX_PARTS]; /* the function itself comes first */
	size_t part_count;
	struct instruction_list instructions; /* by address */
	bool has_hidden_entries;              /* a jump table or an exception may lead to what no direct jump does */
};

/* `entry` is an address in the region at which it is entered, besides its start. Returns NULL, or why the code is not
 * understood with certainty, as a phrase. The caller frees the body in either case. */
const char *body_read(struct code_reader *reader, struct code_region region, uint64_t entry, struct body *body);
void body_free(struct body *body);
bool body_holds(const struct body *body, uint64_t address);
