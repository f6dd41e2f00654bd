/* Contended mutexes and read-write locks: the twenty longest waits, by lock and stack. */

#pragma D option quiet
#pragma D option aggsortrev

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

END
{
	trunc(@waited, 20);
	normalize(@waited, 1000);
	printa("%@d us waiting for %A%-14k\n", @waited);
}
