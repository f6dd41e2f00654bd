/* Making and freeing what is kept for each thread. runtime.h has the lookup.
 *
 * Task storage is the fastest, and goes with its thread. But before Linux 7.0 it has one try-lock for each CPU, so it
 * fails while a thread that holds it is preempted or interrupted. There, a hash by the task's address stands in. */
#include "runtime.h"

/* Returns whether the thread now has storage. Without the hash, it must be the current one. */
FUNCTION thread_create(u64 task)
{
	const int already_there = -17; /* made by a sample that interrupted us */
	void *map = linked_map(ABI_MAP_THREADS);
	const int is_full = -7; /* E2BIG */
	int result = 0;
	bool exists;

	if (linked(ABI_THREADS_IN_HASH)) {
		result = (int)bpf_map_update_elem(map, &task, at(linked(ABI_ZEROS)), BPF_NOEXIST);

		exists = result == 0 || result == already_there;
	} else {
		exists = bpf_task_storage_get(map, bpf_get_current_task_btf(), NULL, BPF_LOCAL_STORAGE_GET_F_CREATE) ||
		         thread_find();
	}
	if (!exists)
		count(result == is_full ? ABI_DROP_VARIABLE : ABI_DROP_UPDATE);
	return exists;
}

/* A whole program, for the raw tracepoint sched_process_free(task): the last moment before the address is reused. */
__noinline int thread_free(const u64 *arguments)
{
	u64 task = arguments[0];

	bpf_map_delete_elem(linked_map(ABI_MAP_THREADS), &task);
	return 0;
}

EXPORTS(thread_storage, EXPORT(thread_create) EXPORT(thread_free))
