/* What is to be traced: running processes, commands started for the purpose, files, a cgroup, or the whole machine. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "load/features.h"
#include "util/diagnostics.h"

/* What it points to must outlive the targets. With no pid and no command, the run covers every process. */
struct target_request {
	const pid_t *pids; /* -p */
	size_t pid_count;
	char *const *const *commands; /* -c: for each, its words and a NULL */
	size_t command_count;
	const char *user;         /* --user, or NULL */
	const char *const *files; /* --file */
	size_t file_count;
	const char *cgroup; /* --cgroup, or NULL */
	bool children;      /* --children */
	bool is_listing;    /* -l: nothing will be attached */
	const struct diagnostics *diagnostics;
};

struct catalog;
struct targets;

/* Starts each command, and holds it with its libraries mapped and none of its own code run. Commands start with no
 * signal blocked and the caller's dispositions, so ignore no signal before this. `features` is NULL for a listing. */
struct targets *targets_open(const struct target_request *request, const struct features *features,
                             struct error *error);
/* Returns every file that has been looked at, after adding those that the processes map. With `is_thorough`, a run that
 * is not bound to certain processes or files searches the machine too. Failures are left for matching to report. */
const struct catalog *targets_survey(struct targets *targets, bool is_thorough);
/* For $target: the first command, else the first pid, else 0. */
pid_t targets_first_pid(const struct targets *targets);
/* Whether there were processes or commands, and all have ended; with --children, their descendants too. */
bool targets_are_gone(const struct targets *targets);
/* Whether a command has ended by a signal or with a status other than 0. */
bool targets_command_failed(const struct targets *targets);

enum command_fate {
	COMMANDS_END,    /* as dtrace has it, after exit(), an interrupt or an error: one that never ran is killed, and
	                  * one that is running gets SIGTERM */
	COMMANDS_RUN_ON, /* the tracer alone was told to go: SIGTERM, SIGHUP, or a closed output */
};

/* Takes NULL. Free the enabling first. */
void targets_close(struct targets *targets, enum command_fate fate);
