/* The one parser of /proc/PID/status. */
#include "process/proc_status.h"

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

bool process_has_lost_leader(pid_t pid)
{
	struct proc_status status = proc_status_read(pid);

	return !status.total_kib && status.thread_count > 1;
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
