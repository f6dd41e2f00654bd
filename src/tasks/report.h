/* What the formats of --tasks share: the tasks to write, the way out, and the words for things. */
#pragma once

#include "output/sink.h"
#include "tasks/roles.h"
#include "util/buffer.h"

struct task_report {
	const struct task_set *set;
	struct {
		struct task *const *items;
		size_t count;
	} tasks;        /* slowest first */
	bool is_picked; /* the user asked for this one task */
	struct sink sink;
	struct buffer *out; /* the sink's pending bytes */
	struct buffer phrase;
};

/* The tree of a picked task, or else the listing. */
void task_write_text(struct task_report *report);
void task_write_listing(struct task_report *report);
void task_write_tree(struct task_report *report);
void task_write_json(struct task_report *report);
void task_write_trace(struct task_report *report);
void task_write_dot(struct task_report *report);
void task_write_otlp(struct task_report *report);

/* Has `write` fill the file at `path`, or standard output if that is NULL. */
int task_report_write(struct task_report *report, void (*write)(struct task_report *report), const char *path,
                      struct error *error);
/* Ends a line, and passes `out` on to the file when enough has gathered. */
void task_report_line(struct task_report *report);
/* Appends `prefix` as it is, and the text as a JSON string. */
void task_report_string(struct task_report *report, const char *prefix, const char *text);
/* Appends the text so that a terminal shows it on one line, and pads it to `width`. */
void task_report_text(struct task_report *report, const char *text, size_t width);

/* Each of these returns text that is not yet escaped, and is valid until the next of them is called. */
const char *task_describe_process(struct task_report *report, const struct task_lane *lane);
const char *task_describe_lane(struct task_report *report, const struct task_lane *lane);
const char *task_describe_step(struct task_report *report, const struct task_step *step);
const char *task_describe_roles(struct task_report *report, struct step_roles roles);
const char *task_describe_flaws(struct task_report *report, unsigned flaws);

struct task_duration {
	char text[32];
};

struct task_duration task_describe_duration(double nanoseconds);
/* The lane that a step's time is charged to: the one at work, or the one that waits. */
const struct task_lane *task_step_lane(const struct task_step *step);
const char *task_step_kind_name(enum task_step_kind kind);
const char *task_event_kind_name(enum task_event_kind kind);
/* `bit` counts from 0 to TASK_FLAW_COUNT. */
const char *task_flaw_name(unsigned bit);

/* The steps of the same kind and roles, added up over critical paths. */
struct task_total {
	struct step_roles roles;
	const struct task_step *heaviest; /* one of them, in the lane that holds most of the time */
	double time, heaviest_time;
	size_t task_count, lane_count;
	size_t number;
	const struct task *last_task;
};

struct task_totals {
	VECTOR(struct task_total) steps; /* largest first; the caller frees the vector */
	double time;
};

struct task_totals task_add_up(struct task *const *tasks, size_t count);
