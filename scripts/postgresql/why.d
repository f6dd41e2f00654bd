/* Where each statement's time went: a CPU, waiting for one, the disk, locks, or other waits such as for the client. */

#pragma D option quiet
#pragma D option aggsortrev
#pragma D option aggrows=20
#pragma D option strsize=4096

#include "../parts/statements.inc"

enum { RUNNING, RUNNABLE, ON_DISK, ON_LOCK, WAITING };

self uint64_t spent[5];
self uint64_t since, counted; /* the last change of state; the start of the statement that `spent` is for */
self int state, wants_lock;

/* The time on a CPU is taken as the rest, since the thread can be preempted in these clauses. */
postgresql:::statement-status
/this->elapsed/
{
	this->shape = sqlshape(this->statement);
	@total[this->shape] = sum(this->elapsed);
	@running[this->shape] =
	    sum(this->elapsed - self->spent[RUNNABLE] - self->spent[ON_DISK] - self->spent[ON_LOCK] - self->spent[WAITING]);
	@runnable[this->shape] = sum(self->spent[RUNNABLE]);
	@disk[this->shape] = sum(self->spent[ON_DISK]);
	@lock[this->shape] = sum(self->spent[ON_LOCK]);
	@other[this->shape] = sum(self->spent[WAITING]);
	@calls[this->shape] = count();
}

postgresql:::statement-status
/self->began != self->counted/
{
	self->spent[RUNNABLE] = self->spent[ON_DISK] = self->spent[ON_LOCK] = self->spent[WAITING] = 0;
	self->wants_lock = 0;
	self->state = RUNNING;
	self->counted = self->began;
}

/* The kernel sees a wait for one of the database's locks as a sleep like any other. */
postgresql:::lock-wait-start, postgresql:::lwlock-wait-start
{
	self->wants_lock = 1;
}

postgresql:::lock-wait-done, postgresql:::lwlock-wait-done
{
	self->wants_lock = 0;
}

sched:::sleep, sched:::enqueue, sched:::on-cpu
/self->began && self->began == self->counted/
{
	self->spent[self->state] += timestamp - self->since;
	self->since = timestamp;
}

sched:::sleep
/self->began/
{
	self->state = self->wants_lock ? ON_LOCK : curlwpsinfo->pr_stype == SOBJ_IO ? ON_DISK : WAITING;
}

sched:::enqueue
/self->began/
{
	self->state = RUNNABLE;
}

sched:::on-cpu
/self->began/
{
	self->state = RUNNING;
}

BEGIN
{
	normalize(@total, 1000);
	normalize(@running, 1000);
	normalize(@runnable, 1000);
	normalize(@disk, 1000);
	normalize(@lock, 1000);
	normalize(@other, 1000);
}

END
{
	printf("%11s %11s %11s %11s %11s %11s %7s  %s\n", "TOTAL(us)", "CPU", "RUNNABLE", "DISK", "LOCK", "OTHER", "CALLS",
	    "QUERY");
	printa("%@11d %@11d %@11d %@11d %@11d %@11d %@7d  %.400s\n", @total, @running, @runnable, @disk, @lock, @other,
	    @calls);
}
