/* The inside of a tracker, for the files that implement tracker.h: holds.c has what concerns holding commands. */
#pragma once

#include "follow/code_poll.h"
#include "follow/loader_hooks.h"
#include "follow/mmap_events.h"
#include "follow/process_events.h"
#include "follow/tracker.h"

struct tracker {
	const struct targets *targets;
	struct catalog *catalog;
	const struct diagnostics *diagnostics;
	struct process_events *events; /* NULL if no process is followed */
	VECTOR(struct process_event) queue;
	size_t next_event;

	/* holds.c */
	struct loader_hooks hooks;
	VECTOR(struct abi_change) starting; /* where each command is held until it is first let run */
	bool holds_descendants;             /* that needs sleepable programs */
	struct object *last_program;

	/* libc_hooks.c */
	struct table libc_hooks; /* which library of which process has which program; NULL if that is of no use */
	bool holds_running;      /* a -p process can be held without being stopped, while uprobes are removed */

	/* tracker.c */
	enum target_scope scope;
	bool finds_files, has_descendants;
	bool uses_perf_events; /* for uprobes. They end with the main thread, which a uprobe_multi link outlives. */
	struct code_poll poll;
	struct mmap_events *mmaps; /* if it finds files, and the kernel allows it */
	struct table seen_files;   /* those reported lately */
	struct table execs;        /* the pids that have exec'd since the last poll, and may have ended by the next */
};

/* After an exec. Returns whether the process is going to be held again before it runs any code of its own. */
bool tracker_hook_loader(struct tracker *tracker, pid_t pid, bool has_new_leader);
/* After an exec by another thread than the main one, to which the hooks were bound. */
void tracker_renew_libc_hooks(struct tracker *tracker, pid_t pid);
