/* Mailbox growth: the twenty processes whose queues grew longest. */

#pragma D option quiet
#pragma D option aggsortrev

erlang:::message-queued,
erlang:::message-receive
{
	@longest[args[0]] = max(args[2]);
}

END
{
	trunc(@longest, 20);
	printf("%12s  %s\n", "LONGEST", "PROCESS");
	printa("%@12d  %s\n", @longest);
}
