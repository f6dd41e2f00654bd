/* Microseconds in each chain of Perl subs, for --format flamegraph. */

#pragma D option quiet
#pragma D option strsize=4096

self int depth;
self string chain;
self uint64_t since;

perl:::sub-entry,
perl:::sub-return
/self->depth/
{
	@microseconds[self->chain] = sum(timestamp - self->since);
}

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
	self->length[self->depth] = self->depth ? strlen(self->chain) : 0;
	self->chain = self->depth ? strjoin(self->chain, strjoin(";", this->name)) : this->name;
	self->depth++;
	self->since = timestamp;
}

perl:::sub-return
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
