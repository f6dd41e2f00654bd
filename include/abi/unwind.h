/* What the in-kernel unwinder knows of each process's code. The tracer writes all of it but the requests.
 *
 *   struct abi_unwind | spaces, reused in a circle | rules and rows of each file | functions of abi/language.h
 *
 * A "place" is an offset from the start of this region; 0 is none. */
#pragma once

#include <linux/types.h>

#define ABI_UNWIND_SLOTS 32768 /* in each directory */
#define ABI_UNWIND_REQUESTS 1024
#define ABI_UNWIND_MAX_RANGES 4000 /* in a space */
#define ABI_UNWIND_ROW_BITS 24     /* a file has fewer rows than two to this power */

/* A "layout" identifies an address space: a hash that fork keeps and exec changes. The kernel's side computes it from
 * struct mm_struct, and the tracer from /proc/PID/stat. */
static inline __u32 abi_layout(__u64 start_code, __u64 end_code, __u64 start_stack)
{
	const __u64 golden_ratio = 0x9e3779b97f4a7c15;

	return ((((start_code * golden_ratio) ^ end_code) * golden_ratio) ^ start_stack) * golden_ratio >> 32;
}

struct abi_unwind {
	__u64 has_requests;
	__u64 functions; /* the place of struct abi_functions, if the script has jstack() */
	/* Requests from the kernel to read a process's mappings, indexed by pid. Each has the layout in its upper half, and
	 * the pid in the lower. */
	__u64 requests[ABI_UNWIND_REQUESTS];
	/* Direct-mapped caches of where each struct abi_space is; a hit is checked against the struct's own pid or layout.
	 * A forked child that has none yet finds its parent's by the layout. */
	__u32 by_pid[ABI_UNWIND_SLOTS];
	__u32 by_layout[ABI_UNWIND_SLOTS];
};

/* An executable mapping. */
struct abi_range {
	__u64 start, end;
	union {
		__u64 base;  /* rows count from this address */
		__u64 alias; /* in generated code: how far off the same memory is mapped for writing, or 0 */
	};
	__u32 rows; /* their place */
	__u32 row_count;
};

struct abi_space {
	__u32 pid, layout;
	__u16 word_size;
	__u16 has_runtime; /* a struct abi_runtime follows the ranges */
	__u32 range_count;
	struct abi_range ranges[]; /* in order */
};

/* The rule holds from this offset up to the next row's. */
struct abi_row {
	__u32 offset;
	__u32 rule; /* its place; 0 if there is no CFI: use frame pointers */
};

/* How to find the canonical frame address (CFA), which is the caller's stack pointer. */
enum abi_rule_kind {
	ABI_RULE_UNKNOWN, /* it takes a register or an expression that the unwinder does not have */
	ABI_RULE_SP,      /* the stack pointer plus `cfa_offset` */
	ABI_RULE_FP,      /* the frame pointer plus `cfa_offset` */
	ABI_RULE_PLT,     /* as ABI_RULE_SP, and a word more from byte 11 of each 16 on */
	ABI_RULE_SIGNAL,  /* the interrupted registers lie on the stack, at the three offsets from the stack pointer */
	ABI_RULE_END,     /* there is no caller */
};

enum abi_rule_flag {
	ABI_RULE_INDIRECT = 1,            /* the CFA is the word at that address, plus `cfa_addend`: a realigned stack */
	ABI_RULE_SAVES_FP = 2,            /* at the CFA plus `fp_offset` */
	ABI_RULE_FP_FROM_FP = 4,          /* with SAVES_FP: at the frame pointer plus `fp_offset` instead */
	ABI_RULE_RETURN_IN_LINK = 8,      /* the return address is still in arm64's link register */
	ABI_RULE_RETURN_IN_REGISTER = 16, /* `return_offset` is that of a register in struct pt_regs, as in vfork() */
};

struct abi_rule {
	__s32 cfa_offset, fp_offset, return_offset;
	__s16 cfa_addend;
	__u8 kind, flags;
};
