/* What /proc/PID/status says: whether a process lives, how much it maps, and how it is related to others. */
#pragma once

#include "process/process.h"

/* All zero if there is no such process or thread. */
struct proc_status {
	pid_t process; /* Tgid: the process that the thread belongs to */
	pid_t parent;
	pid_t own_pid; /* as it knows itself, in its own pid namespace */
	uid_t owner;   /* for files */
	long thread_count;
	long total_kib, code_kib; /* mapped; 0 once the main thread has ended */
	bool is_zombie;           /* the main thread */
};

struct proc_status proc_status_read(pid_t pid);
/* False for a zombie too, unless it has threads that run on. */
bool process_is_alive(pid_t pid);
/* Whether the main thread has ended, and others run on. */
bool process_has_lost_leader(pid_t pid);
/* Appends the descendants of the processes in the list. */
void process_add_descendants(struct pid_list *list);
