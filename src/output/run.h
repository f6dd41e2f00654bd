/* What a format says about a run, besides its records and aggregations. */
#pragma once

#include "output/report.h"
#include "util/arena.h"
#include "util/buffer.h"
#include "util/diagnostics.h"

/* Known from the start. No text is NULL: what is unknown is empty. Times are in nanoseconds. */
struct run_info {
	const char *version; /* sdttrace's own */
	const char *title;   /* the script's name, or the D itself */
	const char *command; /* what was traced */
	const char *host, *kernel, *machine, *boot_id;
	int64_t time_origin;            /* the wall-clock time at which the monotonic clock read 0 */
	uint64_t start;                 /* on the monotonic clock, as all other times are; 0 if unknown */
	uint64_t interval;              /* of --interval, or 0 */
	const struct measure *measures; /* one for each aggregation; NULL for a recording that does not list them */
	size_t measure_count;
};

struct summary {
	uint64_t time;
	uint64_t records, drops, faults, cut_strings, gaps;
	const struct gap *listed_gaps; /* the first of them */
	size_t listed_gap_count;
};

/* A run that has ended, with a report of one measure for each of its aggregations. It owns nothing. */
struct results {
	const struct run_info *run;
	struct summary summary;
	const struct report *reports;
	size_t count;
};

/* Fills in the host's names and its clock. The texts go into the arena. */
void run_describe_host(struct run_info *run, struct arena *arena);
/* The local date and time at which the monotonic clock read `time`, as 2026-03-01 14:05:09. */
void run_add_date(struct buffer *out, const struct run_info *run, uint64_t time);
/* The time since the start of the run, in seconds. */
double run_offset(const struct run_info *run, uint64_t time);
/* On one line, not yet escaped: the host, the start, the duration and the command. */
void results_describe(struct buffer *out, const struct results *results);
/* In nanoseconds; 0 if unknown. */
uint64_t results_duration(const struct results *results);
/* The report of the aggregation with this name, or NULL. */
const struct report *results_find(const struct results *results, const char *name);
/* Its cause and its remedy on one line, not yet escaped. */
void gap_describe(struct buffer *out, const struct gap *gap);
/* "drops: 1, faults: 0, gaps: 2". Returns false, and appends nothing, if all are 0. */
bool summary_describe_losses(struct buffer *out, const struct summary *summary);
