/* What a live run or a replay hands to a format. A format is one file that defines its methods, and a row in
 * cli/formats.c. */
#pragma once

#include "output/run.h"
#include "output/sink.h"
#include "output/text.h"

/* It lasts as long as the output. */
struct probe_label {
	uint32_t id;
	struct probe_names names;
	const char *full_name;  /* provider:module:function:name */
	const char *short_name; /* function:name */
};

/* One of several recordings that are merged. */
struct host {
	const char *name;
	uint32_t number; /* from 0 */
};

/* One record: what one clause recorded in one firing. */
struct event {
	const struct probe_label *probe;
	uint32_t cpu, pid, tid;
	uint64_t time;                      /* CLOCK_MONOTONIC, if the format needs context */
	const struct value *entity;         /* or NULL */
	bool follows;                       /* the same firing made a record before this one */
	const char *execname, *thread_name; /* NULL if unknown */
	const struct host *host;            /* NULL unless several recordings are merged */
};

/* What an action printed. A recording has this in place of the action's format and types. */
struct printed {
	struct value text;   /* as under -q */
	struct value padded; /* without -q */
	struct value values; /* the members of the JSON array of its values; empty if an earlier action has them all */
};

/* One action of a record: the default action, trace(), tracemem(), print(), printf(), exit() or a task action. */
struct item {
	const struct action *action;
	const struct value *values;
	size_t count;
	const struct printed *printed; /* from a recording; else NULL */
	const char *const *names;      /* of the values, from a recording; else NULL */
};

/* A clear(), or a trunc() of all rows, of an aggregation that printa() has printed. */
struct reset {
	const char *name;
	bool keeps_keys;                /* it is a clear() */
	const struct report *unprinted; /* the rows that it ends, if they have changed since that printa(); or NULL */
};

/* What was aggregated in one --interval: a report for each aggregation that was updated. */
struct interval {
	uint64_t start;
	struct results results;  /* the summary has its end, and the counts so far */
	const struct host *host; /* as in an event */
};

struct fault {
	const char *file;
	uint32_t line;
	const char *kind;    /* a stable name, such as "bad_address" */
	const char *message; /* as on stderr */
};

struct loss {
	const char *kind;   /* a stable name, such as "aggregation" */
	const char *option; /* the one to raise */
	uint64_t count;     /* since the last report */
	uint64_t time;
};

/* A number that may only be known to lie in a range, as a percentile does. */
struct estimate {
	bool exists;
	long double low, high; /* exact for every 64-bit integer */
};

struct verdict {
	const char *expectation;
	const char *actual;
	bool holds;
	struct estimate left, right;
};

struct output {
	const struct output_methods *methods;
	struct sink sink;
	struct style style;
	const struct run_info *run;
	const struct diagnostics *diagnostics;
	void *state; /* the format's own: state_size bytes, zeroed at first */
};

/* Any method may be NULL. They write to the sink, which keeps the failures. */
struct output_methods {
	size_t state_size;
	enum sink_mode sink_mode;
	bool needs_context; /* records must carry their time and entity: the code generator's `record_context` */
	bool is_binary;
	bool is_plain_text;   /* the commands of system() may write to stdout too */
	bool escapes_itself;  /* its text is harmless on a terminal as it is */
	bool allows_freopen;  /* and ftruncate(); `start` is then called for each new or emptied file */
	bool is_cumulative;   /* shows totals, not each printa(): see docs/output.md */
	uint64_t interval_ns; /* if not 0, the totals are due this often by default, and not only at the end */

	void (*start)(struct output *output);
	void (*begin_record)(struct output *output, const struct event *event);
	void (*item)(struct output *output, const struct event *event, const struct item *item);
	void (*printa)(struct output *output, const struct event *event, const struct report *report);
	void (*reset)(struct output *output, const struct reset *reset);
	void (*end_record)(struct output *output, const struct event *event);
	void (*fault)(struct output *output, const struct event *event, const struct fault *fault);
	void (*loss)(struct output *output, const struct loss *loss);
	void (*gap)(struct output *output, const struct gap *gap, uint64_t time);
	void (*interval)(struct output *output, const struct interval *interval);
	void (*interrupted)(struct output *output);
	/* At the end: an aggregation that has changed since printa() last printed it. */
	void (*unprinted)(struct output *output, const struct report *report, uint64_t time);
	/* The aggregations that are left to print. None of them is empty. */
	void (*totals)(struct output *output, const struct results *results);
	void (*verdict)(struct output *output, const struct verdict *verdict);
	void (*finish)(struct output *output, const struct summary *summary);
	/* For --diff, which calls no other method but `free`. */
	void (*diff)(struct output *output, const struct results *before, const struct results *after);
	void (*free)(struct output *output);
};

extern const struct output_methods text_methods, json_methods, prometheus_methods, folded_methods, flamegraph_methods,
	pprof_methods, trace_methods, top_methods;

#define OUTPUT_CALL(output, method, ...) \
	((output)->methods->method ? (output)->methods->method((output), ##__VA_ARGS__) : (void)0)

/* Opens the sink of an output whose style, run and diagnostics are set. NULL is stdout. */
int output_open(struct output *output, const struct output_methods *methods, const char *path, struct error *error);
/* Begins the file that the sink has just opened. */
void output_start(struct output *output);
/* Also takes an output that was never opened. */
void output_free(struct output *output);

/* Says on stderr that a clause was abandoned. */
void output_say_fault(struct output *output, const struct event *event, const struct fault *fault);

/* Copies the names, of which any may be NULL, into the arena. */
struct probe_label *probe_label_new(struct arena *arena, uint32_t id, const struct probe_names *names);
/* Appends bytes that are equal for two events exactly when they share `self`: the entity if any, else the thread. */
void event_add_self(struct buffer *key, const struct event *event);
/* "mark", "send" or "recv"; NULL if it is no task action. */
const char *action_task_name(enum action_kind kind);
/* Appends what the item prints, without the record's columns. */
void item_add_text(struct buffer *out, const struct style *style, const struct event *event, const struct item *item);
/* Room for "argN". */
enum {
	ARGUMENT_NAME_SIZE = 24
};
/* The name of an argument that a clause with no body prints: the declared one, or argN, which is written to `room`. */
const char *item_argument_name(const struct event *event, const struct item *item, size_t index,
                               char room[ARGUMENT_NAME_SIZE]);
