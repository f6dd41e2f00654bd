/* What the consumer hands to a format. A format is one file that defines its methods, and a row in formats.c. */
#pragma once

#include "output/formats.h"
#include "output/report.h"
#include "output/sink.h"
#include "output/text.h"
#include "util/diagnostics.h"

/* It lasts as long as the output. */
struct probe_label {
	uint32_t id;
	struct probe_names names;
	const char *full_name;  /* provider:module:function:name */
	const char *short_name; /* function:name */
};

/* One record: what one clause recorded in one firing. */
struct event {
	const struct probe_label *probe;
	uint32_t cpu, pid, tid;
	uint64_t time;              /* CLOCK_MONOTONIC, if the format needs context */
	const struct value *entity; /* or NULL */
	bool follows;               /* the same firing made a record before this one */
};

/* One action of a record: the default action, trace(), tracemem(), print(), printf(), exit() or a task action. */
struct item {
	const struct action *action;
	const struct value *values;
	size_t count;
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
};

struct summary {
	uint64_t records, drops, faults, cut_strings, gaps;
};

struct verdict {
	const char *expectation;
	const char *actual;
	bool holds;
};

struct output {
	const struct output_methods *methods;
	struct sink sink;
	struct style style;
	const char *version, *title;
	const struct diagnostics *diagnostics;
	void *state; /* the format's own: state_size bytes, zeroed at first */
};

/* Any method may be NULL. They write to the sink, which keeps the failures. */
struct output_methods {
	size_t state_size;
	enum sink_mode sink_mode;
	bool is_plain_text;   /* the commands of system() may write to stdout too */
	bool escapes_itself;  /* its text is harmless on a terminal as it is */
	bool allows_freopen;  /* and ftruncate(); `start` is then called for each new or emptied file */
	bool is_cumulative;   /* shows totals, not each printa(): see docs/output.md */
	uint64_t interval_ns; /* if not 0, the totals are due this often by default, and not only at the end */

	void (*start)(struct output *output);
	void (*begin_record)(struct output *output, const struct event *event);
	void (*item)(struct output *output, const struct event *event, const struct item *item);
	void (*printa)(struct output *output, const struct event *event, const struct report *report);
	void (*end_record)(struct output *output, const struct event *event);
	void (*fault)(struct output *output, const struct event *event, const struct fault *fault);
	void (*loss)(struct output *output, const struct loss *loss);
	void (*gap)(struct output *output, const struct gap *gap);
	void (*interrupted)(struct output *output);
	/* The aggregations that are left to print, one in each report, and none of them empty. */
	void (*totals)(struct output *output, const struct report *reports, size_t count, const struct summary *summary);
	void (*verdict)(struct output *output, const struct verdict *verdict);
	void (*finish)(struct output *output, const struct summary *summary);
	void (*free)(struct output *output);
};

extern const struct output_methods text_methods, json_methods, prometheus_methods, folded_methods, flamegraph_methods,
	trace_methods;

#define OUTPUT_CALL(output, method, ...) \
	((output)->methods->method ? (output)->methods->method((output), ##__VA_ARGS__) : (void)0)

/* Begins the file that the sink has just opened. */
void output_start(struct output *output);

/* Appends bytes that are equal for two events exactly when they share `self`: the entity if any, else the thread. */
void event_add_self(struct buffer *key, const struct event *event);
/* Appends what the item prints, without the record's columns. */
void item_add_text(struct buffer *out, const struct style *style, const struct event *event, const struct item *item);
/* Room for "argN". */
enum {
	ARGUMENT_NAME_SIZE = 24
};
/* The name of an argument that a clause with no body prints: the declared one, or argN, which is written to `room`. */
const char *event_argument_name(const struct event *event, size_t index, char room[ARGUMENT_NAME_SIZE]);
