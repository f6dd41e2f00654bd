/* --expect: comparisons of aggregations and numbers, checked when a run or a replay ends. See docs/ci.md. */
#pragma once

#include "output/output.h"

struct expectations {
	/* Set by the owner; the rest starts as zero. */
	const char *const *texts;
	size_t count;
	const struct results *baseline; /* or NULL */

	/* Filled by expectations_check(), and kept after the run's own memory has gone. */
	struct verdict *verdicts; /* one for each text; NULL until then */
	uint64_t duration;
	struct summary summary;
	const char *title, *description; /* of the run */

	struct expectation *parsed;
	struct arena arena;
};

/* Parses them against the aggregations of a run. Fails with -EINVAL, and points at the mistake. */
int expectations_parse(struct expectations *expectations, const struct measure *measures, size_t count,
                       struct error *error);
/* Says each verdict on stderr, and hands it to the format. `results` has a report for each of those aggregations. */
void expectations_check(struct expectations *expectations, const struct results *results, struct output *output);
void expectations_free(struct expectations *expectations);
