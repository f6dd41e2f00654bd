/* The rows of one aggregation, or of several that are joined by their keys. Whoever fills a report frees it. */
#pragma once

#include "output/tally.h"
#include "output/value.h"
#include "util/settings.h"

struct row {
	const struct value *keys;     /* a symbol, module or address has become text */
	const struct tally **tallies; /* one for each measure; NULL where that aggregation lacks the key */
	/* For report_sort(), so that most comparisons follow no pointer: */
	int64_t rank;        /* tally_rank(), cut off at the limits of its type */
	uint64_t key_prefix; /* sorts as the first compared key does */
};

struct report {
	struct measure *measures;
	size_t measure_count;
	size_t key_count;
	struct row *rows;
	size_t row_count;
	const struct format *format; /* printa()'s, or NULL */
	const struct value *printed; /* from a recording: the text that the format gave; else NULL */
	bool was_reset;              /* by the script's clear() or trunc() */
	struct value *key_storage;
	const struct tally **tally_storage;
};

/* Makes room for the rows, and for the measures, which the caller fills in. */
void report_init(struct report *report, size_t measure_count, size_t key_count, size_t most_rows);
/* Sorts the rows as the aggsort options say. */
void report_sort(struct report *report, const struct settings *settings);
void report_free(struct report *report);
