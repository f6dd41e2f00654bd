/* The cgroup that --cgroup names, and the processes in it. */
#pragma once

#include "process/process.h"

struct cgroup {
	char *folder;
	uint64_t id;
	uint64_t top_id; /* of the cgroup at the top of the mount, which in a container is not the root */
	int depth;       /* below that */
};

/* `name` is a folder of the cgroup2 file system, a path as /proc/PID/cgroup shows it, or a system unit's name. */
int cgroup_find(struct cgroup *cgroup, const char *name, struct error *error);
/* Appends the processes at or under it. */
void cgroup_list(const struct cgroup *cgroup, struct pid_list *list);
void cgroup_free(struct cgroup *cgroup);
