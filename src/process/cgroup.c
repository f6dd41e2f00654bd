/* Finding a cgroup by name, and walking its members. */
#include "process/cgroup.h"

#include <errno.h>
#include <fts.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool is_cgroup(const char *path)
{
	struct statfs system;
	struct stat status;

	return statfs(path, &system) == 0 && system.f_type == CGROUP2_SUPER_MAGIC && stat(path, &status) == 0 &&
	       S_ISDIR(status.st_mode);
}

static char *find_under_mounts(const char *name)
{
	static const char *const parents[] = {"", "system.slice/"};
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char *folder = NULL;

	while (mounts && !folder && (mount = getmntent(mounts))) {
		for (size_t i = 0; i < ARRAY_SIZE(parents) && !folder && strcmp(mount->mnt_type, "cgroup2") == 0; i++) {
			char *path = memory_format("%s/%s%s", mount->mnt_dir, parents[i], name);
			if (is_cgroup(path))
				folder = realpath(path, NULL);
			free(path);
		}
	}
	if (mounts)
		endmntent(mounts);
	return folder;
}

static void find_top(struct cgroup *cgroup)
{
	char *path = memory_string(cgroup->folder), *slash;
	struct stat top = {0};

	for (cgroup->depth = -1; is_cgroup(path) && (slash = strrchr(path, '/')); *slash = '\0') {
		stat(path, &top);
		cgroup->depth++;
	}
	cgroup->top_id = top.st_ino;
	free(path);
}

int cgroup_find(struct cgroup *cgroup, const char *name, struct error *error)
{
	struct stat status;

	cgroup->folder = is_cgroup(name) ? realpath(name, NULL) : *name ? find_under_mounts(name) : NULL;
	if (!cgroup->folder || stat(cgroup->folder, &status) < 0)
		return error_set(error, ENOENT,
		                 "--cgroup: '%s' is no cgroup of the unified (cgroup2) hierarchy\n"
		                 "  give its folder, the path after 0:: in /proc/PID/cgroup, or a unit such as nginx.service",
		                 name);
	cgroup->id = status.st_ino;
	find_top(cgroup);
	return 0;
}

static void list_members(const char *folder, struct pid_list *list)
{
	char *path = memory_format("%s/cgroup.procs", folder);
	FILE *file = fopen(path, "re");
	char line[32];

	while (file && fgets(line, sizeof(line), file)) {
		pid_t pid = (pid_t)strtol(line, NULL, 10);
		if (pid > 0) /* 0 stands for one that is outside our pid namespace */
			vector_push(&list->pids, pid);
	}
	if (file)
		fclose(file);
	free(path);
}

void cgroup_list(const struct cgroup *cgroup, struct pid_list *list)
{
	char *const roots[] = {cgroup->folder, NULL};
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL);

	if (!walk)
		return;
	for (const FTSENT *entry; (entry = fts_read(walk));)
		if (entry->fts_info == FTS_D)
			list_members(entry->fts_path, list);
	fts_close(walk);
}

void cgroup_free(struct cgroup *cgroup)
{
	free(cgroup->folder);
	cgroup->folder = NULL;
}
