/* Garbage collection pauses: the processes that spent longest in them, and their distribution. */

#pragma D option quiet
#pragma D option aggsortrev
#pragma D option aggrows=20

erlang:::gc_*-start
{
	self->began = timestamp;
}

erlang:::gc_*-end
/self->began/
{
	this->pause = timestamp - self->began;
	@total[args[0], entityname] = sum(this->pause);
	@pauses[probename == "gc_major-end" ? "major" : "minor"] = quantize(this->pause / 1000);
	self->began = 0;
}

BEGIN
{
	normalize(@total, 1000);
}

END
{
	printf("%12s  %-16s %s\n", "TOTAL(us)", "PROCESS", "NAME");
	printa("%@12d  %-16s %s\n", @total);
	printa("\n%s pauses (us)%@d", @pauses);
}
