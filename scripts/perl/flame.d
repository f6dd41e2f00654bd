/* Microseconds in each chain of Perl subs, for --format flamegraph. */

#pragma D option quiet
#pragma D option strsize=4096

self int depth;
self int innermost[string];
self string name[int];
self string chain;
self uint64_t since;

perl:::sub-entry,
perl:::sub-return
/self->depth/
{
	@microseconds[self->chain] = sum(timestamp - self->since);
}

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
	self->length[self->depth] = self->depth > 1 ? strlen(self->chain) : 0;
	self->chain = self->depth > 1 ? strjoin(self->chain, strjoin(";", this->name)) : this->name;
	self->since = timestamp;
}

/* Some calls fire no return, so this one also closes what is open inside it. After a goto, its name is not open. */
perl:::sub-return
/self->depth/
{
	if (this->open)
		self->depth = this->open;
	this->name = self->name[self->depth];
	self->innermost[this->name] = self->outer[self->depth];
	self->chain = substr(self->chain, 0, self->length[self->depth]);
	self->depth--;
	self->since = timestamp;
}

END
{
	normalize(@microseconds, 1000);
}
