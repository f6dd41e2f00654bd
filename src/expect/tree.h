/* A parsed expectation: what parse.c makes and evaluate.c checks. */
#pragma once

#include "expect/expect.h"
#include "expect/ratio.h"

enum term_kind {
	TERM_NUMBER,
	TERM_VALUE,      /* @a */
	TERM_COUNT,      /* count(@a): the values that went into it */
	TERM_ROWS,       /* rows(@a): its keys */
	TERM_PERCENTILE, /* p99(@a) */
	TERM_ADD,
	TERM_SUBTRACT,
	TERM_MULTIPLY,
	TERM_DIVIDE,
};

struct term {
	enum term_kind kind;
	const char *text;
	struct ratio number;
	const struct term *left, *right;

	/* For a figure of an aggregation: */
	const char *name;
	const struct value **keys; /* one for each of the aggregation's; NULL matches any */
	uint32_t millionths;       /* the percentile */
	bool is_of_baseline;
};

/* The outcomes for which a comparison is true. */
enum outcome {
	OUTCOME_LESS = 1,
	OUTCOME_EQUAL = 2,
	OUTCOME_GREATER = 4,
};

struct expectation {
	const struct term *left, *right;
	unsigned outcomes;
	bool uses_baseline;
};
