/* Any bytes, as a recording: read, analyse and write them in every format. */
#include "tasks/read.h"
#include "tasks/report.h"

static void check_path(const struct task *task)
{
	int64_t reached = 0;

	vector_each (step, &task->path) {
		if (step->start != reached || step->duration <= 0)
			abort();
		reached += step->duration;
	}
	if (reached != task->duration)
		abort();
}

static void write_all(const struct task_set *set)
{
	static void (*const writers[])(struct task_report *) = {
		task_write_listing, task_write_tree, task_write_json, task_write_trace, task_write_dot, task_write_otlp,
	};
	struct error error;

	for (size_t index = 0; set->tasks.count && index < ARRAY_SIZE(writers); index++) {
		struct task_report report = {.set = set, .tasks = {set->tasks.items, set->tasks.count}};

		task_report_write(&report, writers[index], "/dev/null", &error);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	FILE *file = size ? fmemopen((void *)bytes, size, "r") : NULL;
	struct task_set set = {0};
	struct error error;

	if (!file)
		return 0;
	if (task_read(&set, file, "input", NULL, &error) == 0) {
		task_set_analyse(&set);
		vector_each (task, &set.tasks)
			check_path(*task);
		write_all(&set);
	}
	task_set_free(&set);
	fclose(file);
	return 0;
}
