/* A kind of firing, and the one BPF program that serves it. A provider defines those that it needs, and the engine
 * tells them apart by their addresses. */
#pragma once

#include "codegen/entry.h"

struct program_kind {
	const char *name; /* as the kernel lists it; it starts with "sdt_" */
	/* BPF_PROG_TYPE_KPROBE stands for a uprobe's, which may sleep and use uprobe_multi if the features allow. */
	enum bpf_prog_type type;
	struct entry_code entry;
	/* For a tracepoint: its name in tracefs, and where a classic one has the first word that `entry.begin` takes. */
	const char *tracepoint;
	uint8_t classic_offset;                               /* 0 if only a raw one will do */
	struct context_word classic_words[ABI_MAX_ARGUMENTS]; /* in place of `entry.kernel.words` */
	uint32_t attach_type, attach_btf_id; /* of BPF_PROG_TYPE_TRACING; `tracepoint` then names the function */
	bool has_subject;                    /* it is for an event of the kernel: see ABI_HAS_SUBJECT */
	bool is_snapshot;                    /* its subject's stack can be walked: see abi/snapshot.h */
	bool runs_in_targets;                /* at a rate that the script does not set, so buffers are made large */
	bool runs_no_clauses;                /* of the script's: it keeps track of something for the other programs */
	bool is_hot;                         /* the target waits for it, so it is worth inlining */
};

/* What engine_fire() runs, in the tracer itself. Its extra registers are 0 and the tracer's program counter. */
extern const struct program_kind program_direct;
/* No program of its own, but the clauses that any other runs after a fault. Its extra registers are ERROR's six. */
extern const struct program_kind program_error;
