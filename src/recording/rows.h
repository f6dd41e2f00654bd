/* The rows of one recorded aggregation, in the order in which they were read. A zeroed set is empty. */
#pragma once

#include "output/report.h"
#include "recording/definitions.h"
#include "recording/frames.h"
#include "util/buffer.h"

struct rows {
	struct table by_key;
};

/* One line, parsed. */
struct parsed_row {
	struct definition *definition;
	struct buffer key;
	struct tally tally;
	int64_t divisor;
	bool has_stack;
};

/* Reuses the row's memory. Returns as definitions_define() does. */
int parsed_row_read(struct parsed_row *row, json_t *line, const char *path, struct definitions *definitions,
                    struct frames *frames, struct error *error);
void parsed_row_free(struct parsed_row *row);

bool rows_have(const struct rows *rows, const struct parsed_row *row);
/* Rows whose keys read alike stay apart, as one stack in two processes does in a live run. */
void rows_add(struct rows *rows, struct parsed_row *row);
/* Adds up the rows whose keys read alike. Returns whether there were any such. */
bool rows_merge(struct rows *into, const struct rows *from, enum aggregator aggregator);
/* As the script's clear(), and as its normalize() for good. */
void rows_clear(struct rows *rows);
void rows_divide(struct rows *rows, enum aggregator aggregator, int64_t divisor);
/* Leaves the set empty and usable. */
void rows_free(struct rows *rows);

/* One aggregation of a report. */
struct rows_column {
	struct definition *definition;
	struct rows *rows;
	int64_t divisor;
};

/* Joins aggregations that have as many keys. The report is valid until they, or their definitions, change. */
void rows_report(const struct rows_column *columns, size_t count, struct report *report);
