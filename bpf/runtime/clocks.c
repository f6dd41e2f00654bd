/* The wall clock, and a thread's time on a CPU. */
#include "runtime.h"

u64 clause_timestamp(u64 frame);

FUNCTION clock_wall(u64 frame)
{
	return clause_timestamp(frame) + control()->wall_clock_offset;
}

/* The scheduler's own total moves only at a tick, so it serves just as the start; clock_switch() keeps it from there.
 */
FUNCTION clock_virtual(void)
{
	struct abi_thread *thread = thread_storage(true);
	u64 total = bpf_get_current_task_btf()->se.sum_exec_runtime;

	if (!thread)
		return total;
	if (!thread->running_since) {
		thread->cpu_time = total + 1;
		thread->running_since = bpf_ktime_get_ns();
	}
	/* A switch between these reads changes both fields. */
	for (int i = 0; i < 4; i++) {
		u64 since = *(volatile u64 *)&thread->running_since;

		total = *(volatile u64 *)&thread->cpu_time + bpf_ktime_get_ns() - since;
		if (since == *(volatile u64 *)&thread->running_since)
			break;
	}
	return total;
}

/* A whole program, for the BTF-typed tracepoint sched_switch(preempt, previous, next). */
__noinline int clock_switch(const u64 *arguments)
{
	struct abi_thread *previous = bpf_task_storage_get(linked_map(ABI_MAP_THREADS), (void *)arguments[1], NULL, 0);
	struct abi_thread *next = bpf_task_storage_get(linked_map(ABI_MAP_THREADS), (void *)arguments[2], NULL, 0);

	if (previous && previous->running_since)
		previous->cpu_time += bpf_ktime_get_ns() - previous->running_since;
	if (next && next->running_since)
		next->running_since = bpf_ktime_get_ns();
	return 0;
}

EXPORTS(clocks, EXPORT(clock_wall) EXPORT(clock_virtual) EXPORT(clock_switch))
