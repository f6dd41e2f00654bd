/* Contended mutexes and read-write locks: the longest waits, by lock and stack. */

#pragma D option quiet
#pragma D option aggsortrev
#pragma D option aggrows=20

plockstat:::mutex-block,
plockstat:::rw-block
{
	thread->blocked = timestamp;
}

plockstat:::mutex-blocked,
plockstat:::rw-blocked
/thread->blocked/
{
	@waited[usym(arg0), ustack()] = sum(timestamp - thread->blocked);
	thread->blocked = 0;
}

BEGIN
{
	normalize(@waited, 1000);
}

END
{
	printa("%@d us waiting for %A%-14k\n", @waited);
}
