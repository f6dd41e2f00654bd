/* All attachments of a run, and how the files of a process find their way among them.
 *
 * With -p and -c alone, each file is attached to for each process, and no other process is touched. In a wide run
 * (--children, --cgroup, scope=system or no target) each file is attached to once, for every process, and the engine
 * leaves out those beyond the scope. */
#pragma once

#include "attach/target_set.h"
#include "uprobe/attachment.h"

struct roster {
	struct targets *targets;
	struct attacher attacher; /* its engine is NULL until roster_attach() */
	bool is_wide;
	bool covers_machine;
	bool is_searching;             /* wide, and some description is not about one process */
	struct pid_list named;         /* the targets, and the processes whose pids descriptions have */
	struct pid_list unsettled;     /* to be examined again soon */
	struct table attachments;      /* by object and pid, in order of arrival */
	uint32_t unpatched_fork_count; /* of the targets' children, how many have been seen to */
	uint64_t next_unpatching;
	size_t unreadable_count; /* of files that could not be opened at the start */
};

void roster_init(struct roster *roster, struct targets *targets, struct demands *demands);
/* Chooses sites in every file that the targets lead to. */
int roster_gather(struct roster *roster, struct error *error);
/* Makes them live. From then on, whatever is added is live at once. */
int roster_attach(struct roster *roster, struct engine *engine, struct error *error);

/* Takes in the files that a process maps now. Unless it `is_held`, the user is told that their start was missed. */
int roster_examine(struct roster *roster, pid_t pid, bool is_held, struct error *error);
/* In a wide run, takes in a file whose process has gone already. */
int roster_add_file(struct roster *roster, struct object *object, pid_t pid, struct error *error);
/* Binds a process's attachments afresh, after an exec by another thread or the end of its main thread. */
int roster_rebind(struct roster *roster, pid_t pid, bool is_unbound, struct error *error);
/* Drops the attachments of a process that has ended. */
void roster_forget(struct roster *roster, pid_t pid);
/* Drops all attachments to a file, and the file. Returns once it is unpatched if `must_wait`. */
void roster_drop_file(struct roster *roster, struct object *object, bool must_wait);

bool roster_is_named(const struct roster *roster, pid_t pid);
/* Appends the processes that the run covers now. */
void roster_list_members(const struct roster *roster, struct pid_list *list);
bool roster_has_late_semaphores(const struct roster *roster);

/* Whether every process that was ever patched has ended. */
bool roster_is_spent(const struct roster *roster);
/* Moves all links into the set. */
void roster_take_links(struct roster *roster, struct links *links);
void roster_free(struct roster *roster);
