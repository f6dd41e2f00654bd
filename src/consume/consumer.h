/* Reads what a running script produces, acts on it, and writes it out in one of the formats.
 *
 *   consumer_new, fire BEGIN, consumer_poll at every turn of the main loop,
 *   engine_stop, consumer_poll, fire END, consumer_finish, consumer_free
 *
 * A call fails with -EPIPE when the reader of the output has gone, as after `| head`: stop tracing and say nothing.
 * Any other failure, such as a full disk, is an error to print. The caller must ignore SIGPIPE. */
#pragma once

#include "codegen/record_schema.h"
#include "expect/expect.h"
#include "load/engine.h"
#include "util/journal.h"

struct consumer_options {
	const struct output_methods *methods;
	const char *format_name;
	const char *path;     /* -o, or NULL for stdout. Text is appended, as dtrace does; other formats replace the file */
	uint64_t interval_ns; /* --interval, or 0 */
	const char *version;  /* sdttrace's own */
	const char *title;    /* the script, in a few words */
	const char *command;  /* what is traced, likewise */
	struct name_source names;
	const struct journal *journal;     /* takes the messages, and has the gaps to write */
	struct expectations *expectations; /* parsed by consumer_parse_expectations(), and checked at the end */
};

struct consumer;

/* Parses them against the program, so that a malformed one is refused before anything is started. */
int consumer_parse_expectations(const struct record_schema *schema, struct expectations *expectations,
                                struct error *error);

/* Opens the output. The schema and the engine are borrowed; the settings are copied, since setopt() changes them. */
struct consumer *consumer_new(const struct record_schema *schema, const struct settings *settings,
                              struct engine *engine, const struct consumer_options *options, struct error *error);
void consumer_free(struct consumer *consumer);

/* Handles the records that are waiting, drains aggregations and reports drops if that is due, and flushes the output.
 * Call it when engine_wake_descriptor() is readable, and on a timer. Returns the number of records. */
long consumer_poll(struct consumer *consumer, struct error *error);
/* The nanoseconds after which a poll would end an --interval. */
uint64_t consumer_time_to_interval(const struct consumer *consumer);
/* Tracing was ended by SIGINT: text gets a newline, to step past the ^C. Call it before END fires. */
void consumer_interrupted(struct consumer *consumer);
/* Handles the last records, prints the remaining aggregations and the last drops, checks the expectations, and closes
 * the output. */
int consumer_finish(struct consumer *consumer, struct error *error);

/* The counts so far. Cut strings are neither drops nor faults. */
struct summary consumer_summary(const struct consumer *consumer);
