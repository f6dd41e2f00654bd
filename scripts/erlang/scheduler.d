/* Time on a scheduler: the busiest processes. In a probe-enabled VM with the JIT only dirty schedulers tell.
 * For all of them, use the companion, or run the interpreter: erl -emu_flavor emu. */

#pragma D option quiet
#pragma D option aggsortrev
#pragma D option aggrows=20

/* The time is the thread's, as a process that is killed in a dirty call is on two schedulers at once. */
erlang:::process-scheduled
{
	thread->began = timestamp;
}

erlang:::process-unscheduled
/thread->began/
{
	@total[args[0]] = sum(timestamp - thread->began);
	@slices = quantize((timestamp - thread->began) / 1000);
	thread->began = 0;
}

BEGIN
{
	normalize(@total, 1000);
}

END
{
	printf("%12s  %s\n", "TOTAL(us)", "PROCESS");
	printa("%@12d  %s\n", @total);
	printa("\ntime slices (us)%@d", @slices);
}
