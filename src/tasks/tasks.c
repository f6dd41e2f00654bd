/* The course of `sdttrace --tasks`: read, analyse, pick, write. */
#include "tasks/tasks.h"

#include <errno.h>

#include "recording/reader.h"
#include "tasks/read.h"
#include "tasks/report.h"

static int pick_task(struct task_report *report, const char *id, struct error *error)
{
	vector_each (task, &report->set->tasks) {
		if (strcmp((*task)->id, id) == 0) {
			report->tasks.items = task;
			report->tasks.count = 1;
			report->is_picked = true;
			return 0;
		}
	}
	return error_set(error, ENOENT, "the recordings hold no task '%s'; leave out --task to list those they hold", id);
}

static int report_on(const struct task_set *set, const struct tasks_request *request, struct error *error)
{
	struct task_report report = {.set = set, .tasks = {set->tasks.items, set->tasks.count}};

	if (request->task && pick_task(&report, request->task, error) < 0)
		return -error->code;
	if (!set->tasks.count)
		diagnostics_notice(
			request->diagnostics,
			"the recordings hold no task events; a script makes them with task_mark(), task_send() and task_recv()");
	return task_report_write(&report, request->write, request->output, error);
}

int tasks_run(const struct tasks_request *request, struct error *error)
{
	struct task_set set = {0};
	int result = recordings_check_output(request->files, request->file_count, request->output, error);

	for (size_t index = 0; result == 0 && index < request->file_count; index++)
		result = task_read(&set, request->files[index], request->diagnostics, error);
	if (result == 0) {
		task_set_analyse(&set);
		result = report_on(&set, request, error);
	}
	task_set_free(&set);
	return result;
}
