/* Tasks as graphs of events. A `struct task_set` owns all of it; a zeroed set is empty.
 *
 * Fill a set with task_set_add_recording() and task_set_add_event(), call task_set_analyse() once, then read it.
 * Nothing in the result depends on the order of the recordings, or on where a recording's clock starts. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/arena.h"
#include "util/table.h"
#include "util/vector.h"

/* The furthest that an event may lie from the first of its recording, in nanoseconds: over a year. */
#define TASK_MAX_SPAN ((int64_t)1 << 55)

enum task_clock_state {
	TASK_CLOCK_REFERENCE, /* the first of the recordings that edges join; the others are set against it */
	TASK_CLOCK_BOUNDED,   /* the true offset is within the uncertainty */
	TASK_CLOCK_ONE_WAY,   /* edges run in one direction only, so there is a bound on one side only */
	TASK_CLOCK_DRIFTING,  /* no one offset suits all edges */
};

/* What one run of sdttrace wrote. Each has a clock of its own, whatever host it names. */
struct task_recording {
	const char *path, *host;
	int64_t boot_time; /* the wall-clock time at which its clock read 0 */
	int64_t origin;    /* what its clock read at its first event */
	bool has_losses;   /* drops, faults or damaged lines */
	uint64_t fingerprint;
	uint32_t rank; /* its place in the set, once analysed */
	VECTOR(struct task_event *) events;
	struct table programs; /* pid -> the first name that it had */

	struct task_recording *reference;
	enum task_clock_state clock;
	int64_t offset; /* add it to a time to get the reference recording's time */
	int64_t uncertainty;
};

/* A thread or an entity. */
struct task_lane {
	struct task_recording *recording;
	const char *entity; /* NULL for a thread */
	uint32_t pid, tid;  /* the tid is 0 for an entity */
};

/* The events of one task in one lane. */
struct task_strand {
	struct task_strand *next;
	const struct task_lane *lane;
	struct task_event *first, *last;
	uint32_t number; /* within the task */
};

enum task_event_kind {
	TASK_MARK,
	TASK_SEND,
	TASK_RECV,
	TASK_INTERLUDE, /* a mark labelled "(NAME)": the lane turns to something else, such as a GC or a system call */
	TASK_RESUME,    /* a mark labelled "()": it turns back */
};

enum task_edge_kind {
	TASK_EDGE_MESSAGE,
	TASK_EDGE_START,    /* an entity's first mark, after an event on the same thread */
	TASK_EDGE_INFERRED, /* a receive with no send, whose key says what its sender had received */
};

enum task_flaw {
	TASK_NO_RECEIVE = 1 << 0,
	TASK_NO_SEND = 1 << 1,
	TASK_DUPLICATE = 1 << 2,
	TASK_CYCLE = 1 << 3,
	TASK_LOSSES = 1 << 4,
	TASK_UNJOINED = 1 << 5,
	TASK_FLAW_COUNT = 6,
};

struct task_event {
	int64_t time; /* since its recording's origin; once analysed, since the start of its task */
	struct task *task;
	const struct task_lane *lane;
	const char *key; /* NULL for a mark */
	const char *label;
	const char *activity; /* what the lane does from here to its next event */
	struct task_strand *strand;
	struct task_event *previous, *next;       /* in the strand */
	struct task_event *cause;                 /* the other end of the edge that leads here */
	struct task_event *effects, *next_effect; /* the events whose cause this is */
	struct task_event *awaited;               /* on the critical path: the event before it there */
	uint32_t tid;
	uint32_t number; /* its index in the task's events, once analysed */
	uint8_t kind;    /* enum task_event_kind */
	uint8_t edge;    /* enum task_edge_kind, if it has a cause */
	uint8_t flaws;
	bool is_critical;
};

enum task_step_kind {
	TASK_WORK,
	TASK_TRANSIT,  /* or in a queue */
	TASK_UNTRACED, /* waiting for something that was not recorded */
	TASK_STEP_KIND_COUNT,
};

/* A stretch of a critical path. */
struct task_step {
	enum task_step_kind kind;
	int64_t start, duration;
	const struct task_event *from; /* work: names the activity and the lane; transit: the send; untraced: NULL */
	const struct task_event *to;   /* transit and untraced: the event that was waited for; work: NULL */
};

struct task {
	const char *id;
	VECTOR(struct task_event *) events; /* once analysed, every event stands after all that led to it */
	struct task_strand *strands;
	VECTOR(struct task_step) path; /* from start to end; the durations add up to the task's */
	int64_t start;                 /* wall-clock time */
	int64_t duration;
	int64_t time_in[TASK_STEP_KIND_COUNT];
	unsigned flaws; /* a task with any is incomplete */
};

struct task_set {
	struct arena arena;
	struct table tasks_by_id, lanes, labels;
	VECTOR(struct task_recording *) recordings;
	VECTOR(struct task *) tasks; /* once analysed: slowest first */
};

/* One recorded action. The set copies what it keeps. */
struct task_record {
	enum task_event_kind kind; /* mark, send or receive */
	int64_t time;
	uint32_t pid, tid;
	const char *entity; /* or NULL */
	const char *task, *key, *label;
	const char *program; /* NULL or empty if unknown */
};

struct task_recording *task_set_add_recording(struct task_set *set, const char *path, const char *host);
/* In the order of recording. Returns false, and adds nothing, if the time is beyond TASK_MAX_SPAN. */
bool task_set_add_event(struct task_set *set, struct task_recording *recording, const struct task_record *record);
void task_set_analyse(struct task_set *set);
void task_set_free(struct task_set *set);

/* NULL if unknown. */
const char *task_lane_program(const struct task_lane *lane);

static inline bool task_event_is_aside(const struct task_event *event)
{
	return event->kind == TASK_INTERLUDE || event->kind == TASK_RESUME;
}

/* A hash that is the same in every run, for ordering and for identifiers. */
uint64_t task_digest(uint64_t digest, const char *text, uint64_t number);
