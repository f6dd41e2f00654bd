/* The wall clock, and a thread's time on a CPU. */
#include "runtime.h"

u64 clause_timestamp(u64 frame);

enum {
	NOT_RUNNING = 1 /* in `running_since` */
};

FUNCTION clock_wall(u64 frame)
{
	return clause_timestamp(frame) + control()->wall_clock_offset;
}

INLINE u64 switch_count(void)
{
	const volatile struct task_struct *task = bpf_get_current_task_btf();

	return task->nvcsw + task->nivcsw;
}

/* The scheduler's own total moves only at a tick, so it serves just as the start; clock_switch() keeps it from there.
 * Being preempted between reading the time and storing it would count the wait as CPU time. */
INLINE void start_cpu_clock(volatile struct abi_thread *thread)
{
	for (int i = 0; i < 4; i++) {
		u64 switches = switch_count();

		thread->cpu_time = bpf_get_current_task_btf()->se.sum_exec_runtime + 1;
		thread->running_since = bpf_ktime_get_ns();
		if (switches == switch_count())
			break;
	}
}

INLINE u64 read_cpu_clock(const volatile struct abi_thread *thread)
{
	u64 total = 0;

	/* A switch between these reads changes both fields. */
	for (int i = 0; i < 4; i++) {
		u64 since = thread->running_since;

		total = thread->cpu_time + (since == NOT_RUNNING ? 0 : bpf_ktime_get_ns() - since);
		if (since == thread->running_since)
			break;
	}
	return total;
}

/* vtimestamp stands still while clauses run, as in DTrace. So the time between two of its values lies within the time
 * between any timestamps of the same two firings. A sample that interrupts a firing finds the clock paused already. */
FUNCTION clock_pause(u64 frame)
{
	struct abi_thread *thread = thread_find();

	frame_at(frame)->has_paused_clock = false;
	if (thread && thread->running_since && !thread->paused_at) {
		thread->paused_at = read_cpu_clock(thread) - thread->time_in_clauses;
		frame_at(frame)->has_paused_clock = true;
	}
	return 0;
}

FUNCTION clock_resume(u64 frame)
{
	struct abi_thread *thread = frame_at(frame)->has_paused_clock ? thread_find() : NULL;

	if (thread) {
		thread->time_in_clauses = read_cpu_clock(thread) - thread->paused_at;
		forget_memory();
		thread->paused_at = 0;
	}
	return 0;
}

/* A probe of the kernel can fire within a context switch, or for a thread that is off CPU. It pauses no clock. */
INLINE u64 read_subjects_clock(u64 frame)
{
	struct abi_thread *thread = subject_find_or_create(frame);
	u64 task = subject_of(frame), is_on_cpu = field_of(task, task_struct, on_cpu);
	u64 start = field_of(task, task_struct, se.sum_exec_runtime) + 1;

	if (!thread)
		return start;
	if (!thread->running_since) {
		thread->cpu_time = start;
		thread->running_since = is_on_cpu ? bpf_ktime_get_ns() : NOT_RUNNING;
		return start;
	}
	if (thread->paused_at)
		return thread->paused_at;
	return (is_on_cpu ? read_cpu_clock(thread) : thread->cpu_time) - thread->time_in_clauses;
}

FUNCTION clock_virtual(u64 frame)
{
	if (linked(ABI_HAS_SUBJECT))
		return read_subjects_clock(frame);

	struct abi_thread *thread = thread_find_or_create();

	if (!thread) {
		u64 total = bpf_get_current_task_btf()->se.sum_exec_runtime;

		barrier_var(total); /* or one load serves both returns, and the verifier refuses its two kinds of pointer */
		return total;
	}
	if (!thread->paused_at) {
		if (!thread->running_since)
			start_cpu_clock(thread);
		clock_pause(frame);
	}
	return thread->paused_at;
}

/* A whole program, for the BTF-typed tracepoint sched_switch(preempt, previous, next). */
__noinline int clock_switch(const u64 *arguments)
{
	struct abi_thread *previous = thread_of((struct task_struct *)arguments[1]);
	struct abi_thread *next = thread_of((struct task_struct *)arguments[2]);

	if (previous && previous->running_since > NOT_RUNNING) {
		previous->cpu_time += bpf_ktime_get_ns() - previous->running_since;
		previous->running_since = NOT_RUNNING;
	}
	if (next && next->running_since)
		next->running_since = bpf_ktime_get_ns();
	return 0;
}

EXPORTS(clocks, EXPORT(clock_wall) HOT(clock_pause) HOT(clock_resume) EXPORT(clock_virtual) EXPORT(clock_switch))
