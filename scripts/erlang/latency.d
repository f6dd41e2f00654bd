/* Time from dyntrace:pn(FROM, Label) to dyntrace:pn(TO) in the same process. Arguments: FROM TO.
 * The label is the first string, and may be left out. */

#pragma D option quiet
#pragma D option aggsortrev
#pragma D option aggrows=20

erlang:::user_trace-n$1
{
	self->label = arg6 ? copyinstr(arg6) : "-";
	self->began = timestamp;
}

erlang:::user_trace-n$2
/self->began/
{
	this->elapsed = (timestamp - self->began) / 1000;
	@average[self->label] = avg(this->elapsed);
	@longest[self->label] = max(this->elapsed);
	@count[self->label] = count();
	@by_process[entityname] = avg(this->elapsed);
	@latency = quantize(this->elapsed);
	self->began = 0;
	self->label = 0;
}

END
{
	printf("%12s %12s %10s  %s\n", "AVERAGE(us)", "LONGEST(us)", "COUNT", "LABEL");
	printa("%@12d %@12d %@10d  %s\n", @average, @longest, @count);
	printf("\n%12s  %s\n", "AVERAGE(us)", "PROCESS");
	printa("%@12d  %s\n", @by_process);
	printa("\nlatency (us)%@d", @latency);
}
