/* System calls by the time spent in them, with counts and errors. */

#pragma D option quiet
#pragma D option aggsortrev
#pragma D option aggrows=20

syscall:::entry
{
	thread->began = timestamp;
}

syscall:::return
/thread->began/
{
	@total[probefunc] = sum(timestamp - thread->began);
	@calls[probefunc] = count();
	@errors[probefunc] = sum(errno != 0);
	thread->began = 0;
}

BEGIN
{
	normalize(@total, 1000);
}

END
{
	printf("%12s %10s %10s  %s\n", "TOTAL(us)", "CALLS", "ERRORS", "SYSCALL");
	printa("%@12d %@10d %@10d  %s\n", @total, @calls, @errors);
}
