/* Probes that let `sdttrace traceparent/tasks` follow a request through a C or C++ program, and on to the next one.
 *
 * `header` is the text of a W3C traceparent header, "00-TRACE_ID-PARENT_ID-FLAGS"; only its first 52 characters are
 * read, and it needs no NUL. The trace id names the task. The parent id names one call, so a caller makes a new one for
 * each request, and all four probes of that call are given the same header. `label` is a C string that names what the
 * thread does next.
 *
 * Each probe is one no-op instruction until it is traced. Only <sys/sdt.h> is needed, and nothing is linked. */
#ifndef SDTTRACE_TRACEPARENT_H
#define SDTTRACE_TRACEPARENT_H

#include <sys/sdt.h>

/* The barrier makes the compiler store the text before the probe, which it cannot see reading it. */
#define TRACEPARENT_PROBE_(name, header, label)                                                \
	do {                                                                                       \
		const char *traceparent_header_ = (header), *traceparent_label_ = (label);             \
		__asm__ volatile("" : : "r"(traceparent_header_), "r"(traceparent_label_) : "memory"); \
		DTRACE_PROBE2(traceparent, name, traceparent_header_, traceparent_label_);             \
		__asm__ volatile("" : : : "memory");                                                   \
	} while (0)

/* This thread starts a step of the task. From any of these probes until TRACEPARENT_END, the thread's system calls
 * belong to the task. */
#define TRACEPARENT_MARK(header, label) TRACEPARENT_PROBE_(mark, header, label)
/* This thread stops working for the task, for now or for good. */
#define TRACEPARENT_END(header) TRACEPARENT_PROBE_(end, header, "end")

/* In the caller, just before the request is written and just after the response is read. */
#define TRACEPARENT_REQUEST_SEND(header, label) TRACEPARENT_PROBE_(request__send, header, label)
#define TRACEPARENT_RESPONSE_RECEIVE(header, label) TRACEPARENT_PROBE_(response__receive, header, label)

/* In the callee, just after the request is read and just before the response is written. */
#define TRACEPARENT_REQUEST_RECEIVE(header, label) TRACEPARENT_PROBE_(request__receive, header, label)
#define TRACEPARENT_RESPONSE_SEND(header, label) TRACEPARENT_PROBE_(response__send, header, label)

#endif
