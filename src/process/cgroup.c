/* Finding a cgroup by name, and walking its members. */
#include "process/cgroup.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fts.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "load/prog.h"

enum {
	ROOT_CGROUP_ID = 1
};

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

/* The level of one of the tracer's own ancestors, or -1. Nothing in /proc or /sys shows it. */
static int ask_level(uint64_t id)
{
	static const struct bpf_insn ancestor_id[] = {
		{.code = BPF_LDX | BPF_MEM | BPF_DW, .dst_reg = BPF_REG_1, .src_reg = BPF_REG_1},
		{.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_current_ancestor_cgroup_id},
		{.code = BPF_JMP | BPF_EXIT},
	};
	int program = prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "sdt_cgroup", ancestor_id, ARRAY_SIZE(ancestor_id), NULL);
	uint64_t level = 0;
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &level, .ctx_size_in = sizeof(level));

	if (program < 0)
		return -1;
	while (bpf_prog_test_run_opts(program, &run) == 0 && run.retval && run.retval != (uint32_t)id)
		level++;
	close(program);
	return run.retval == (uint32_t)id ? (int)level : -1;
}

/* In a container, the top of the file system is not the root of the hierarchy. Returns -1 if it cannot be told. */
static int find_level(const char *folder)
{
	char *path = memory_string(folder), *slash;
	struct stat top = {0};
	int depth = -1;

	for (; is_cgroup(path) && (slash = strrchr(path, '/')); *slash = '\0') {
		stat(path, &top);
		depth++;
	}
	free(path);
	int top_level = top.st_ino == ROOT_CGROUP_ID ? 0 : ask_level(top.st_ino);
	return top_level < 0 ? -1 : top_level + depth;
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
	cgroup->level = find_level(cgroup->folder);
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
