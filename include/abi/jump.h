/* What a site on a function's return or jump instruction must find out before its clauses run.
 *
 * A function that leaves by a tail call returns at its callee's return instruction, which also serves other callers.
 * So a site on the jump leaves a note under the stack pointer, and the site in the callee fires only if it finds one.
 * Likewise a jump back to a function's first instruction leaves a note, which keeps the entry from firing again. */
#pragma once

#include <linux/types.h>

#define ABI_MAX_NOTES 65536

enum abi_test_kind {
	ABI_TEST_ALWAYS,
	/* Bit N of `value` is the answer when the flags make N: CF, PF, ZF, SF and OF from the lowest bit up; or NZCV. */
	ABI_TEST_FLAGS,
	ABI_TEST_ZERO, /* the bits `value` of the register `base` are all zero */
	ABI_TEST_NOT_ZERO,
	ABI_TEST_TARGET,           /* base + (index << scale) + value lies outside the function */
	ABI_TEST_TARGET_IN_MEMORY, /* the word at that address does */
	ABI_TEST_UNKNOWN,          /* never reaches the kernel */
};

/* Whether a branch is taken, or an indirect jump leaves its function. Registers are numbered as in abi/site.h. */
struct abi_test {
	__s64 value;
	__u8 kind, base, index, scale;
};

enum abi_jump_flag {
	ABI_JUMP_LEAVES_NOTE = 1,
	ABI_JUMP_TAKES_NOTE = 2,
	ABI_JUMP_NEEDS_NOTE = 4,     /* with TAKES_NOTE: it fires only if there was one, whose offset is arg0 */
	ABI_JUMP_NEEDS_NO_NOTE = 8,  /* or only if there was none */
	ABI_JUMP_COUNTS_LOST = 16,   /* a uretprobe is set here, which the kernel skips if too many are pending */
	ABI_JUMP_ENDS_FRAME = 32,    /* the function's frame is gone, so a stack starts at its caller */
	ABI_JUMP_STACK_MOVES = 64,   /* in Go */
	ABI_JUMP_NARROW_WORDS = 128, /* in a 32-bit process */
	ABI_JUMP_IS_EARLY = 256,     /* it is a tail call, whose callee has yet to run */
};

struct abi_jump {
	__u32 flags;    /* 0 at any other site */
	__u32 function; /* tells apart the notes of functions that share a probe's name */
	__s32 offset;   /* of the instruction in its function, for the note */
	struct {
		__s32 start; /* from the site */
		__u32 size;
	} parts[2]; /* of the function, for ABI_TEST_TARGET */
	struct abi_test test;
};

struct abi_note_key {
	__u32 pid, probe;
	__u64 function;
	__u64 goroutine, stack; /* 0 and the stack pointer; in Go, the depth of the stack */
};

struct abi_note {
	__u64 return_address; /* tells the call from a later one, if an exception has left the note behind */
	__s64 offset;
};
