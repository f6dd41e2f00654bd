/* The one parser of /proc/PID/status. */
#include "process/proc_status.h"

#include <signal.h>

#include "abi/kernel.h"

/* Of /proc/PID/stat. */
enum {
	FLAGS_FIELD = 9,
	PENDING_SIGNALS_FIELD = 31,
};

enum thread_fate {
	THREAD_RUNS_ON,
	THREAD_HAS_LEFT, /* by its own call of exit or exit_group */
	THREAD_IS_KILLED,
};

/* The last number on the line with a label such as "\nPPid:", or 0. The kernel escapes a newline in the name. */
static long last_number(const char *status, const char *label)
{
	const char *line = strstr(status, label);
	const char *tab = line ? memrchr(line + 1, '\t', strcspn(line + 1, "\n")) : NULL;

	return tab ? strtol(tab, NULL, 10) : 0;
}

struct proc_status proc_status_read(pid_t pid)
{
	struct buffer contents = {0};

	process_read_file(pid, "status", &contents);

	const char *text = buffer_text(&contents);
	struct proc_status status = {
		.process = (pid_t)last_number(text, "\nTgid:"),
		.parent = (pid_t)last_number(text, "\nPPid:"),
		.own_pid = (pid_t)last_number(text, "\nNSpid:"),
		.owner = (uid_t)last_number(text, "\nUid:"),
		.thread_count = last_number(text, "\nThreads:"),
		.total_kib = last_number(text, "\nVmSize:"),
		.code_kib = last_number(text, "\nVmExe:") + last_number(text, "\nVmLib:"),
		.is_zombie = strstr(text, "\nState:\tZ") != NULL,
	};

	buffer_free(&contents);
	return status;
}

bool process_is_alive(pid_t pid)
{
	struct proc_status status = proc_status_read(pid);

	return status.process && (!status.is_zombie || status.thread_count > 1);
}

static enum thread_fate thread_fate(pid_t thread)
{
	uint64_t fields[PENDING_SIGNALS_FIELD - FLAGS_FIELD + 1];

	process_read_stat(thread, FLAGS_FIELD, fields, ARRAY_SIZE(fields));

	uint64_t flags = fields[0], pending = fields[PENDING_SIGNALS_FIELD - FLAGS_FIELD];

	if ((flags & ABI_TASK_SIGNALED) || (pending >> (SIGKILL - 1) & 1))
		return THREAD_IS_KILLED;
	if (flags & ABI_TASK_EXITING)
		return THREAD_HAS_LEFT;
	return proc_status_read(thread).total_kib ? THREAD_RUNS_ON : THREAD_HAS_LEFT;
}

/* Counting the threads does not tell: those of a process that exits can outlast the main one by seconds. */
bool process_has_lost_leader(pid_t pid)
{
	struct pid_list threads = {0};
	bool has_survivor = false;

	if (thread_fate(pid) == THREAD_HAS_LEFT)
		process_list_threads(pid, &threads);
	vector_each (thread, &threads.pids)
		has_survivor = has_survivor || thread_fate(*thread) == THREAD_RUNS_ON;
	vector_free(&threads.pids);
	return has_survivor;
}

void process_add_descendants(struct pid_list *list)
{
	struct pid_list all = {0};
	struct table known = {0};

	process_list_all(&all);
	pid_t *parents = memory_new(all.pids.count, sizeof(*parents));
	for (size_t i = 0; i < all.pids.count; i++)
		parents[i] = proc_status_read(all.pids.items[i]).parent;
	vector_each (pid, &list->pids)
		table_put(&known, pid, sizeof(*pid));
	/* A child's pid is usually above its parent's, so one pass finds nearly all. */
	for (size_t before = 0; before != known.count;) {
		before = known.count;
		for (size_t i = 0; i < all.pids.count; i++) {
			pid_t pid = all.pids.items[i];

			if (table_find(&known, &parents[i], sizeof(pid)) && !table_find(&known, &pid, sizeof(pid))) {
				table_put(&known, &pid, sizeof(pid));
				vector_push(&list->pids, pid);
			}
		}
	}
	table_free(&known, NULL);
	free(parents);
	vector_free(&all.pids);
}
