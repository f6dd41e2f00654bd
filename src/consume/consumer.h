/* Reads what a running script produces, acts on it, and writes it out in one of the formats.
 *
 *   consumer_new, fire BEGIN, consumer_poll at every turn of the main loop,
 *   engine_stop, consumer_poll, fire END, consumer_finish, consumer_free
 *
 * A call fails with -EPIPE when the reader of the output has gone, as after `| head`: stop tracing and say nothing.
 * Any other failure, such as a full disk, is an error to print. The caller must ignore SIGPIPE. */
#pragma once

#include "codegen/record_schema.h"
#include "load/engine.h"
#include "output/formats.h"
#include "output/names.h"
#include "util/journal.h"

struct consumer_options {
	const struct output_format *format;
	const char *path;     /* -o, or NULL for stdout. Text is appended, as dtrace does; other formats replace the file */
	uint64_t interval_ns; /* between rewrites of a prometheus file; 0 for the default */
	const char *version;  /* sdttrace's own */
	const char *title;    /* what is being traced, in a few words, for the head of a picture; or NULL */
	struct name_source names;
	const struct journal *journal;   /* takes the messages, and has the gaps to write */
	const char *const *expectations; /* the texts of --expect */
	size_t expectation_count;
};

struct consumer_counts {
	uint64_t records, drops, faults, gaps;
	size_t failed_expectations; /* known after consumer_finish() */
};

struct consumer;

/* Checks one --expect against the program, so that a malformed one is refused before anything is started. */
int consumer_check_expectation(const struct record_schema *schema, const char *text, struct error *error);

/* Opens the output. The schema and the engine are borrowed; the settings are copied, since setopt() changes them. */
struct consumer *consumer_new(const struct record_schema *schema, const struct settings *settings,
                              struct engine *engine, const struct consumer_options *options, struct error *error);
void consumer_free(struct consumer *consumer);

/* Handles the records that are waiting, drains aggregations and reports drops if that is due, and flushes the output.
 * Call it when engine_wake_descriptor() is readable, and on a timer. Returns the number of records. */
long consumer_poll(struct consumer *consumer, struct error *error);
/* Tracing was ended by SIGINT: text gets a newline, to step past the ^C. Call it before END fires. */
void consumer_interrupted(struct consumer *consumer);
/* Handles the last records, prints the remaining aggregations and the last drops, checks the expectations, and closes
 * the output. */
int consumer_finish(struct consumer *consumer, struct error *error);

/* Totals so far, for --strict and the status line. Cut strings are neither drops nor faults. */
struct consumer_counts consumer_counts(const struct consumer *consumer);
