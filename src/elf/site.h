/* A place in a file where a probe fires, and where its arguments are at that moment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "abi/site.h"

struct site_argument {
	const char *text;           /* as in the note: "-4@8(%rsp)" */
	const char *problem;        /* why the operand is ABI_OPERAND_UNREADABLE, as a phrase; else NULL */
	const char *remark;         /* what is odd about a readable one ("the address of its 24 bytes"); else NULL */
	struct abi_operand operand; /* `display` is left 0 */
};

enum {
	KEY_SLOT_COUNT = 1024
};

/* What lets a tracer ask for some values of one argument alone: see <sdttrace/probe.h>. Offsets are in the file. */
struct site_key {
	uint32_t argument;
	bool is_text;
	uint64_t address, offset, wide_nop_offset; /* of the second site, which takes no semaphore */
	uint64_t keyed_offset;                     /* of the semaphore that says that some slot is raised */
	uint64_t slots_offset;                     /* of KEY_SLOT_COUNT semaphores */
	uint64_t nops_offset, nop_size;            /* of an instruction for each of those, and then one for the first */
};

enum site_kind {
	SITE_STATIC, /* from a note */
	SITE_ENTRY,  /* the first instruction of a function */
	SITE_RETURN, /* a function's return, as it is listed; when it is enabled it becomes sites of the next two kinds */
	SITE_EXIT,   /* a return or jump instruction */
	SITE_URETPROBE, /* where the kernel swaps the return address for its trampoline's, at which the probe then fires */
};

struct site {
	enum site_kind kind;
	const char *provider;          /* as in the note, with no pid */
	const char *name;              /* with `-` for `__` */
	const char *function;          /* "" when no symbol covers the site */
	uint64_t address;              /* as linked */
	uint64_t offset;               /* in the file, in executable code; for a static probe, of a verified nop */
	uint64_t semaphore_offset;     /* in the file, in writable bytes; 0 if there is none */
	uint64_t semaphore_address;    /* as linked */
	uint64_t wide_nop_offset;      /* of a 10-byte nop that follows the site and can take its place, or 0 */
	const char *problem;           /* why it must not be attached to; never in an object's `sites` */
	const char *uretprobe_hazard;  /* how a uretprobe can crash the process, whatever code it has; or NULL */
	const char *uretprobe_problem; /* why the function cannot have one at all; or NULL */
	bool keeps_state;              /* it must be attached whenever another site of its provider is, at this offset */
	uint32_t flags;                /* for the engine: enum abi_site_flag and enum abi_lock_flag */
	uint32_t argument_count;       /* at most ABI_MAX_ARGUMENTS */
	struct site_argument *arguments;
	const struct site_key *key; /* or NULL */
	struct abi_jump jump;
	uint8_t turn;          /* of the sites at one offset, those with a lower one fire first */
	uint32_t better_alias; /* how many places before it, in its list, the same site has a better name; or 0 */
};
