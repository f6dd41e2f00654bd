/* A parsed expectation: what expect_parse.c makes and expect.c checks. */
#pragma once

#include "consume/expect.h"

enum figure {
	FIGURE_NUMBER,
	FIGURE_VALUE,      /* @a */
	FIGURE_COUNT,      /* count(@a): the values that went into it */
	FIGURE_ROWS,       /* rows(@a): its keys */
	FIGURE_PERCENTILE, /* p99(@a) */
};

struct operand {
	const char *text;
	enum figure figure;
	int64_t number; /* or the percentile, in millionths */
	const struct aggregation *aggregation;
	const struct value **keys; /* one for each of the aggregation's; NULL matches any */
};

/* The outcomes for which a comparison is true. */
enum outcome {
	OUTCOME_LESS = 1,
	OUTCOME_EQUAL = 2,
	OUTCOME_GREATER = 4,
};

struct expectation {
	struct arena arena;
	const char *text;
	struct operand left, right;
	unsigned outcomes;
};
