/* --report: the verdicts of a run, in the forms that CI systems show. */
#pragma once

#include "output/run.h"

/* One expectation, one of the checks of --strict, or the error that ended the run. Its texts are not yet escaped. */
struct report_case {
	const char *name, *detail;
	enum case_result {
		CASE_PASSED,
		CASE_FAILED,
		CASE_ERROR,
	} result;
};

struct report_contents {
	const char *title, *description; /* of the run */
	const char *baseline;            /* the same of the baseline, or NULL */
	double seconds;
	const struct summary *summary;
	VECTOR(struct report_case) cases;
};

typedef void report_writer(struct buffer *out, const struct report_contents *contents);

/* The writer for "junit" or "markdown"; else NULL. */
report_writer *reports_find_writer(const char *kind, size_t size);
