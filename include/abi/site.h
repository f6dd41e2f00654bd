/* How a probe site is described to the in-kernel runtime. */
#pragma once

#include "abi/jump.h"

#define ABI_MAX_ARGUMENTS 12

/* A register's number is its place, in words, in the kernel's struct pt_regs. These follow the machine's own. */
enum abi_register {
	ABI_REGISTER_EXTRA = 34, /* twelve values that the kind of firing supplies; see load/program_kind.h */
	ABI_REGISTER_ZERO = 46,  /* an absent base or index */
	ABI_REGISTER_COUNT,
};

enum abi_operand_kind {
	ABI_OPERAND_VALUE,      /* base + (index << scale) + offset: a register, a constant or an address */
	ABI_OPERAND_MEMORY,     /* what the process has at that address */
	ABI_OPERAND_UNREADABLE, /* reading it is a fault */
};

enum abi_operand_flag {
	ABI_OPERAND_SIGNED = 1,
	ABI_OPERAND_FLOAT = 2,            /* a 4-byte one is widened to a double */
	ABI_OPERAND_HIGH_BYTE = 4,        /* %ah and its kin */
	ABI_OPERAND_NARROW_ADDRESS = 8,   /* the address wraps at 32 bits */
	ABI_OPERAND_THREAD_RELATIVE = 16, /* the address is from the thread pointer: %fs: */
};

/* How a clause with no body records the argument. */
enum abi_display {
	ABI_DISPLAY_NUMBER,
	ABI_DISPLAY_TEXT,
	ABI_DISPLAY_COUNTED_TEXT, /* plus the number of the argument that holds its length */
};

/* The program counter reads as the address of the attached instruction, so a symbol is an offset from it. */
struct abi_operand {
	__s64 offset;
	__u8 kind;
	__u8 size; /* 1, 2, 4 or 8 */
	__u8 flags;
	__u8 base, index; /* register numbers */
	__u8 scale;       /* 0 to 3 */
	__u8 display;
};

enum abi_site_flag {
	ABI_SITE_PROVIDER_HAS_PID = 1, /* probeprov ends with the pid of the firing process */
	ABI_SITE_ENTITY = 2,           /* an argument names an entity */
	ABI_SITE_ENTITY_TEXT = 4,
	ABI_SITE_ENTITY_RUNS = 8,
	ABI_SITE_ENTITY_LEAVES = 16,
	ABI_SITE_ENTITY_ENDS = 32,
	ABI_SITE_ENTITY_LINGERS = 64,       /* on every entity site of a provider whose end rule says so */
	ABI_SITE_UNCOUNTED_ARGUMENTS = 128, /* a pid probe: a clause with no body prints none */
	ABI_SITE_IN_GO = 1 << 12,           /* a pid probe in a file that has Go code */
	ABI_SITE_HAS_RETURNED = 1 << 13,    /* a uretprobe, at which the return address has left the stack */
	ABI_SITE_NARROW_WORDS = 1 << 14,    /* with that: in a 32-bit process */
};
