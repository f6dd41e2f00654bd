/* Messages by sender and receiver: the twenty busiest pairs, by number and by size. */

#pragma D option quiet
#pragma D option aggsortrev

erlang:::message-send
{
	@messages[args[0], args[1]] = count();
	@words[args[0], args[1]] = sum(args[2]);
}

END
{
	trunc(@messages, 20);
	trunc(@words, 20);
	printf("%12s  %-16s %s\n", "MESSAGES", "SENDER", "RECEIVER");
	printa("%@12d  %-16s %s\n", @messages);
	printf("\n%12s  %-16s %s\n", "WORDS", "SENDER", "RECEIVER");
	printa("%@12d  %-16s %s\n", @words);
}
