/* What is to be traced: running processes, commands started for the purpose, files, a cgroup, or the whole machine.
 * It starts and ends commands, and knows nothing of probes. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "process/cgroup.h"
#include "util/diagnostics.h"

/* What it points to must outlive the targets. */
struct target_request {
	const pid_t *pids; /* -p */
	size_t pid_count;
	char *const *const *commands; /* -c: for each, its words and a NULL */
	size_t command_count;
	const char *user;         /* --user, or NULL */
	const char *const *files; /* --file */
	size_t file_count;
	const char *cgroup;   /* --cgroup, or NULL */
	bool children;        /* --children */
	bool loads_companion; /* --companion */
	bool ignores_sigchld; /* the commands are to start with it ignored, as they would have without sdttrace */
};

/* In which processes firings count. In the first, uprobes are put into those processes alone. In the others each file
 * is attached to once, for every process that maps it, and the kernel leaves out the firings beyond the scope. */
enum target_scope {
	TARGET_PROCESSES,   /* -p and -c */
	TARGET_DESCENDANTS, /* with --children */
	TARGET_CGROUP,
	TARGET_MACHINE, /* no process and no cgroup is given, or -x scope=system */
};

/* A process of -p or -c. */
struct target {
	pid_t pid;
	int pidfd;           /* readable once it has ended; -1 once it is reaped */
	const char *command; /* its first word; NULL under -p */
	int wait_status;     /* of a command that is reaped */
};

enum command_fate {
	COMMANDS_END,    /* as dtrace has it, after exit(), an interrupt or an error: one that never ran is killed, and
	                  * one that is running gets SIGTERM */
	COMMANDS_RUN_ON, /* the tracer alone was told to go: SIGTERM, SIGHUP, or a closed output */
};

struct targets;

/* Forks each command, which then waits for targets_exec(). Commands start with no signal blocked and the caller's
 * dispositions, so ignore no signal before this. The files belong to the catalog. */
struct targets *targets_open(const struct target_request *request, struct catalog *catalog, struct error *error);
/* Takes NULL. */
void targets_close(struct targets *targets, enum command_fate fate);

/* The first for NULL, and NULL after the last. Commands come first. */
const struct target *targets_next(const struct targets *targets, const struct target *previous);
#define targets_each(target, targets)                                           \
	for (const struct target *target = targets_next((targets), NULL); (target); \
	     (target) = targets_next((targets), (target)))
/* NULL unless it is one of the processes, and is not reaped. */
const struct target *targets_find(const struct targets *targets, pid_t pid);
/* For $target: the first command, else the first pid, else 0. */
pid_t targets_first_pid(const struct targets *targets);
const struct target_request *targets_request(const struct targets *targets);
enum target_scope targets_scope(const struct targets *targets, bool system_scope);
const struct object_list *targets_files(const struct targets *targets);
/* NULL without --cgroup. */
const struct cgroup *targets_cgroup(const struct targets *targets);
/* Whether there were processes, and all are reaped. */
bool targets_are_gone(const struct targets *targets);
/* Whether a command has ended by a signal or with a status other than 0. */
bool targets_command_failed(const struct targets *targets);

/* Lets a command call exec, and returns when it has. */
int targets_exec(struct targets *targets, pid_t pid, struct error *error);
/* The commands have been let run their own code, so none is killed outright any more. */
void targets_note_running(struct targets *targets);
/* For a process that has ended. Says so if it is a command, and died of a signal. */
void targets_reap(struct targets *targets, pid_t pid, const struct diagnostics *diagnostics);
/* The same for each command that has ended by now. */
void targets_reap_commands(struct targets *targets, const struct diagnostics *diagnostics);
/* Before the catalog drops it. */
void targets_forget_file(struct targets *targets, const struct object *object);
