/* Query latency: the twenty statements that took longest in all, and the distribution. */

#pragma D option quiet
#pragma D option aggsortrev

postgresql:::query-start
{
	self->began = timestamp;
}

postgresql:::query-done
/self->began/
{
	this->elapsed = timestamp - self->began;
	@total[copyinstr(arg0, 200)] = sum(this->elapsed);
	@latency = quantize(this->elapsed / 1000);
	self->began = 0;
}

END
{
	trunc(@total, 20);
	normalize(@total, 1000);
	printf("%12s  %s\n", "TOTAL(us)", "QUERY");
	printa("%@12d  %s\n", @total);
	printa("\nlatency (us)%@d", @latency);
}
