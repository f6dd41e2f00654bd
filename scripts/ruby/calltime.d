/* Exclusive and inclusive time for each Ruby method. The program must run TracePoint.new {}.enable. */

#pragma D option quiet
#pragma D option aggsortrev

self int depth;
self int active[string];
self uint64_t in_callees[int];

/* Ruby fires no return for Kernel#raise or its alias. */
ruby:::method-entry,
ruby:::cmethod-entry
/args[0] != "Kernel" || (args[1] != "raise" && args[1] != "fail")/
{
	this->name = strjoin(args[0], strjoin("#", args[1]));
	self->depth++;
	self->name[self->depth] = this->name;
	self->began[self->depth] = timestamp;
	self->active[this->name]++;
}

ruby:::method-return,
ruby:::cmethod-return
/self->depth/
{
	this->name = self->name[self->depth];
	this->elapsed = timestamp - self->began[self->depth];
	@exclusive[this->name] = sum(this->elapsed - self->in_callees[self->depth]);
	/* Of a recursion, only the outermost call adds to the inclusive time. */
	@inclusive[this->name] = sum(--self->active[this->name] ? 0 : this->elapsed);
	@calls[this->name] = count();

	self->name[self->depth] = 0;
	self->began[self->depth] = 0;
	self->in_callees[self->depth] = 0;
	if (--self->depth)
		self->in_callees[self->depth] += this->elapsed;
}

END
{
	normalize(@exclusive, 1000);
	normalize(@inclusive, 1000);
	printf("%14s %14s %10s  %s\n", "EXCLUSIVE(us)", "INCLUSIVE(us)", "CALLS", "METHOD");
	printa("%@14d %@14d %@10d  %s\n", @exclusive, @inclusive, @calls);
}
