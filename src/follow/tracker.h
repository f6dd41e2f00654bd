/* Turns the targets' execs, library loads and exits into events, and holds commands until those are dealt with. It
 * attaches no probe and changes no target: the session applies the events.
 *
 *   tracker_new, [targets_exec, tracker_hold_command], tracker_start, tracker_release_commands,
 *   [tracker_read or tracker_poll, then tracker_next and tracker_release until none is left], tracker_stop_holding */
#pragma once

#include "abi/traps.h"
#include "abi/watch.h"
#include "load/features.h"
#include "target/targets.h"
#include "uprobe/link.h"
#include "util/clock.h"

#define TRACKER_POLL_NS (50 * NANOSECONDS_PER_MILLISECOND)

enum process_event_kind {
	PROCESS_MAPPED_CODE, /* a target or a descendant has called exec or loaded a library, or seems to have */
	PROCESS_NEEDS_LOOK,  /* some process in scope has forked or mapped code; or a routine look is due */
	PROCESS_MAPPED_FILE, /* and this was the file, which is of interest even if the process has gone by now */
	PROCESS_LOST_LEADER, /* its main thread has ended before the others, and its uprobes are perf events */
	PROCESS_ENDED,       /* a target */
	PROCESSES_NEED_LOOK, /* all in scope: reports were lost, or there are none. It has no pid. */
};

struct process_event {
	enum process_event_kind kind;
	pid_t pid;
	bool is_held;        /* it waits for tracker_release() */
	bool has_new_leader; /* the exec was by another thread than the main one */
	char *path;          /* of a mapped file, in the process's root */
	uint64_t inode;
	bool is_polled;           /* it comes from tracker_poll()'s look at this one process */
	struct abi_change change; /* the tracker's own, as is the rest */
	uint64_t cpu_time;
};

/* What the session wants to hear of at a poll. */
struct tracker_interest {
	const struct pid_list *polled; /* processes to look at one by one */
	bool wants_every_process;      /* and not only those that map a file that has not been reported lately */
	bool is_sweep;                 /* once a second: look even where nothing seems to have changed */
};

struct tracker;

/* Borrows all. `features` may be NULL if there is no command and nothing will be attached; then nothing is followed. */
struct tracker *tracker_new(const struct targets *targets, struct catalog *catalog, const struct features *features,
                            const struct diagnostics *diagnostics, struct error *error);
/* Takes NULL. */
void tracker_free(struct tracker *tracker);

/* After the command's exec: returns once it is held with its libraries mapped, and none of its own code run. */
int tracker_hold_command(struct tracker *tracker, const struct target *command, struct error *error);
/* In which processes new files are wanted. */
enum tracker_search {
	TRACKER_FINDS_NOTHING,
	TRACKER_FINDS_IN_TARGETS,
	TRACKER_FINDS_IN_SCOPE,
};

/* Takes in the descendants that exist already, and listens for new files. Call it before attaching, so that nothing
 * falls between. */
int tracker_start(struct tracker *tracker, enum target_scope scope, enum tracker_search search, struct error *error);
/* Lets the commands run. With `keeps_holding`, they wait again at each exec and each load. */
int tracker_release_commands(struct tracker *tracker, bool keeps_holding, struct error *error);

/* Readable when tracker_read() has work; -1 if it never has. So are the targets' pidfds. */
int tracker_descriptor(const struct tracker *tracker);
/* Queues an event for each process that is held or has ended. It never blocks. */
void tracker_read(struct tracker *tracker);
/* Queues events for what nothing announces at once. To be called every TRACKER_POLL_NS. */
void tracker_poll(struct tracker *tracker, const struct tracker_interest *interest);
/* Queues the files that have been mapped since the last poll. */
void tracker_read_last_files(struct tracker *tracker);
/* Each event must be released, and promptly. */
bool tracker_next(struct tracker *tracker, struct process_event *event);
void tracker_release(struct tracker *tracker, struct process_event *event);
void tracker_report_gaps(struct tracker *tracker);
/* No process is held after this. */
void tracker_stop_holding(struct tracker *tracker);
/* Moves the uprobes that hold, and the tracepoints, into these sets. */
void tracker_detach(struct tracker *tracker, struct links *uprobes, struct links *tracepoints);

/* The BPF hash of the targets and their descendants, for the engine's scope; 0 if none is followed. */
int tracker_scope_map(const struct tracker *tracker);
/* Likewise, of the threads that are being held. */
int tracker_held_map(const struct tracker *tracker);
/* Appends what that holds. */
void tracker_list_followed(const struct tracker *tracker, struct pid_list *list);
/* With --children: whether some descendant may still be alive. */
bool tracker_has_descendants(const struct tracker *tracker);
/* How many children the followed processes have had. */
uint32_t tracker_fork_count(const struct tracker *tracker);
/* Whether any of those, or of their descendants, was not followed and ran the same program as its ancestor. */
bool tracker_has_left_out_namesakes(const struct tracker *tracker);
/* Whether a process waits for us before it runs code that it has just mapped. */
bool tracker_will_hold(const struct tracker *tracker, pid_t pid);
/* A uprobe program that holds a command where it runs, and reports PROCESS_MAPPED_CODE; -1 if it cannot. */
int tracker_hold_program(const struct tracker *tracker);
/* Whether a process may be waiting in a sleepable program. */
bool tracker_may_hold(const struct tracker *tracker);

/* Makes a target wait before it maps a library, while ABI_OVERWRITE_SIGNAL is pending or `is_dropping` is set. It then
 * reports PROCESS_MAPPED_CODE. Returns whether that can be done. */
bool tracker_hook_mapping(struct tracker *tracker, pid_t pid);
void tracker_set_dropping(struct tracker *tracker, bool is_dropping);
/* Has these checked when the process exits or calls exec, in place of earlier ones. */
void tracker_expect_traps(struct tracker *tracker, pid_t pid, const struct mappings *mappings,
                          const struct abi_traps *traps);
/* The index of one that was not there, or -1. */
int tracker_missing_trap(const struct tracker *tracker, pid_t pid);
/* A followed process that has died of SIGTRAP since the last call, or 0. */
pid_t tracker_take_trapped(struct tracker *tracker);

/* What a command last exec'd, for messages once it has gone; or NULL. */
struct object *tracker_last_program(const struct tracker *tracker);
/* Before the catalog drops it. */
void tracker_forget_file(struct tracker *tracker, const struct object *object);
