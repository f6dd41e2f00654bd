/* The tracer's side of bpf/watch: which processes are followed, what they did, and letting them go on. */
#pragma once

#include "abi/watch.h"
#include "load/features.h"
#include "process/process.h"
#include "uprobe/link.h"

struct process_events;

/* Reports the execs of the processes that are given a role, and holds them as that says. */
struct process_events *process_events_new(const struct features *features, bool has_commands, bool follows_children,
                                          const struct diagnostics *diagnostics, struct error *error);
/* Hands the links over, to be closed with others. Holds nothing after that. */
void process_events_detach(struct process_events *events, struct links *links);
/* Takes NULL. */
void process_events_free(struct process_events *events);

/* The BPF hash from pids to their roles, which is also the engine's scope. The kernel adds and removes descendants. */
int process_events_roles(const struct process_events *events);
/* The BPF hash of the threads that wait in the loader's hook. */
int process_events_waiters(const struct process_events *events);
int process_events_set_role(struct process_events *events, pid_t pid, enum abi_role role, struct error *error);
/* 0 if the process is not followed. */
unsigned process_events_role(const struct process_events *events, pid_t pid);
void process_events_forget(struct process_events *events, pid_t pid);
void process_events_list(const struct process_events *events, struct pid_list *list);
/* How many children the followed processes have had. */
uint32_t process_events_fork_count(const struct process_events *events);
bool process_events_has_namesakes(const struct process_events *events);

/* The uprobe program that reports and holds a process that runs it; -1 if none can be held. Its cookie is 0,
 * ABI_HOOK_BEFORE_MAPPING, or how far from the uprobe the loader's r_state lies. */
int process_events_hold_program(const struct process_events *events);
/* Keeps ABI_HOOK_BEFORE_MAPPING holding while the tracer acts on ABI_OVERWRITE_SIGNAL. */
void process_events_set_dropping(struct process_events *events, bool is_dropping);

/* The uprobe program of bpf/watch/traps.c, and its hash from pids to struct abi_traps. */
int process_events_trap_program(const struct process_events *events);
int process_events_traps(const struct process_events *events);
/* A followed process that has died of SIGTRAP since the last call, or 0. */
pid_t process_events_take_trapped(struct process_events *events);

/* Reports what the programs have lost since the last call. */
void process_events_report_gaps(struct process_events *events);

/* Readable when there is a change. */
int process_events_descriptor(const struct process_events *events);
/* Each change must be released. */
bool process_events_next(struct process_events *events, struct abi_change *change);
void process_events_release(struct process_events *events, const struct abi_change *change);
/* Releases all that is held or about to be, for good. */
void process_events_stop_holding(struct process_events *events);
