/* --expect: a comparison between aggregations and numbers, checked when tracing ends. See docs/ci.md. */
#pragma once

#include "consume/totals.h"

struct expectation;

/* Fails with -EINVAL, and points at the mistake. */
struct expectation *expect_parse(const struct record_schema *schema, const char *text, struct error *error);
void expect_free(struct expectation *expectation);
const char *expect_text(const struct expectation *expectation);
/* Returns whether it holds, and appends the actual values in words. */
bool expect_holds(const struct expectation *expectation, struct totals *totals, struct buffer *actual);
