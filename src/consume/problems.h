/* Telling the user what was lost: drops, gaps, faults and cut strings. It goes to stderr, and to the format. */
#pragma once

#include "abi/record.h"
#include "output/output.h"
#include "util/journal.h"

/* The kernel's counters, followed by the consumer's own. */
enum {
	COUNTER_SPECULATIVE = ABI_COUNTER_COUNT, /* specsize */
	COUNTER_MALFORMED,
	COUNTER_COUNT,
};

struct problems {
	const struct journal *journal; /* has the gaps */
	size_t gaps_written;
	uint64_t reported[COUNTER_COUNT];
	uint64_t faults_seen;   /* records of them */
	uint64_t faults_hidden; /* those not printed, since the last report */
	uint64_t faults_shown;  /* lately: it falls with each report */
	uint64_t failed_actions;
};

void problems_fault(struct problems *problems, struct output *output, const struct event *event,
                    const struct source_file *file, const struct abi_fault *fault);
/* An action that runs in user space has failed. It counts as a fault. */
void problems_failed_action(struct problems *problems, struct output *output, const struct event *event,
                            struct position position, const char *reason);
/* Reports what is new since the last call, which should be a second ago. */
void problems_report(struct problems *problems, struct output *output, const uint64_t counters[COUNTER_COUNT]);
/* The last report, once every record has been read. */
void problems_finish(struct problems *problems, struct output *output, const uint64_t counters[COUNTER_COUNT]);
/* All but `records`. */
struct summary problems_summary(const struct problems *problems, const uint64_t counters[COUNTER_COUNT]);
