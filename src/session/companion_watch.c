/* Finds the status of each node that runs the companion, waits on it, and turns it into gaps. */
#include "session/companion_watch.h"

#include <poll.h>
#include <unistd.h>

#include "process/proc_status.h"
#include "util/file.h"

#define LIBRARY "sdttrace_vm.so"
#define STATUS_PATH "/memfd:sdttrace-status"
#define USER_PROBES "user_trace-"

enum {
	STATUS_SIZE = 4096,
	MAX_READS = 4,
	WAIT_SECONDS = 20,
	PAUSE_MS = 2,
	/* The first round that ends may have read the semaphores before they were raised. */
	ROUNDS_TO_WAIT = 2,
};

struct companion_node {
	pid_t pid;
	int descriptor;
	uint64_t start;       /* which of the companion's starts was seen last, or 0 */
	uint64_t first_round; /* when the wait began */
};

struct status {
	char text[STATUS_SIZE + 1];
	uint64_t start, round; /* 0 until it has started */
	bool is_stopped;
};

enum use {
	USES_NOTHING,
	USES_USER_PROBES, /* which need no trace flag */
	USES_FLAGS,
};

/* What is enabled in that process, or with a pid of 0 in any. */
static enum use find_use(const struct enabler *enabler, pid_t pid)
{
	enum use use = USES_NOTHING;

	table_each (entry, &enabler->matches->files) {
		const struct matched_file *file = entry->value;
		const struct match_subject *subject = &file->matches->subject;

		if (strcmp(subject->object->name, LIBRARY) != 0 || (pid && subject->pid && subject->pid != pid))
			continue;
		if (file->entity_sites.count)
			return USES_FLAGS;
		vector_each (matched, &file->matches->sites) {
			if (matched->site.kind != SITE_STATIC)
				continue;
			if (strncmp(matched->site.name, USER_PROBES, strlen(USER_PROBES)) != 0)
				return USES_FLAGS;
			use = USES_USER_PROBES;
		}
	}
	return use;
}

static int open_status(pid_t pid)
{
	struct mappings mappings;
	struct error ignored;
	int descriptor = -1;

	process_read_mappings(pid, &mappings, &ignored);
	vector_each (mapping, &mappings.items)
		if (descriptor < 0 && strcmp(mapping->path, STATUS_PATH) == 0)
			descriptor = process_open_mapping(&mappings, mapping);
	mappings_free(&mappings);
	return descriptor;
}

void companion_watch_add(struct companion_watch *watch, const struct enabler *enabler, pid_t pid)
{
	vector_each (node, &watch->nodes)
		if (node->pid == pid)
			return;

	int descriptor = find_use(enabler, pid) == USES_NOTHING ? -1 : open_status(pid);

	if (descriptor >= 0)
		vector_push(&watch->nodes, (struct companion_node){.pid = pid, .descriptor = descriptor});
}

/* Reading every process's mappings each second would cost too much on a whole machine. */
static bool is_called_beam(pid_t pid)
{
	struct buffer name = {0};
	bool is_beam = process_read_file(pid, "comm", &name) == 0 && strncmp(buffer_text(&name), "beam", 4) == 0;

	buffer_free(&name);
	return is_beam;
}

static void add_all(struct companion_watch *watch, const struct enabler *enabler)
{
	struct pid_list members = {0};

	if (find_use(enabler, 0) != USES_NOTHING)
		coverage_list(&enabler->coverage, enabler->targets, enabler->tracker, &members);
	vector_each (pid, &members.pids)
		if (pid_list_has(&enabler->coverage.named, *pid) || is_called_beam(*pid))
			companion_watch_add(watch, enabler, *pid);
	vector_free(&members.pids);
}

static uint64_t number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

/* The node writes with no lock, so a text counts once two reads agree. */
static bool read_status(const struct companion_node *node, struct status *status)
{
	char again[STATUS_SIZE];

	*status = (struct status){0};
	for (int i = 0; i < MAX_READS; i++) {
		if (!file_read_at(node->descriptor, 0, status->text, STATUS_SIZE) ||
		    !file_read_at(node->descriptor, 0, again, STATUS_SIZE) || memcmp(status->text, again, STATUS_SIZE) != 0)
			continue;
		status->start = number_after(status->text, "\nstart ");
		status->round = number_after(status->text, "\nround ");
		status->is_stopped = strstr(status->text, "\nstopped\n") != NULL;
		return true;
	}
	return false;
}

static bool has_answered(const struct companion_node *node)
{
	struct status status;

	if (!process_is_alive(node->pid))
		return true;
	return read_status(node, &status) && (status.is_stopped || status.round - node->first_round >= ROUNDS_TO_WAIT);
}

void companion_watch_wait(struct companion_watch *watch, const struct enabler *enabler)
{
	uint64_t deadline = clock_now() + WAIT_SECONDS * NANOSECONDS_PER_SECOND;
	struct status status;

	add_all(watch, enabler);
	vector_each (node, &watch->nodes) {
		read_status(node, &status);
		node->first_round = status.round;
		node->start = status.start;
	}
	vector_each (node, &watch->nodes) {
		if (find_use(enabler, node->pid) != USES_FLAGS)
			continue;
		while (!has_answered(node) && clock_now() < deadline)
			poll(NULL, 0, PAUSE_MS);
		if (!has_answered(node))
			diagnostics_gap(
				enabler->diagnostics,
				(struct gap){.kind = "companion", .pid = node->pid, .remedy = "is the node stopped or stuck?"},
				"the companion in pid %d has not turned on the VM's tracing after %d s, so its first events "
				"may be missed",
				node->pid, WAIT_SECONDS);
	}
	companion_watch_report_gaps(watch, enabler);
}

/* Each is a line "gap CAUSE<tab>REMEDY". */
static void pass_on_gaps(const struct companion_node *node, char *text, const struct diagnostics *diagnostics)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		const char *cause = strsep(&line, "\t");

		if (strncmp(cause, "gap ", 4) == 0)
			diagnostics_gap(diagnostics, (struct gap){.kind = "companion", .pid = node->pid, .remedy = line},
			                "in pid %d, %s", node->pid, cause + 4);
	}
}

static void report_node(struct companion_node *node, const struct enabler *enabler)
{
	struct gap gap = {.kind = "companion", .pid = node->pid};
	struct status status;

	if (!read_status(node, &status))
		return;
	if (status.is_stopped) {
		gap.remedy = "call sdttrace:start() in that node";
		diagnostics_gap(enabler->diagnostics, gap, "the companion in pid %d is stopped, so its probes do not fire",
		                node->pid);
	} else if (node->start && status.start != node->start) {
		diagnostics_gap(enabler->diagnostics, gap,
		                "the companion in pid %d was started again, and its probes did not fire meanwhile", node->pid);
	}
	node->start = status.start;
	if (find_use(enabler, node->pid) == USES_FLAGS)
		pass_on_gaps(node, status.text, enabler->diagnostics);
}

void companion_watch_report_gaps(struct companion_watch *watch, const struct enabler *enabler)
{
	size_t kept = 0;

	add_all(watch, enabler);
	vector_each (node, &watch->nodes) {
		bool is_alive = process_is_alive(node->pid);

		report_node(node, enabler);
		if (is_alive)
			watch->nodes.items[kept++] = *node;
		else
			close(node->descriptor);
	}
	watch->nodes.count = kept;
}

void companion_watch_free(struct companion_watch *watch)
{
	vector_each (node, &watch->nodes)
		close(node->descriptor);
	vector_free(&watch->nodes);
}
