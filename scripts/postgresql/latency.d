/* Query latency: the statements that took longest in all, whatever their literals, and the distribution. */

#pragma D option quiet
#pragma D option aggsortrev
#pragma D option aggrows=20
#pragma D option strsize=4096

#include "../parts/statements.inc"

postgresql:::statement-status
/this->elapsed/
{
	this->shape = sqlshape(this->statement);
	@total[this->shape] = sum(this->elapsed);
	@latency = quantize(this->elapsed / 1000);
	@calls[this->shape] = count();
}

BEGIN
{
	normalize(@total, 1000);
}

END
{
	printf("%12s %10s  %s\n", "TOTAL(us)", "CALLS", "QUERY");
	printa("%@12d %@10d  %.400s\n", @total, @calls);
	printa("\nlatency (us)%@d", @latency);
}
