/* The inside of struct targets, for the rest of this folder. */
#pragma once

#include "follow/process_events.h"
#include "process/cgroup.h"
#include "target/command.h"
#include "target/targets.h"

/* A process of -p or -c. */
struct target {
	pid_t pid;
	int pidfd;              /* readable once it has ended; -1 after that has been seen */
	struct command command; /* its name is NULL under -p */
	bool has_failed;
	bool is_starting;        /* a command that has not been let run yet */
	struct abi_change start; /* where such a one is held */
};

struct targets {
	struct target_request request;
	struct features features;
	struct catalog catalog;
	VECTOR(struct target) processes;
	struct object_list files;
	struct cgroup cgroup; /* its folder is NULL without --cgroup */
	struct watch *watch;  /* NULL without processes, and in a listing without commands */
	struct table hooked;  /* the loaders that are hooked, and for which process */
	struct links hooks;
	struct object *last_program; /* what a command last exec'd, for messages once it has gone; or NULL */
	bool has_descendants;        /* with --children: some may still be alive */
};

/* NULL unless it is one of the processes, and has not been seen to end. */
struct target *targets_find(const struct targets *targets, pid_t pid);
/* Whether the process has ended. If so it is reaped and forgotten. */
bool targets_reap(struct targets *targets, struct target *target);
/* To be called on each change, while the process is held: makes a command wait whenever its loader has done a job. */
void targets_note_change(struct targets *targets, const struct abi_change *change);
/* Whether a process waits for us before it runs code that it has just mapped. */
bool targets_will_hold(struct targets *targets, pid_t pid);
/* Once the processes have ended, finds out whether their descendants have too. */
void targets_check_descendants(struct targets *targets);
/* Lets the commands run. With `keeps_holding`, they wait again at each exec and each load. */
int targets_release(struct targets *targets, bool keeps_holding, struct error *error);
/* Whether a command is, for now, a program that only starts another. */
bool targets_have_launcher(struct targets *targets);
