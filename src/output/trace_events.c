/* The frame of a trace-event file, and the members that all its events have. */
#include "output/trace_events.h"

#include "output/digits.h"
#include "output/json.h"

void trace_events_begin(struct trace_events *events, struct buffer *out)
{
	*events = (struct trace_events){.out = out};
	buffer_add_string(out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
}

struct buffer *trace_events_open(struct trace_events *events, char phase, uint64_t pid, uint64_t tid, uint64_t time)
{
	struct buffer *out = events->out;

	buffer_add_string(out, events->has_events ? ",\n{\"ph\":" : "\n{\"ph\":");
	events->has_events = true;
	json_write_string(out, &phase, 1);
	JSON_FIELD(out, "pid");
	digits_add_unsigned(out, pid);
	JSON_FIELD(out, "tid");
	digits_add_unsigned(out, tid);
	JSON_FIELD(out, "ts");
	digits_add_microseconds(out, time);
	return out;
}

static void write_name(struct trace_events *events, const char *kind, uint64_t pid, uint64_t tid, const char *name)
{
	struct buffer *out = trace_events_open(events, 'M', pid, tid, 0);

	buffer_format(out, ",\"name\":\"%s\",\"cat\":\"__metadata\",\"args\":{\"name\":", kind);
	json_write_text(out, name);
	buffer_add_string(out, "}}");
}

void trace_events_name_process(struct trace_events *events, uint64_t pid, const char *name)
{
	write_name(events, "process_name", pid, 0, name);
}

void trace_events_name_thread(struct trace_events *events, uint64_t pid, uint64_t tid, const char *name)
{
	write_name(events, "thread_name", pid, tid, name);
}

void trace_events_end(struct trace_events *events)
{
	buffer_add_string(events->out, "\n]}\n");
}
