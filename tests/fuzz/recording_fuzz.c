/* Any bytes, as a recording: replay, merge, compare and analyse them, and write them in every format. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/formats.h"
#include "recording/replay.h"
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

static void analyse_tasks(const char *path)
{
	struct task_set set = {0};
	struct error error;

	if (task_read(&set, path, NULL, &error) == 0) {
		task_set_analyse(&set);
		vector_each (task, &set.tasks)
			check_path(*task);
		write_all(&set);
	}
	task_set_free(&set);
}

/* Returns NULL unless it could be read. */
static struct replay *read_all(const struct replay_request *request)
{
	struct error error;
	struct replay *replay = replay_open(request, &error);

	if (replay && replay_read(replay, &error) == 0 && replay_finish(replay, &error) == 0)
		return replay;
	replay_free(replay);
	return NULL;
}

static void compare_with_itself(struct replay *replay, const struct output_methods *methods)
{
	struct output output = *replay_output(replay);
	struct error error;

	if (methods->diff && output_open(&output, methods, "/dev/null", &error) == 0) {
		methods->diff(&output, replay_results(replay), replay_results(replay));
		output_free(&output);
	}
}

/* The size picks between a whole recording, a merge and a stretch. */
static void replay_all(const char *path, size_t size)
{
	struct settings settings;
	const struct format_choice *format;

	settings_init(&settings);
	for (size_t i = 0; (format = formats_at(i)); i++) {
		if (!format->methods)
			continue;

		/* A metrics file is replaced, which /dev/null must not be. */
		struct output_methods methods = *format->methods;

		methods.sink_mode = SINK_TRUNCATE;

		struct replay *replay = read_all(&(struct replay_request){
			.paths = (const char *[]){path, path},
			.path_count = size % 3 == 1 ? 2 : 1,
			.from = size % 3 == 2 ? "1ms" : NULL,
			.methods = &methods,
			.output_path = "/dev/null",
			.is_cumulative = methods.is_cumulative,
			.settings = &settings,
		});

		if (!replay)
			return;
		compare_with_itself(replay, &methods);
		replay_free(replay);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	int file = memfd_create("recording", MFD_CLOEXEC);
	char path[32];

	if (file < 0 || write(file, bytes, size) != (ssize_t)size)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	analyse_tasks(path);
	replay_all(path, size);
	close(file);
	return 0;
}
