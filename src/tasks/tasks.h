/* `sdttrace --tasks`: merges recordings of task_mark(), task_send() and task_recv(), and reports on the tasks. */
#pragma once

#include "util/diagnostics.h"
#include "util/error.h"

struct task_report;
typedef void task_writer(struct task_report *report);

struct tasks_request {
	const char *const *files; /* "-" is standard input */
	size_t file_count;
	const char *task; /* the only one to report on, or NULL */
	task_writer *write;
	const char *output; /* a path, or NULL for standard output */
	const struct diagnostics *diagnostics;
};

/* Needs no privilege. Damage that leaves something to report is a warning on stderr, not a failure. */
int tasks_run(const struct tasks_request *request, struct error *error);
