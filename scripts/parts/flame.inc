/* A chain is the names of a stack, with semicolons between them. */

#pragma D option quiet
#pragma D option strsize=4096

string chains[int];
int lengths[int, int];   /* of the chain below each call */
self uint64_t unclaimed; /* spent outside all known calls */

CALL_PROBES
/this->is_entry/
{
	if (this->depth) {
		@microseconds[chains[self->stack]] = sum(this->slice);
		lengths[self->stack, this->new_depth] = strlen(chains[self->stack]);
		chains[self->stack] = strjoin(chains[self->stack], strjoin(";", this->name));
	} else {
		self->unclaimed += this->slice;
		chains[self->stack] = this->name;
	}
}

CALL_PROBES
/this->is_return && this->new_depth/
{
	if (this->closes) {
		chains[self->stack] = substr(chains[self->stack], 0, lengths[self->stack, this->closes]);
		lengths[self->stack, this->closes] = 0;
	}
	@microseconds[strjoin(chains[self->stack], strjoin(";", this->name))] = sum(this->slice);
}

CALL_PROBES
/this->is_return && !this->new_depth/
{
	@microseconds[this->name] = sum(this->slice + (this->depth ? 0 : self->unclaimed));
	chains[self->stack] = 0;
	if (!this->depth)
		self->unclaimed = 0;
}

/* Each turn adds what one thread is still doing. */
END
/stacks_closed < stack_count/
{
	this->stack = ++stacks_closed;
	this->now = ended[this->stack] ? ended[this->stack] : stopped;
	if (depths[this->stack])
		@microseconds[chains[this->stack]] = sum(this->now - since[this->stack]);
	repeat();
}

BEGIN
{
	normalize(@microseconds, 1000);
}
