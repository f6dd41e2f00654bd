/* The subs that Perl calls during clean-up: from END blocks, and in global destruction. */

#pragma D option quiet
#pragma D option aggsortrev
#pragma D option aggrows=20

self string phase;

perl:::phase-change
{
	self->phase = args[0];
}

perl:::sub-entry
/self->phase == "END" || self->phase == "DESTRUCT"/
{
	@calls[self->phase, arg3 ? copyinstr(arg3) : "?", args[0]] = count();
}

END
{
	printf("%10s  %-10s %s\n", "CALLS", "PHASE", "SUB");
	printa("%@10d  %-10s %s::%s\n", @calls);
}
