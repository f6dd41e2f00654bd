/* What the kernel hands to user space: records, aggregation entries and counters.
 *
 * Values follow each other with no gaps, each a multiple of 8 bytes long. The type in the checked tree tells which
 * encoding a value has:
 *
 *   integer, pointer, float   one word. The reader narrows it to its type; a float is the bits of a double.
 *   string                    its characters and a NUL, padded with NULs
 *   struct, union, array      a word with the size, then the bytes, padded with zeros
 *   symbol, module, address   a word with the pid, a word with the address
 *   stack                     struct abi_stack, then `depth` addresses, innermost first */
#pragma once

#include <linux/types.h>

/* Set in the top byte of a stack's address when it is a return address. Its symbol is then looked up at the address
 * before, since a call can be a function's last instruction. */
#define ABI_RETURN_TAG 0x5dULL
#define ABI_RETURN_TAG_SHIFT 56

struct abi_stack {
	__u32 pid;
	__u16 depth;
	__u16 is_cut;
};

enum abi_record_kind {
	ABI_RECORD_DATA,  /* then, for each action that ran, a word with its number in the schema, and its values */
	ABI_RECORD_FAULT, /* then struct abi_fault */
};

enum abi_record_flag {
	ABI_RECORD_ENTITY_NUMBER = 1, /* the entity's key comes after the header and the names, as an integer */
	ABI_RECORD_ENTITY_TEXT = 2,   /* or as a string */
	ABI_RECORD_FOLLOWS = 4,       /* the same firing has made a record before this one */
	/* struct abi_names comes straight after the header. Only with `record_context`, and only if the frame has not sent
	 * the same for this thread within about a second. */
	ABI_RECORD_NAMES = 8,
};

struct abi_names {
	char process[16], thread[16];
};

struct abi_record {
	__u8 kind;
	__u8 flags;
	__u16 cpu;
	__u32 clause;
	__u32 probe;
	__u32 pid, tid;
	__u32 speculation; /* 0, or a ticket: the id in the low 16 bits, and how often it was handed out above them */
	__u64 timestamp;   /* CLOCK_MONOTONIC; only with `record_context`, as is the entity */
};

enum abi_fault_kind {
	ABI_FAULT_BAD_ADDRESS = 1,
	ABI_FAULT_BAD_ALIGNMENT = 2,
	ABI_FAULT_ILLEGAL_OPERATION = 3,
	ABI_FAULT_DIVIDE_BY_ZERO = 4,
	ABI_FAULT_NO_SCRATCH = 5,
	ABI_FAULT_BAD_SIZE = 10,
	ABI_FAULT_BAD_INDEX = 11,
	ABI_FAULT_UNREADABLE_ARGUMENT = 12, /* the value is the argument's number */
	ABI_FAULT_OTHER_PROCESS = 20,
	ABI_FAULT_NOT_RUNNING = 13, /* the firing is about another thread than the one on this CPU */
};

struct abi_fault {
	__u32 kind;
	__u32 line; /* in the clause's file */
	__u64 value;
};

/* ACTION_ARGUMENTS holds a word with the number of arguments, then for each a word with one of these, and a value. */
enum abi_argument_tag {
	ABI_ARGUMENT_SIGNED,
	ABI_ARGUMENT_UNSIGNED,
	ABI_ARGUMENT_FLOAT,
	ABI_ARGUMENT_TEXT,        /* the only one whose value is a string, not a word */
	ABI_ARGUMENT_NULL,        /* text, and the pointer was NULL */
	ABI_ARGUMENT_BAD_ADDRESS, /* the value is the address; counted as a fault */
	ABI_ARGUMENT_UNREADABLE,
};

/* The partial result for one key. The same key can come many times in one drain, and the reader merges them. */
struct abi_partial {
	__u64 count; /* of updates; 0 means that there is nothing in it */
	__s64 value; /* sum, avg, stddev: the sum; min and max: that; a histogram: the sum of the weights */
	__u64 squares_low, squares_high; /* stddev: the sum of squares */
	__s64 value_high; /* avg, stddev: the upper half of a 128-bit sum; a histogram: the sum of value times weight */
};

enum abi_counter {
	ABI_DROP_RECORD,      /* the ring was full: bufsize */
	ABI_DROP_COMMAND,     /* those of them that held printa(), trunc(), commit() or the like */
	ABI_DROP_AGGREGATION, /* aggsize */
	ABI_DROP_VARIABLE,    /* dynvarsize */
	ABI_DROP_ENTITY,      /* maxentities */
	ABI_DROP_UPDATE,      /* of a variable: the kernel had no memory at hand, or other CPUs won every race */
	ABI_DROP_FIRING,      /* no frame was free: frames */
	ABI_DROP_SPECULATION, /* speculation() found no free id: nspec */
	ABI_DROP_TICK,        /* it was due, but the tracer was still behind when tracing stopped */
	ABI_DROP_RETURN,      /* of a function: too many were pending */
	ABI_COUNT_CUT_STRING, /* strsize */
	ABI_COUNT_FAULT,      /* with or without a record; one that finds the ring full is not also a drop */
	ABI_COUNTER_COUNT,
};
