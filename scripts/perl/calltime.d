/* Exclusive and inclusive time for each Perl sub. */

#pragma D option quiet
#pragma D option aggsortrev

self int depth;
self int active[string];
self uint64_t in_callees[int];

perl:::sub-entry
{
	this->name = "?";
}

/* A clause of its own, so that a name that cannot be read leaves entries and returns paired. */
perl:::sub-entry
{
	this->name = strjoin(arg3 ? copyinstr(arg3) : "?", strjoin("::", copyinstr(arg0)));
}

perl:::sub-entry
{
	self->depth++;
	self->name[self->depth] = this->name;
	self->began[self->depth] = timestamp;
	self->active[this->name]++;
}

perl:::sub-return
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
	printf("%14s %14s %10s  %s\n", "EXCLUSIVE(us)", "INCLUSIVE(us)", "CALLS", "SUB");
	printa("%@14d %@14d %@10d  %s\n", @exclusive, @inclusive, @calls);
}
