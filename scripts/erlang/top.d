/* Every second, the busiest Erlang processes: CPU time, collection time and mailbox length. It needs no probes. */

#pragma D option quiet
#pragma D option aggsortrev
#pragma D option aggrows=15

inline int SAMPLE_US = 1003;

BEGIN
{
	normalize(@cpu, 1000);
	normalize(@gc, 1000);
}

profile-997
/entity != ""/
{
	this->name = entityname;
	@cpu[entity, this->name] = sum(SAMPLE_US);
	@gc[entity, this->name] = sum(ingc * SAMPLE_US);
	@mailbox[entity, this->name] = max(mailboxlen);
}

tick-1s,
END
{
	printf("\n%-14s %-40s %8s %8s %8s\n", "PROCESS", "NAME", "CPU(ms)", "GC(ms)", "MAILBOX");
	printa("%-14s %-40s %@8d %@8d %@8d\n", @cpu, @gc, @mailbox);
	trunc(@cpu);
	trunc(@gc);
	trunc(@mailbox);
}
