/* Where the demo server's time goes. Each request starts on one thread and ends on another; self-> follows it. */

#pragma D option quiet

shop:::request-start
{
	self->path = copyinstr(arg1);
	self->started = timestamp;
}

shop:::request-work
/self->started/
{
	self->waited = timestamp - self->started;
}

shop:::cache-miss
/self->started/
{
	@misses[self->path, copyinstr(arg1)] = count();
}

shop:::request-done
/self->started/
{
	this->microseconds = (timestamp - self->started) / 1000;
	@requests[self->path, args[1]->status] = count();
	@queued[self->path, args[1]->status] = avg(self->waited / 1000);
	@mean[self->path, args[1]->status] = avg(this->microseconds);
	@worst[self->path, args[1]->status] = max(this->microseconds);
	@latency = quantize(this->microseconds);
}

END
{
	printf("\n%-12s %6s %9s %10s %10s %10s\n", "PATH", "STATUS", "REQUESTS", "QUEUED us", "MEAN us", "WORST us");
	printa("%-12s %6d %@9d %@10d %@10d %@10d\n", @requests, @queued, @mean, @worst);
	printf("\nLatency of all requests, in microseconds:");
	printa("%@d", @latency);
	printf("The second hump is these cache misses:\n");
	printa("  %-12s %-12s %@5d\n", @misses);
}
