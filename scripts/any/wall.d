/* Each thread's time: on a CPU, waiting for one, on disk, on locks, and asleep. */

#pragma D option quiet
#pragma D option aggsortrev

enum { RUNNING, RUNNABLE, ON_DISK, ON_LOCK, ASLEEP, ENDED };

self uint64_t spent[6];
self uint64_t since, born;
self int state;

inline int wait_kind[int type] = type == SOBJ_IO ? ON_DISK : type == SOBJ_USER || type == SOBJ_MUTEX ? ON_LOCK : ASLEEP;

proc:::lwp-found
/!thread->since/
{
	this->state = curlwpsinfo->pr_state;
	thread->state = this->state == SONPROC ? RUNNING : this->state == SRUN ? RUNNABLE : wait_kind[curlwpsinfo->pr_stype];
	thread->born = thread->since = timestamp;
}

sched:::sleep, sched:::enqueue, sched:::on-cpu, proc:::lwp-exit, proc:::lwp-remains
{
	this->now = timestamp;
	if (thread->since)
		thread->spent[thread->state] += this->now - thread->since;
	else
		thread->born = this->now;
	thread->since = this->now;
}

sched:::sleep
/thread->state != ENDED/
{
	thread->state = wait_kind[curlwpsinfo->pr_stype];
}

sched:::enqueue
/thread->state != ENDED/
{
	thread->state = RUNNABLE;
}

sched:::on-cpu
/thread->state != ENDED/
{
	thread->state = RUNNING;
}

/* The idle threads have no id. */
proc:::lwp-exit, proc:::lwp-remains
/thread->state != ENDED && tid/
{
	thread->state = ENDED;
	this->name = curlwpsinfo->pr_name;
	@life[tid, this->name] = sum(thread->since - thread->born);
	@running[tid, this->name] = sum(thread->spent[RUNNING]);
	@runnable[tid, this->name] = sum(thread->spent[RUNNABLE]);
	@disk[tid, this->name] = sum(thread->spent[ON_DISK]);
	@lock[tid, this->name] = sum(thread->spent[ON_LOCK]);
	@asleep[tid, this->name] = sum(thread->spent[ASLEEP]);
}

BEGIN
{
	normalize(@life, 1000);
	normalize(@running, 1000);
	normalize(@runnable, 1000);
	normalize(@disk, 1000);
	normalize(@lock, 1000);
	normalize(@asleep, 1000);
}

END
{
	printf("%11s %11s %11s %11s %11s %11s %8s  %s\n", "LIFE(us)", "CPU", "RUNNABLE", "DISK", "LOCK", "ASLEEP", "TID",
	    "THREAD");
	printa("%@11d %@11d %@11d %@11d %@11d %@11d %8d  %s\n", @life, @running, @runnable, @disk, @lock, @asleep);
}
