/* Microseconds in each chain of Ruby methods, for --format flamegraph. The program must run TracePoint.new {}.enable. */

#pragma D option quiet
#pragma D option strsize=4096

self int depth;
self string chain;
self uint64_t since;

ruby:::method-entry,
ruby:::cmethod-entry,
ruby:::method-return,
ruby:::cmethod-return
/self->depth/
{
	@microseconds[self->chain] = sum(timestamp - self->since);
}

/* Ruby fires no return for Kernel#raise or its alias. */
ruby:::method-entry,
ruby:::cmethod-entry
/args[0] != "Kernel" || (args[1] != "raise" && args[1] != "fail")/
{
	this->name = strjoin(args[0], strjoin("#", args[1]));
	self->length[self->depth] = self->depth ? strlen(self->chain) : 0;
	self->chain = self->depth ? strjoin(self->chain, strjoin(";", this->name)) : this->name;
	self->depth++;
	self->since = timestamp;
}

ruby:::method-return,
ruby:::cmethod-return
/self->depth/
{
	self->depth--;
	self->chain = substr(self->chain, 0, self->length[self->depth]);
	self->length[self->depth] = 0;
	self->since = timestamp;
}

END
{
	normalize(@microseconds, 1000);
}
