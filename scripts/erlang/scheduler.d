/* Time on a scheduler: the busiest processes. In a probe-enabled VM with the JIT only dirty schedulers tell.
 * For all of them, use the companion, or run the interpreter: erl -emu_flavor emu. */

#pragma D option quiet
#pragma D option aggsortrev
#pragma D option aggrows=20

/* The time is the thread's, as a process that is killed in a dirty call is on two schedulers at once. */
erlang:::process-scheduled
{
	thread->name = entityname;
	thread->began = timestamp;
}

erlang:::process-unscheduled
/thread->began/
{
	@total[args[0], thread->name] = sum(timestamp - thread->began);
	@slices = quantize((timestamp - thread->began) / 1000);
	thread->began = 0;
}

BEGIN
{
	normalize(@total, 1000);
}

END
{
	printf("%12s  %-16s %s\n", "TOTAL(us)", "PROCESS", "NAME");
	printa("%@12d  %-16s %s\n", @total);
	printa("\ntime slices (us)%@d", @slices);
}
