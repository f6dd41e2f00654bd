/* Mailbox growth: the processes whose queues grew longest. */

#pragma D option quiet
#pragma D option aggsortrev
#pragma D option aggrows=20

erlang:::message-queued,
erlang:::message-receive
{
	@longest[args[0], entityname] = max(args[2]);
}

END
{
	printf("%12s  %-16s %s\n", "LONGEST", "PROCESS", "NAME");
	printa("%@12d  %-16s %s\n", @longest);
}
