/* What the reader needs to make sense of records and aggregation entries. It points into the checked tree. */
#pragma once

#include "lang/tree.h"
#include "util/vector.h"

enum action_kind {
	ACTION_ARGUMENTS, /* a clause with no body; see enum abi_argument_tag */
	ACTION_TRACE,     /* ustack(), usym() and their kin as statements too */
	ACTION_TRACEMEM,  /* one value, encoded as an array is */
	ACTION_PRINT,
	ACTION_PRINTF,
	ACTION_PRINTA,
	ACTION_TRUNC,
	ACTION_CLEAR,
	ACTION_NORMALIZE,
	ACTION_DENORMALIZE,
	ACTION_SETOPT,
	ACTION_FREOPEN,
	ACTION_FTRUNCATE,
	ACTION_SYSTEM,
	ACTION_EXIT,    /* the status; the kernel has already stopped tracing */
	ACTION_COMMIT,  /* a ticket (see struct abi_record), recorded only for an active speculation */
	ACTION_DISCARD, /* likewise */
	ACTION_TASK_MARK,
	ACTION_TASK_SEND,
	ACTION_TASK_RECV,
	ACTION_KIND_COUNT,
};

struct action {
	enum action_kind kind;
	const struct node *call;   /* its format and aggregations; NULL for ACTION_ARGUMENTS */
	const struct type **types; /* of the recorded values: each argument that is not an aggregation */
	uint32_t value_count;
};

enum aggregator {
	AGGREGATOR_COUNT,
	AGGREGATOR_SUM,
	AGGREGATOR_AVG,
	AGGREGATOR_MIN,
	AGGREGATOR_MAX,
	AGGREGATOR_STDDEV,
	AGGREGATOR_HISTOGRAM,
};

struct record_schema {
	const struct program *program;
	VECTOR(struct action) actions;
	enum aggregator *aggregators; /* by the aggregation's index */
	bool uses_symbols;            /* some value is a stack, symbol, module or address, or a format has %a or %A */
};
