/* Exclusive and inclusive time for each Perl sub. */

#pragma D option quiet
#pragma D option aggsortrev

self int depth;
self int innermost[string];
self string name[int];
self uint64_t in_callees[int];

perl:::sub-entry,
perl:::sub-return
{
	this->name = "?";
}

/* A clause of its own, so that a name that cannot be read leaves entries and returns paired. */
perl:::sub-entry,
perl:::sub-return
{
	this->name = strjoin(arg3 ? copyinstr(arg3) : "?", strjoin("::", copyinstr(arg0)));
}

/* The depth of the innermost call of this sub that is under way, or 0. */
perl:::sub-entry,
perl:::sub-return
{
	this->open = self->innermost[this->name];
	this->open = this->open <= self->depth && self->name[this->open] == this->name ? this->open : 0;
}

perl:::sub-entry
{
	self->innermost[this->name] = ++self->depth;
	self->outer[self->depth] = this->open;
	self->name[self->depth] = this->name;
	self->in_callees[self->depth] = 0;
	self->began[self->depth] = timestamp;
}

/* Some calls fire no return, so this one also closes what is open inside it. After a goto, its name is not open. */
perl:::sub-return
/self->depth/
{
	if (this->open)
		self->depth = this->open;
	this->name = self->name[self->depth];
	self->innermost[this->name] = self->outer[self->depth];

	this->elapsed = timestamp - self->began[self->depth];
	@exclusive[this->name] = sum(this->elapsed - self->in_callees[self->depth]);
	/* Of a recursion, only the outermost call adds to the inclusive time. */
	@inclusive[this->name] = sum(self->outer[self->depth] ? 0 : this->elapsed);
	@calls[this->name] = count();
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
