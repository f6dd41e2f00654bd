/* Where threads wait: their stacks by the microseconds until they ran again, for --format flamegraph. */

#pragma D option quiet
#pragma D option aggsortrev

sched:::sleep
{
	thread->since = timestamp;
	thread->user = jstack();
	thread->kernel = stack();
}

sched:::on-cpu, proc:::lwp-remains
/thread->since/
{
	@microseconds[execname, thread->user, thread->kernel] = sum((timestamp - thread->since) / 1000);
	thread->since = 0;
}
