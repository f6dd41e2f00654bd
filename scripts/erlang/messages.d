/* Messages by sender and receiver: the busiest pairs, by number and by size. */

#pragma D option quiet
#pragma D option aggsortrev
#pragma D option aggrows=20

int lacks_replies;

erlang:::message-send
{
	this->sender = entityname;
	this->receiver = entitynameof(args[1]);
	@messages[args[0], args[1], this->sender, this->receiver] = count();
	@words[args[0], args[1], this->sender, this->receiver] = sum(args[2]);
	lacks_replies |= probemod != "sdttrace_vm.so";
}

END
{
	printf("%12s  %-16s %-16s %s\n", "MESSAGES", "SENDER", "RECEIVER", "NAMES");
	printa("%@12d  %-16s %-16s %s -> %s\n", @messages);
	printf("\n%12s  %-16s %-16s %s\n", "WORDS", "SENDER", "RECEIVER", "NAMES");
	printa("%@12d  %-16s %-16s %s -> %s\n", @words);
}

END
/lacks_replies/
{
	printf("\nReplies to gen_server:call are missing: this VM fires no probe for a send to an alias. "
	    "The companion, on a VM without probes, counts them.\n");
}
