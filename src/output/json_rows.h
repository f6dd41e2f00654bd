/* The lines of an aggregation's rows in --format json. */
#pragma once

#include "output/output.h"

struct row_context {
	enum {
		ROW_PRINTED,
		ROW_FINAL,
		ROW_OF_INTERVAL,
		ROW_UNPRINTED,
	} kind;
	uint64_t time;
	uint64_t start; /* of the interval */
};

/* Appends a line for each aggregation in each row, and returns how many. `out` may be the sink's own buffer. */
size_t json_write_rows(struct buffer *out, struct output *output, const struct report *report,
                       struct row_context context);
