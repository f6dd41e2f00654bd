/* Each thread has a stack of the calls under way. The stacks are global, so that END can reach them. */

#pragma D optional proc:::lwp-exit

struct call_stack {
	int depth;
	uint64_t since; /* its last entry or return */
	uint64_t ended; /* if its thread has */
};

struct call_stack stacks[int];
string names[int, int];
int innermost[int, string]; /* the depth of a function's innermost call */
int outer[int, int];        /* and from each call, of the next one out */
int stack_count, stacks_closed;
uint64_t started, stopped;
self int stack;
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
	this->depth = stacks[self->stack].depth;
	this->open = names[self->stack, this->depth] == this->name ? this->depth : innermost[self->stack, this->name];
	if (this->open && (this->is_foreign || this->open > this->depth || names[self->stack, this->open] != this->name))
		this->open = 0;
	this->closes = this->is_entry ? 0 : this->replaces_top ? this->depth : this->open;
	this->new_depth = this->is_entry ? this->depth + 1 : this->closes ? this->closes - 1 : this->depth;
	if (this->closes) {
		this->closed = names[self->stack, this->closes];
		this->was_nested = outer[self->stack, this->closes];
		innermost[self->stack, this->closed] = this->was_nested;
		names[self->stack, this->closes] = 0;
		outer[self->stack, this->closes] = 0;
	} else if (this->is_entry) {
		innermost[self->stack, this->name] = this->new_depth;
		names[self->stack, this->new_depth] = this->name;
		outer[self->stack, this->new_depth] = this->open;
	}
	if (this->new_depth) {
		stacks[self->stack].depth = this->new_depth;
		stacks[self->stack].since = this->now;
	} else {
		stacks[self->stack] = 0;
	}
}

proc:::lwp-exit
/self->stack && stacks[self->stack].depth/
{
	stacks[self->stack].ended = timestamp;
}

END
{
	stopped = timestamp;
}
