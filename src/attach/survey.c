/* Looking at the targets' files before there is a program to match against them. */
#include "attach/target_set.h"
#include "process/process.h"
#include "process/scan_machine.h"

const struct catalog *targets_survey(struct targets *targets, bool is_thorough)
{
	struct object_list list = {0};
	struct error ignored;

	vector_each (target, &targets->processes)
		process_find_objects(&targets->catalog, target->pid, &list, &ignored);
	if (is_thorough && (targets->request.children || (!targets->processes.count && !targets->files.objects.count)))
		scan_machine(&targets->catalog, &list);
	vector_free(&list.objects);
	return &targets->catalog;
}
