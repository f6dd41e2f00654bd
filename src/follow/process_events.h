/* The tracer's side of bpf/watch: which processes are followed, what they did, and letting them go on. */
#pragma once

#include "abi/watch.h"
#include "load/features.h"
#include "process/process.h"
#include "uprobe/link.h"
#include "util/diagnostics.h"

struct watch;

/* Reports the execs of the processes that are given a role, and holds them as that says. */
struct watch *watch_new(const struct features *features, bool has_commands, bool follows_children,
                        const struct diagnostics *diagnostics, struct error *error);
/* Only keeps a map like the engine's scope up to date, as its processes fork and exit. */
struct watch *watch_new_family(int scope_map, const struct diagnostics *diagnostics, struct error *error);
/* Takes NULL. Hands the links over, to be closed with others. Holds nothing after that. */
void watch_detach(struct watch *watch, struct links *links);
/* Takes NULL. */
void watch_free(struct watch *watch);

int watch_set_role(struct watch *watch, pid_t pid, enum abi_role role, struct error *error);
/* 0 if the process is not followed. */
unsigned watch_role(const struct watch *watch, pid_t pid);
void watch_forget(struct watch *watch, pid_t pid);
void watch_list(const struct watch *watch, struct pid_list *list);
/* How many children the followed processes have had. */
uint32_t watch_fork_count(const struct watch *watch);

/* Has a process (or with pid 0, each that has a role) held when it comes to that offset. `state_distance` is 0, or how
 * far from there the loader's r_state lies. */
int watch_add_hook(struct watch *watch, struct links *links, const struct object *object, pid_t pid, uint64_t offset,
                   int64_t state_distance, struct error *error);

/* Reports what the programs have lost since the last call. Takes NULL. */
void watch_report_gaps(struct watch *watch);

/* Readable when there is a change. */
int watch_descriptor(const struct watch *watch);
/* Each change must be released. */
bool watch_next(struct watch *watch, struct abi_change *change);
void watch_release(struct watch *watch, const struct abi_change *change);
/* Releases all that is held or about to be, for good. Takes NULL. */
void watch_stop_holding(struct watch *watch);
