/* Compares a process's sizes and page faults with those of the last look. */
#include "follow/code_poll.h"

#include "process/proc_status.h"
#include "util/clock.h"

enum {
	MINOR_FAULTS_FIELD = 10, /* of /proc/PID/stat */
	SIZE_FIELD = 23,
	REST_FACTOR = 50, /* times as long as an examination took */
};

struct code_signs {
	long code_kib;
	uint64_t faults, size;
	uint64_t next_look; /* the earliest that faults alone are a reason for */
	bool has_lost_leader;
};

/* A library that takes the place of one of its own size shows only in page faults. Those have many other causes, so
 * they get only a small share of our time. */
struct code_change code_poll_look(struct code_poll *poll, pid_t pid, bool is_thorough)
{
	struct table_entry *entry = table_put(&poll->signs, &pid, sizeof(pid));
	uint64_t fields[SIZE_FIELD - MINOR_FAULTS_FIELD + 1];
	struct code_change change = {0};

	if (!entry->value)
		entry->value = memory_new(1, sizeof(struct code_signs));
	process_read_stat(pid, MINOR_FAULTS_FIELD, fields, ARRAY_SIZE(fields));

	struct code_signs *signs = entry->value;
	uint64_t faults = fields[0], size = fields[SIZE_FIELD - MINOR_FAULTS_FIELD];

	if (faults == signs->faults && size == signs->size && !is_thorough)
		return change;

	struct proc_status status = proc_status_read(pid);

	change.has_lost_leader = !status.total_kib && !signs->has_lost_leader && process_has_lost_leader(pid);
	change.may_have_mapped = status.code_kib != signs->code_kib ||
	                         (faults != signs->faults && (is_thorough || clock_now() >= signs->next_look));
	signs->size = size;
	signs->has_lost_leader |= change.has_lost_leader;
	if (change.may_have_mapped) {
		signs->code_kib = status.code_kib;
		signs->faults = faults;
	}
	return change;
}

void code_poll_note_cost(struct code_poll *poll, pid_t pid, uint64_t nanoseconds)
{
	struct code_signs *signs = table_get(&poll->signs, &pid, sizeof(pid));

	if (signs)
		signs->next_look = clock_now() + REST_FACTOR * nanoseconds;
}

void code_poll_free(struct code_poll *poll)
{
	table_free(&poll->signs, free);
}
