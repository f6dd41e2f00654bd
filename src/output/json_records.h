/* The `record` lines of --format json. A record's line is built from its actions, and written at its end. */
#pragma once

#include "output/output.h"

/* The fields that are the same in every record of one thread and probe. */
struct json_origin {
	const struct probe_label *probe;
	uint32_t pid, tid;
	struct buffer names, text;
};

/* One action of the record at hand. Its text and its details start where those of the one before end. */
struct json_action {
	const char *name;
	bool has_text;
	size_t text_end, details_end;
};

/* The format's state. */
struct json_records {
	struct json_origin origins[256]; /* a cache */
	struct settings settings;        /* as last written; setopt() can change them */
	struct buffer scratch;
	/* The parts of the record at hand */
	struct buffer values, tasks, text, rows, details;
	VECTOR(struct json_action) actions;
	uint64_t time;
	bool has_exit;
	int64_t exit_status;
};

/* The methods of the same names. */
void json_begin_record(struct output *output, const struct event *event);
void json_add_item(struct output *output, const struct event *event, const struct item *item);
void json_add_printa(struct output *output, const struct event *event, const struct report *report);
void json_add_reset(struct output *output, const struct reset *reset);
void json_end_record(struct output *output, const struct event *event);
void json_free_records(struct output *output);

/* Appends the members that say when and where a probe fired. */
void json_write_context(struct output *output, const struct event *event);
