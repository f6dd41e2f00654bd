/* --diff: the aggregations of two runs, side by side. */
#pragma once

#include "output/output.h"

/* The reports of one aggregation. One of them is NULL if that run has no rows of it. */
struct report_pair {
	const struct measure *measure;
	const struct report *before, *after;
};

struct report_pairs {
	struct report_pair *items;
	size_t count, capacity; /* a VECTOR, which the caller frees */
};

/* Pairs the aggregations by name, and leaves out, with a notice, those whose function differs. `before` may be NULL. */
struct report_pairs diff_pair_reports(const struct output *output, const struct results *before,
                                      const struct results *after);

/* The `diff` methods of text and JSON. */
void diff_write_text(struct output *output, const struct results *before, const struct results *after);
void diff_write_json(struct output *output, const struct results *before, const struct results *after);
