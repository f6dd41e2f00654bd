/* Time and system calls in each of Perl's phases: START is compiling, RUN is the program, END is clean-up. */

#pragma D option quiet
#pragma D option aggsortrev
#pragma D option aggrows=10

self string phase;
self uint64_t since;

perl:::phase-change,
syscall::exit_group:entry
/self->since/
{
	@time[self->phase] = sum(timestamp - self->since);
	self->since = 0;
}

perl:::phase-change
{
	self->phase = args[0];
	self->since = timestamp;
}

syscall:::entry
/self->since/
{
	@calls[self->phase] = count();
	@commonest[self->phase, probefunc] = count();
}

BEGIN
{
	normalize(@time, 1000);
}

END
{
	printf("%12s %10s  %s\n", "TIME(us)", "SYSCALLS", "PHASE");
	printa("%@12d %@10d  %s\n", @time, @calls);
	printf("\n%12s  %-10s %s\n", "CALLS", "PHASE", "SYSCALL");
	printa("%@12d  %-10s %s\n", @commonest);
}
