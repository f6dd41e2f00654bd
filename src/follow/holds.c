/* Bringing a command to the point where its libraries are mapped, and keeping it held at later loads. */
#include <errno.h>
#include <poll.h>

#include "follow/tracker_state.h"

bool tracker_hook_loader(struct tracker *tracker, pid_t pid, bool has_new_leader)
{
	struct error ignored; /* the process has gone, or the session finds its files unreadable too */
	struct object *program = process_program(tracker->catalog, pid, &ignored);
	struct object *loader = process_loader(tracker->catalog, pid, program);

	if (program)
		tracker->last_program = program;
	return loader && loader_hooks_add(&tracker->hooks, loader, pid, has_new_leader) && loader != program;
}

bool tracker_will_hold(const struct tracker *tracker, pid_t pid)
{
	unsigned least_role = tracker->holds_descendants ? ABI_ROLE_DESCENDANT : ABI_ROLE_COMMAND;
	struct error ignored;

	if (!tracker->events || process_events_role(tracker->events, pid) < least_role)
		return false;
	if (targets_find(tracker->targets, pid))
		return true; /* the command itself also stops at an exec */

	struct object *program = process_program(tracker->catalog, pid, &ignored);
	const struct object *loader = process_loader(tracker->catalog, pid, program);

	return loader && loader != program && loader_hooks_has(&tracker->hooks, loader, pid);
}

/* Changes of other processes need no action yet: all are examined before tracing starts. */
static int await_change(struct tracker *tracker, const struct target *command, struct abi_change *change,
                        struct error *error)
{
	struct pollfd descriptors[] = {{process_events_descriptor(tracker->events), POLLIN, 0},
	                               {command->pidfd, POLLIN, 0}};

	while (true) {
		while (process_events_next(tracker->events, change)) {
			if ((pid_t)change->pid == command->pid)
				return 0;
			process_events_release(tracker->events, change);
		}
		if (descriptors[1].revents)
			return error_set(error, ESRCH, "%s ended before it could be traced", command->command);
		poll(descriptors, ARRAY_SIZE(descriptors), -1);
	}
}

int tracker_hold_command(struct tracker *tracker, const struct target *command, struct error *error)
{
	struct abi_change change;

	if (await_change(tracker, command, &change, error) < 0)
		return -error->code;

	bool will_load = tracker_hook_loader(tracker, command->pid, false);

	if (!(change.flags & ABI_CHANGE_STOPPED)) {
		diagnostics_gap(
			tracker->diagnostics,
			(struct gap){.kind = "late_attach", .pid = command->pid, .remedy = "run sdttrace as root"},
			"%s changes its credentials as it starts, so it cannot be held, and its first firings may be missed",
			command->command);
	} else if (will_load) {
		process_events_release(tracker->events, &change);
		if (await_change(tracker, command, &change, error) < 0)
			return -error->code;
	}
	vector_push(&tracker->starting, change);
	return 0;
}

int tracker_release_commands(struct tracker *tracker, bool keeps_holding, struct error *error)
{
	enum abi_role role = keeps_holding ? ABI_ROLE_COMMAND : ABI_ROLE_OBSERVED;

	vector_each (change, &tracker->starting) {
		if (process_events_set_role(tracker->events, (pid_t)change->pid, role, error) < 0)
			return -error->code;
		process_events_release(tracker->events, change);
	}
	vector_free(&tracker->starting);
	return 0;
}

void tracker_stop_holding(struct tracker *tracker)
{
	if (!tracker->events)
		return;
	process_events_stop_holding(tracker->events);
	for (; tracker->next_event < tracker->queue.count; tracker->next_event++) {
		struct process_event *event = &tracker->queue.items[tracker->next_event];

		process_events_release(tracker->events, &event->change);
		free(event->path);
	}
}

int tracker_hold_program(const struct tracker *tracker)
{
	return tracker->hooks.program;
}

bool tracker_may_hold(const struct tracker *tracker)
{
	return tracker->hooks.program >= 0;
}

struct object *tracker_last_program(const struct tracker *tracker)
{
	return tracker->last_program;
}
