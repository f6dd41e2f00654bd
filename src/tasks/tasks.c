/* The course of `sdttrace --tasks`: read, analyse, pick, write. */
#include "tasks/tasks.h"

#include <errno.h>
#include <sys/stat.h>

#include "tasks/read.h"
#include "tasks/report.h"

static void write_text(struct task_report *report)
{
	if (report->is_picked)
		task_write_tree(report);
	else
		task_write_listing(report);
}

static const struct task_format {
	const char *name;
	void (*write)(struct task_report *report);
} formats[] = {
	{"text", write_text},    {"json", task_write_json}, {"trace", task_write_trace},
	{"dot", task_write_dot}, {"otlp", task_write_otlp},
};

static const struct task_format *find_format(const char *name, struct error *error)
{
	for (size_t index = 0; index < ARRAY_SIZE(formats); index++)
		if (!name || strcmp(name, formats[index].name) == 0)
			return &formats[index];
	error_set(error, EINVAL, "--tasks has no format '%s'; it has", name);
	for (size_t index = 0; index < ARRAY_SIZE(formats); index++)
		error_append(error, "%s %s", index ? "," : "", formats[index].name);
	return NULL;
}

int tasks_check_format(const char *name, struct error *error)
{
	return find_format(name, error) ? 0 : -EINVAL;
}

static int read_file(struct task_set *set, const char *path, const struct diagnostics *diagnostics, struct error *error)
{
	if (strcmp(path, "-") == 0)
		return task_read(set, stdin, "standard input", diagnostics, error);

	FILE *file = fopen(path, "re");

	if (!file)
		return error_from_errno(error, "cannot open the recording %s", path);

	int result = task_read(set, file, path, diagnostics, error);

	fclose(file);
	return result;
}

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

static int report_on(const struct task_set *set, const struct tasks_request *request, const struct task_format *format,
                     struct error *error)
{
	struct task_report report = {.set = set, .tasks = {set->tasks.items, set->tasks.count}};

	if (request->task && pick_task(&report, request->task, error) < 0)
		return -error->code;
	if (!set->tasks.count)
		diagnostics_notice(
			request->diagnostics,
			"the recordings hold no task events; a script makes them with task_mark(), task_send() and task_recv()");
	return task_report_write(&report, format->write, request->output, error);
}

/* `--tasks -o a.jsonl a.jsonl` would replace a recording with its report. */
static int check_output(const struct tasks_request *request, struct error *error)
{
	struct stat output, input;

	if (!request->output || stat(request->output, &output) < 0 || !S_ISREG(output.st_mode))
		return 0;
	for (size_t index = 0; index < request->file_count; index++)
		if (stat(request->files[index], &input) == 0 && input.st_dev == output.st_dev && input.st_ino == output.st_ino)
			return error_set(error, EINVAL, "%s is one of the recordings; give -o another file", request->output);
	return 0;
}

int tasks_run(const struct tasks_request *request, struct error *error)
{
	const struct task_format *format = find_format(request->format, error);
	struct task_set set = {0};
	int result = format ? check_output(request, error) : -EINVAL;

	for (size_t index = 0; result == 0 && index < request->file_count; index++)
		result = read_file(&set, request->files[index], request->diagnostics, error);
	if (result == 0) {
		task_set_analyse(&set);
		result = report_on(&set, request, format, error);
	}
	task_set_free(&set);
	return result;
}
