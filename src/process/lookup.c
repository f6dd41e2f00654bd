/* Finding a process by its name or its pid file. */
#include "process/lookup.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "process/process.h"
#include "util/bom.h"
#include "util/file.h"

enum {
	COMM_LENGTH = 15, /* the kernel cuts a name to this */
	STAT_PARENT = 4,  /* fields of /proc/PID/stat */
	STAT_START_TIME = 22,
	MAX_CANDIDATES = 16,
	MAX_CANDIDATE_WIDTH = 80,
	MAX_GENERATIONS = 256,
	CLOCK_SLACK_SECONDS = 3,
};

static void read_name(pid_t pid, struct buffer *out)
{
	if (process_read_file(pid, "comm", out) == 0 && out->size)
		out->size--; /* the newline */
}

void process_describe(pid_t pid, struct buffer *out)
{
	size_t start = out->size;

	process_read_file(pid, "cmdline", out);
	for (size_t i = start; i < out->size; i++)
		if (iscntrl((unsigned char)out->bytes[i]))
			out->bytes[i] = ' ';
	while (out->size > start && out->bytes[out->size - 1] == ' ')
		out->size--;
	if (out->size == start)
		read_name(pid, out);
}

/* Kernel threads and zombies have no command line, and never match. */
static bool has_name(pid_t pid, const char *name)
{
	struct buffer words = {0}, comm = {0};

	process_read_file(pid, "cmdline", &words);
	read_name(pid, &comm);

	bool is_match = words.size && (strncmp(buffer_text(&comm), name, COMM_LENGTH) == 0 ||
	                               strcmp(basename(buffer_text(&words)), name) == 0);

	/* A name that the kernel has cut must stand in full in the command line. */
	is_match = is_match && (strlen(name) <= COMM_LENGTH || memmem(words.bytes, words.size, name, strlen(name)));
	buffer_free(&words);
	buffer_free(&comm);
	return is_match;
}

static pid_t parent_of(pid_t pid)
{
	uint64_t parent;

	process_read_stat(pid, STAT_PARENT, &parent, 1);
	return (pid_t)parent;
}

/* The candidate that all the others descend from, or 0. */
static pid_t find_ancestor(const struct pid_list *candidates)
{
	pid_t common = 0;

	vector_each (candidate, &candidates->pids) {
		pid_t oldest = *candidate, pid = oldest;

		for (int i = 0; i < MAX_GENERATIONS && (pid = parent_of(pid)); i++)
			oldest = pid_list_has(candidates, pid) ? pid : oldest;
		if (common && oldest != common)
			return 0;
		common = oldest;
	}
	return common;
}

static int list_candidates(const char *name, const struct pid_list *candidates, pid_t ancestor, struct error *error)
{
	struct buffer line = {0};
	size_t count = candidates->pids.count;

	error_set(error, EINVAL, "%zu processes are named %.80s; give -p the pid of each that you want", count, name);
	if (ancestor)
		error_append(error, ", or add --children for %d and all that descend from it", ancestor);
	for (size_t i = 0; i < count && i < MAX_CANDIDATES; i++) {
		line.size = 0;
		process_describe(candidates->pids.items[i], &line);
		error_append(error, "\n  %7d  %.*s", candidates->pids.items[i], MAX_CANDIDATE_WIDTH, buffer_text(&line));
	}
	if (count > MAX_CANDIDATES)
		error_append(error, "\n  and %zu more", count - MAX_CANDIDATES);
	buffer_free(&line);
	return -error->code;
}

/* On the wall clock; 0 if there is no such process. */
static time_t start_time(pid_t pid)
{
	struct timespec uptime;
	uint64_t ticks;

	process_read_stat(pid, STAT_START_TIME, &ticks, 1);
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	return ticks ? time(NULL) - uptime.tv_sec + (time_t)(ticks / (uint64_t)sysconf(_SC_CLK_TCK)) : 0;
}

/* The pid is the first line: PostgreSQL's file has more. */
static int read_pid_file(const char *path, pid_t *pid, struct error *error)
{
	char text[64] = {0}, *end;
	struct stat status;
	int descriptor = file_open("%s", path);

	if (descriptor < 0)
		return error_set(error, -descriptor, "-p: cannot read the pid file %s: %s", path,
		                 descriptor == -ENOEXEC ? "it is not a regular file" : strerror(-descriptor));

	bool is_read = fstat(descriptor, &status) == 0 && read(descriptor, text, sizeof(text) - 1) > 0;
	long number = strtol(text + bom_length(text), &end, 10);

	close(descriptor);
	end += strspn(end, " \t\r");
	if (!is_read || number <= 0 || number > INT32_MAX || (*end && *end != '\n'))
		return error_set(error, EINVAL, "-p: %s is no process's name, and the first line of that file is not a pid",
		                 path);
	*pid = (pid_t)number;

	time_t started = start_time(*pid);

	if (!started && getpgid(*pid) < 0)
		return error_set(error, ESRCH, "-p: the pid file %s is stale: process %d has ended", path, *pid);
	if (started > status.st_mtime + CLOCK_SLACK_SECONDS)
		return error_set(error, ESRCH,
		                 "-p: the pid file %s is stale: process %d started after it was written\n"
		                 "  if that is the process that you want, use -p %d",
		                 path, *pid, *pid);
	return 0;
}

int process_look_up(const char *word, bool takes_family, pid_t *pid, struct error *error)
{
	struct pid_list all = {0}, candidates = {0};
	int result = 0;

	if (!strchr(word, '/'))
		process_list_all(&all);
	vector_each (other, &all.pids)
		if (*other != getpid() && has_name(*other, word))
			vector_push(&candidates.pids, *other);
	*pid = find_ancestor(&candidates);
	if (candidates.pids.count > 1 && !(*pid && takes_family))
		result = list_candidates(word, &candidates, *pid, error);
	else if (!*pid && (strchr(word, '/') || access(word, F_OK) == 0))
		result = read_pid_file(word, pid, error);
	else if (!*pid)
		result = error_set(error, ESRCH, "-p: no process is named %s, and there is no pid file of that name", word);
	vector_free(&all.pids);
	vector_free(&candidates.pids);
	return result;
}
