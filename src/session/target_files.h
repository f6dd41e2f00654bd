/* The files of what is traced, with probes or without, as they are when the script is compiled. */
#pragma once

#include "process/process.h"
#include "target/targets.h"

/* Zero it, and set the first two members, which are borrowed. `targets` may be NULL. */
struct target_files {
	const struct targets *targets;
	struct catalog *catalog;
	struct object_list list;
	struct pid_list processes; /* that were looked at */
	bool is_listed;
};

/* Each target's program comes before its libraries, and the files of --file come last. */
const struct object_list *target_files_get(struct target_files *files);
void target_files_free(struct target_files *files);
