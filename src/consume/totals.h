/* The aggregations' totals, which live in user space.
 *
 * What is drained from the kernel is held back until it is admitted. So the kernel's buffer can be drained whenever
 * it fills, even between a printa() and the trunc() that follows it, and no event falls between the two. */
#pragma once

#include "abi/record.h"
#include "output/text.h"
#include "util/arena.h"
#include "util/table.h"

struct total {
	struct measure measure;
	const struct type **key_types; /* as stored: a symbol, module or address is a string */
	struct table entries;
	bool was_printed;   /* printa() has printed rows of it */
	bool was_reset;     /* by clear() or trunc() */
	bool has_changed;   /* since printa() last printed it, other than by a reset of all rows */
	uint64_t admission; /* the latest drain number given to total_admit() */
};

struct totals {
	struct total *items; /* by the aggregation's index */
	size_t count;
	struct style style; /* for naming symbols */
	struct buffer key;
	uint64_t malformed; /* updates whose key or bucket made no sense */
};

/* One for each of the plan's aggregations. */
const struct measure *totals_list_measures(const struct record_schema *schema, struct arena *arena);
void totals_init(struct totals *totals, const struct record_schema *schema, struct name_source names);
void totals_free(struct totals *totals);
/* An engine_partial_callback, whose context is the totals. */
void totals_add(void *context, uint32_t aggregation, const void *key, size_t key_size, uint32_t bucket,
                const struct abi_partial *partial);

/* Merges the held-back updates into the totals. `admission` is a drain number; if it has been seen already, this does
 * nothing. */
void total_admit(struct total *total, uint64_t admission);
bool total_has_rows(const struct total *total);
/* Fills a report with the unsorted rows of these aggregations. It is valid until one of them changes. */
void total_report(struct total *const *joined, size_t count, struct report *report);
/* Fills a sorted report, if printa() has printed the aggregation and it has changed since. */
bool total_report_unprinted(struct total *total, const struct settings *settings, struct report *report);
void total_clear(struct total *total);
/* Keeps the `keep` largest rows, or the smallest if it is negative. */
void total_truncate(struct total *total, int64_t keep);
