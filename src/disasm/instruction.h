/* Machine instructions, reduced to what they do to the flow of control. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "abi/jump.h"
#include "util/vector.h"

enum flow {
	FLOW_NEXT,
	FLOW_PADDING, /* a nop */
	FLOW_CALL,
	FLOW_JUMP,   /* to `target` */
	FLOW_BRANCH, /* to `target` if `test` holds */
	FLOW_SWITCH, /* an indirect jump to a sum, which is how a jump table of offsets is used */
	FLOW_SLOT,   /* one through a fixed word, as a tail call through the GOT is */
	FLOW_INDIRECT,
	FLOW_RETURN,
	FLOW_TRAP, /* never goes on */
};

/* As far as the instructions before an indirect jump show it. */
struct jump_table {
	uint64_t address; /* or 0 */
	uint32_t count;   /* or 0 */
	bool is_relative; /* it holds 32-bit offsets from its own address; else pointers */
};

struct instruction {
	uint64_t address;
	uint64_t target; /* of a direct call, jump or branch */
	struct abi_test test;
	struct jump_table table;
	enum flow flow;
	uint8_t size;
	bool is_lock;    /* it starts with x86's lock prefix, over which a branch may jump */
	bool is_reached; /* set by body.c: by direct jumps alone */
};

struct instruction_list {
	VECTOR(struct instruction) items;
};

struct code_bytes {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
};

/* These append the instructions, and return NULL, or why they stopped before the end as a phrase about a function. */
struct x86_decoder;
/* Makes the decoder on first use. */
const char *x86_decode(struct x86_decoder **decoder, bool is_64_bit, struct code_bytes code,
                       struct instruction_list *list);
void x86_decoder_free(struct x86_decoder *decoder);
const char *arm64_decode(struct code_bytes code, struct instruction_list *list);

/* Whether any bytes of the code could be a jump to its start. It is quick, and needs no decoder. */
bool x86_may_loop_to_start(struct code_bytes code);
