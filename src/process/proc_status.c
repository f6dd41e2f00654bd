/* Reads parents and thread groups from /proc/PID/status. */
#include "process/proc_status.h"

/* The number after a label such as "\nPPid:", or 0. The kernel escapes a newline in the name. */
static long number_after(struct buffer *status, const char *label)
{
	const char *line = strstr(buffer_text(status), label);

	return line ? strtol(line + strlen(label), NULL, 10) : 0;
}

static pid_t read_pid_field(pid_t pid, const char *label)
{
	struct buffer status = {0};

	process_read_file(pid, "status", &status);
	pid_t value = (pid_t)number_after(&status, label);
	buffer_free(&status);
	return value;
}

pid_t lineage_process_of_thread(pid_t thread)
{
	return read_pid_field(thread, "\nTgid:");
}

bool lineage_is_alive(pid_t pid)
{
	struct buffer status = {0};
	bool is_alive = process_read_file(pid, "status", &status) == 0 &&
	                (!strstr(buffer_text(&status), "\nState:\tZ") || number_after(&status, "\nThreads:") > 1);

	buffer_free(&status);
	return is_alive;
}

bool lineage_has_lost_leader(pid_t pid)
{
	return !lineage_read_memory(pid).total && lineage_is_alive(pid) && read_pid_field(pid, "\nThreads:") > 1;
}

struct lineage_memory lineage_read_memory(pid_t pid)
{
	struct buffer status = {0};

	process_read_file(pid, "status", &status);
	struct lineage_memory memory = {number_after(&status, "\nVmSize:"),
	                                number_after(&status, "\nVmExe:") + number_after(&status, "\nVmLib:")};
	buffer_free(&status);
	return memory;
}

void lineage_add_descendants(struct pid_list *list)
{
	struct pid_list all = {0};
	struct table known = {0};

	process_list_all(&all);
	pid_t *parents = memory_new(all.pids.count, sizeof(*parents));
	for (size_t i = 0; i < all.pids.count; i++)
		parents[i] = read_pid_field(all.pids.items[i], "\nPPid:");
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
