/* How processes and threads are related, as /proc has it. */
#pragma once

#include "process/process.h"

/* 0 if there is no such thread. */
pid_t lineage_process_of_thread(pid_t thread);
/* False for a zombie too, unless it has threads that run on. */
bool lineage_is_alive(pid_t pid);
/* Whether the main thread has ended, and others run on. */
bool lineage_has_lost_leader(pid_t pid);

/* In kilobytes; 0 for a process whose main thread has ended. */
struct lineage_memory {
	long total, code;
};

struct lineage_memory lineage_read_memory(pid_t pid);
/* Appends the descendants of the processes in the list. */
void lineage_add_descendants(struct pid_list *list);
