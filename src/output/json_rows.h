/* The "aggregation" lines of --format json. */
#pragma once

#include "output/text.h"

/* A line for each of the report's aggregations that has this row. */
void json_write_row(struct buffer *out, const struct style *style, const struct report *report, const struct row *row,
                    uint64_t time, bool is_final);
