/* The JVM's stop-the-world garbage collection pauses, young and full. */

#pragma D option quiet
#pragma D option aggsortrev

self int depth;
self int is_full;

/* A young collection can turn into a full one, whose probes then fire inside its own. */
hotspot:::gc-begin
{
	if (self->depth++ == 0)
		self->began = timestamp;
	self->is_full |= args[0];
}

hotspot:::gc-end
/self->depth && --self->depth == 0/
{
	this->kind = self->is_full ? "full" : "young";
	this->pause = (timestamp - self->began) / 1000;
	@total[this->kind] = sum(this->pause);
	@longest[this->kind] = max(this->pause);
	@count[this->kind] = count();
	@pauses = quantize(this->pause);
	self->is_full = 0;
}

END
{
	printf("%12s %12s %10s  %s\n", "TOTAL(us)", "LONGEST(us)", "PAUSES", "KIND");
	printa("%@12d %@12d %@10d  %s\n", @total, @longest, @count);
	printa("\npauses (us)%@d", @pauses);
}
