/* Looks only when first asked. What cannot be read is left for matching to report. */
#include "session/target_files.h"

#include "session/coverage.h"

static void list_files(struct target_files *files)
{
	struct coverage coverage = {.scope = targets_scope(files->targets, false)};
	struct error ignored;

	coverage.is_searching = coverage.scope != TARGET_MACHINE;
	files->list.takes_all = true;
	targets_each (target, files->targets)
		vector_push(&coverage.named.pids, target->pid);
	coverage_list(&coverage, files->targets, NULL, &files->processes);
	vector_each (pid, &files->processes.pids)
		process_find_objects(files->catalog, *pid, &files->list, &ignored);
	vector_each (object, &targets_files(files->targets)->objects)
		object_list_add(&files->list, *object);
	coverage_free(&coverage);
}

const struct object_list *target_files_get(struct target_files *files)
{
	if (!files->is_listed && files->targets)
		list_files(files);
	files->is_listed = true;
	return &files->list;
}

void target_files_free(struct target_files *files)
{
	vector_free(&files->list.objects);
	vector_free(&files->processes.pids);
}
