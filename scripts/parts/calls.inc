/* Each thread has a stack of the calls under way. The stacks are global, so that END can reach them. */

#pragma D optional proc:::lwp-exit

int depths[int];
uint64_t since[int];        /* a stack's last entry or return */
uint64_t ended[int];        /* when its thread exited */
string names[int, int];     /* by stack and depth */
int outer[int, int];        /* the depth of the next call of that function further out */
self int innermost[string]; /* the depth of a function's innermost call, if that is still under way */
int stack_count, stacks_closed;
uint64_t started, stopped;
self int stack, depth;
self uint64_t since, origin;
this string name;
this int is_entry, is_return;
this int replaces_top; /* the innermost call has jumped to the function that returns */
this int is_foreign;   /* the call that returns is none of those on the stack */

BEGIN
{
	started = timestamp;
}

/* A child may return from calls that its parent made, and did not exist when tracing started. */
CALL_PROBES
/!self->stack/
{
	self->stack = ++stack_count;
	self->origin = self->since = pid == $target ? started : timestamp;
}

/* The time since the last event is the caller's at an entry, and at a return the returning function's.
 * A return also ends any calls inside it that fired none. One with no entry ends nothing: its call began before
 * tracing, or in another fiber. */
CALL_PROBES
/this->is_entry || this->is_return/
{
	this->now = timestamp;
	this->slice = this->now - self->since;
	self->since = this->now;
	this->depth = self->depth;
	this->open = names[self->stack, this->depth] == this->name ? this->depth : self->innermost[this->name];
	if (this->open && (this->is_foreign || this->open > this->depth || names[self->stack, this->open] != this->name))
		this->open = 0;
	this->closes = this->is_entry ? 0 : this->replaces_top ? this->depth : this->open;
	this->new_depth = this->is_entry ? this->depth + 1 : this->closes ? this->closes - 1 : this->depth;
	if (this->closes) {
		this->closed = names[self->stack, this->closes];
		this->was_nested = outer[self->stack, this->closes];
		if (this->was_nested)
			self->innermost[this->closed] = this->was_nested;
		outer[self->stack, this->closes] = 0;
		names[self->stack, this->closes] = 0;
	} else if (this->is_entry) {
		self->innermost[this->name] = this->new_depth;
		names[self->stack, this->new_depth] = this->name;
		outer[self->stack, this->new_depth] = this->open;
	}
	depths[self->stack] = self->depth = this->new_depth;
	since[self->stack] = self->depth ? this->now : 0;
}

proc:::lwp-exit
/self->depth/
{
	ended[self->stack] = timestamp;
}

END
{
	stopped = timestamp;
}
