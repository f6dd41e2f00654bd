/* Lists the processes of each scope. */
#include "session/coverage.h"

#include "process/proc_status.h"
#include "process/scan_machine.h"

pid_t query_living_pid(const struct probe_query *query)
{
	pid_t pid = match_query_pid(query);

	return pid > 0 && proc_status_read(pid).process == pid ? pid : 0;
}

void coverage_init(struct coverage *coverage, const struct targets *targets, const struct probe_requests *requests)
{
	*coverage = (struct coverage){.scope = targets_scope(targets, requests->settings->system_scope)};
	targets_each (target, targets)
		vector_push(&coverage->named.pids, target->pid);
	vector_each (request, &requests->items) {
		pid_t pid =
			coverage->scope == TARGET_MACHINE && request_is_open(request) ? query_living_pid(&request->query) : 0;

		if (pid && !pid_list_has(&coverage->named, pid))
			vector_push(&coverage->named.pids, pid);
	}
}

void coverage_forget(struct coverage *coverage, pid_t pid)
{
	vector_each (named, &coverage->named.pids)
		if (*named == pid)
			*named = coverage->named.pids.items[--coverage->named.pids.count];
}

void coverage_list(const struct coverage *coverage, const struct targets *targets, const struct tracker *tracker,
                   struct pid_list *list)
{
	enum target_scope scope = coverage->is_searching ? coverage->scope : TARGET_PROCESSES;

	if (scope == TARGET_MACHINE) {
		process_list_all(list);
	} else if (scope == TARGET_CGROUP) {
		cgroup_list(targets_cgroup(targets), list);
	} else if (scope == TARGET_DESCENDANTS && tracker) {
		tracker_list_followed(tracker, list);
	} else {
		vector_each (pid, &coverage->named.pids)
			vector_push(&list->pids, *pid);
		if (scope == TARGET_DESCENDANTS)
			process_add_descendants(list);
	}
}

void coverage_free(struct coverage *coverage)
{
	vector_free(&coverage->named.pids);
}

const struct object_list *machine_files_get(struct machine_files *machine, struct catalog *catalog)
{
	if (!machine->is_scanned)
		scan_machine(catalog, &machine->list);
	machine->is_scanned = true;
	return &machine->list;
}
