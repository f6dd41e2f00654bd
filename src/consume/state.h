/* The consumer's state, for its own files: consumer.c runs it, records.c reads records, and actions.c acts on them. */
#pragma once

#include "consume/consumer.h"
#include "consume/problems.h"
#include "consume/speculations.h"
#include "consume/thread_names.h"
#include "consume/totals.h"

struct consumer {
	const struct record_schema *schema;
	struct engine *engine;
	struct settings settings;
	struct run_info run; /* its start is 0 until the first poll */
	uint64_t end;        /* of the run; 0 until then */
	struct output output;
	char *first_path; /* where freopen("") goes back to */

	struct totals totals;
	struct totals interval_totals; /* of the --interval at hand, which the script's actions leave alone */
	struct speculations speculations;
	struct problems problems;
	struct expectations *expectations;
	struct thread_names thread_names;

	struct arena arena;
	const struct clause **clauses; /* by index */
	struct table probes;           /* id -> struct probe_label */
	const struct probe_label *last_probe;
	VECTOR(struct value) values; /* of the action at hand */

	/* Drains that actions cause are numbered, and all actions of one firing share a number: see current_total(). */
	uint64_t drain_count;
	struct table firing_drains; /* tid -> that number, while the firing may have more records */

	uint64_t records, records_read, malformed;
	uint64_t report_due, totals_due;
	uint64_t rewrite_ns; /* how often the format wants its totals; 0 for only at the end */
	uint64_t interval_start, interval_due;
};

/* Takes what the kernel has aggregated. It is held back until it is admitted: see totals.h. */
void consumer_drain(struct consumer *consumer);

/* An engine_record_callback, whose context is the consumer. It fails once the output has. */
int records_handle(void *context, const struct abi_record *record, size_t size);
/* Likewise, but even a speculative record takes effect. */
int records_perform(void *context, const struct abi_record *record, size_t size);

struct action_handler {
	void (*run)(struct consumer *consumer, const struct event *event, const struct item *item);
	uint32_t least_values;
	/* It prints nothing, so a record with only such actions gets no line. */
	bool is_silent;
};

const struct action_handler *actions_handler(enum action_kind kind);
