/* Spawn rate, by the function that was spawned, and how long processes live. */

#pragma D option quiet
#pragma D option aggsortrev
#pragma D option aggrows=20

int64_t spawned;

BEGIN
{
	began = timestamp;
}

erlang:::process-spawn
{
	spawned++;
	@spawned[args[1]] = count();
	self->born = timestamp;
}

/* A process that proc_lib spawns has its name only later. */
erlang:::process-exit
{
	@exited[entityname] = count();
}

erlang:::process-exit
/self->born/
{
	@lifetimes = quantize((timestamp - self->born) / 1000);
}

END
{
	printf("%12s  %s\n", "SPAWNED", "FUNCTION");
	printa("%@12d  %s\n", @spawned);
	printf("\n%d in all, %d a second\n", spawned, spawned * 1000000 / ((timestamp - began) / 1000 + 1));
	printf("\n%12s  %s\n", "EXITED", "NAME");
	printa("%@12d  %s\n", @exited);
	printa("\nlifetimes (us)%@d", @lifetimes);
}
