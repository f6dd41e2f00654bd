/* Of a recursion, only the outermost call adds to the inclusive time. */

#pragma D option quiet
#pragma D option aggsortrev
#pragma D option aggrows=20

uint64_t began[int, int];      /* moved on by what a call has added so far */
self uint64_t counted[string]; /* the inclusive time that this thread has added */
self uint64_t unclaimed;       /* spent outside all known calls */
int has_unfinished;

CALL_PROBES
/this->is_entry/
{
	if (this->depth) {
		this->caller = names[self->stack, this->depth];
		@exclusive[this->caller] = sum(this->slice);
		/* At once, in case the caller fires no return. */
		if (!outer[self->stack, this->depth]) {
			@inclusive[this->caller] = sum(this->slice);
			self->counted[this->caller] += this->slice;
			began[self->stack, this->depth] += this->slice;
		}
	} else {
		self->unclaimed += this->slice;
	}
	@calls[this->name] = count();
	began[self->stack, this->new_depth] = this->now;
}

CALL_PROBES
/this->closes/
{
	this->rest = this->now - began[self->stack, this->closes] - (this->replaces_top ? this->slice : 0);
	began[self->stack, this->closes] = 0;
	if (!this->was_nested) {
		@inclusive[this->closed] = sum(this->rest);
		self->counted[this->closed] += this->rest;
	}
}

/* With nothing open, the call has been running for as long as this thread has been watched. */
CALL_PROBES
/this->is_return/
{
	@exclusive[this->name] = sum(this->slice + (this->depth ? 0 : self->unclaimed));
	if (!this->open) {
		this->rest = this->depth ? this->slice : this->now - self->origin - self->counted[this->name];
		@inclusive[this->name] = sum(this->rest);
		self->counted[this->name] += this->rest;
	}
	if (!this->depth || this->replaces_top)
		@calls[this->name] = count();
	if (!this->depth)
		self->unclaimed = 0;
}

/* Each turn ends one call that is still running. */
END
/stacks_closed < stack_count/
{
	this->stack = stacks_closed + 1;
	this->depth = depths[this->stack];
	if (this->depth) {
		this->name = names[this->stack, this->depth];
		this->now = ended[this->stack] ? ended[this->stack] : stopped;
		@exclusive[this->name] = sum(this->now - since[this->stack]);
		if (!outer[this->stack, this->depth])
			@inclusive[this->name] = sum(this->now - began[this->stack, this->depth]);
		@unfinished[this->name] = count();
		has_unfinished = 1;
		since[this->stack] = this->now;
		depths[this->stack]--;
	} else {
		stacks_closed++;
	}
	repeat();
}

BEGIN
{
	normalize(@exclusive, 1000);
	normalize(@inclusive, 1000);
}

END
{
	printf("%14s %14s %10s  %s\n", "EXCLUSIVE(us)", "INCLUSIVE(us)", "CALLS", CALL_HEADING);
	printa("%@14d %@14d %@10d  %s\n", @exclusive, @inclusive, @calls);
}

END
/has_unfinished/
{
	printf("\n%14s  %s\n", "UNFINISHED", CALL_HEADING);
	printa("%@14d  %s\n", @unfinished);
}
