/* Writes a file of Chrome's trace events, for the timelines of records and of tasks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"

struct trace_events {
	struct buffer *out;
	bool has_events;
};

void trace_events_begin(struct trace_events *events, struct buffer *out);
/* Starts an event at a time in nanoseconds, and returns the buffer for the caller to add the rest and close it. */
struct buffer *trace_events_open(struct trace_events *events, char phase, uint64_t pid, uint64_t tid, uint64_t time);
void trace_events_name_process(struct trace_events *events, uint64_t pid, const char *name);
void trace_events_name_thread(struct trace_events *events, uint64_t pid, uint64_t tid, const char *name);
void trace_events_end(struct trace_events *events);
