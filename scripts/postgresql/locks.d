/* Time spent waiting for locks, heavyweight and lightweight, by lock and statement, and who blocked it. */

#pragma D option quiet
#pragma D option aggsortrev
#pragma D option aggrows=20
#pragma D option strsize=4096
#pragma D optional syscall::kill:entry

inline int LONGEST = 1000; /* of a statement or a transaction, as shown */

/* The waits are global, for the blocker and for END to reach. */
struct lock_wait {
	uint64_t began;
	int mode;
	pid_t blocker;
};

struct lock_wait waits[int];
string statements[int], blocking_transactions[int], mode_names[int];
int backends[pid_t];
int backend_count, backends_closed, has_blocked;
self int backend;
self string transaction;

inline string current_statement = statements[self->backend] == "" ? "-" : statements[self->backend];

BEGIN
{
	mode_names[1] = "AccessShareLock";
	mode_names[2] = "RowShareLock";
	mode_names[3] = "RowExclusiveLock";
	mode_names[4] = "ShareUpdateExclusiveLock";
	mode_names[5] = "ShareLock";
	mode_names[6] = "ShareRowExclusiveLock";
	mode_names[7] = "ExclusiveLock";
	mode_names[8] = "AccessExclusiveLock";
}

postgresql:::statement-status,
postgresql:::lock-wait-start
/!self->backend/
{
	self->backend = ++backend_count;
	self->transaction = "...";
}

postgresql:::lock-wait-start
{
	waits[self->backend].began = timestamp;
	waits[self->backend].mode = arg5;
	backends[pid] = self->backend;
}

/* No probe names a lock's holder. But the backend that lets go of it wakes the waiter, with this signal. */
syscall::kill:entry
/arg1 == SIGURG && backends[arg0]/
{
	waits[backends[arg0]].blocker = pid;
	blocking_transactions[backends[arg0]] = self->backend ? self->transaction : "...";
}

/* A wait that ends in a timeout or a deadlock fires no lock-wait-done. */
postgresql:::lock-wait-done,
postgresql:::transaction-abort,
postgresql:::statement-status
/waits[self->backend].began/
{
	this->lock = mode_names[waits[self->backend].mode];
	this->waited = timestamp - waits[self->backend].began;
	if (waits[self->backend].blocker && probename == "lock-wait-done") {
		@blocked[waits[self->backend].blocker, current_statement, blocking_transactions[self->backend]] = sum(this->waited);
		has_blocked = 1;
	}
	waits[self->backend] = 0;
	blocking_transactions[self->backend] = 0;
	backends[pid] = 0;
}

postgresql:::lwlock-wait-start
{
	self->lwlock_began = timestamp;
}

postgresql:::lwlock-wait-done
/self->lwlock_began/
{
	this->lock = copyinstr(arg0);
	this->waited = timestamp - self->lwlock_began;
	self->lwlock_began = 0;
}

postgresql:::lock-wait-done,
postgresql:::transaction-abort,
postgresql:::statement-status,
postgresql:::lwlock-wait-done
/this->waited/
{
	@total[this->lock, current_statement] = sum(this->waited);
	@waits[this->lock, current_statement] = count();
}

/* The extended protocol reports a statement at each of its steps. */
postgresql:::statement-status
{
	this->shape = arg0 ? substr(sqlshape(copyinstr(arg0)), 0, LONGEST) : "";
	if (arg0 && this->shape != statements[self->backend] && strlen(self->transaction) < LONGEST)
		self->transaction =
		    strjoin(strjoin(self->transaction, substr(self->transaction, -1) == ";" ? " " : "; "), this->shape);
	if (arg0)
		statements[self->backend] = this->shape;
	else
		statements[self->backend] = 0;
}

postgresql:::transaction-start
/self->backend/
{
	self->transaction = current_statement;
}

/* Each turn adds one wait that is still going on. */
END
/backends_closed < backend_count/
{
	this->backend = ++backends_closed;
	if (waits[this->backend].began) {
		this->lock = strjoin(mode_names[waits[this->backend].mode], " (waiting)");
		this->shape = statements[this->backend] == "" ? "-" : statements[this->backend];
		@total[this->lock, this->shape] = sum(timestamp - waits[this->backend].began);
		@waits[this->lock, this->shape] = count();
	}
	repeat();
}

BEGIN
{
	normalize(@total, 1000);
	normalize(@blocked, 1000);
}

END
{
	printf("%12s %8s  %-24s %s\n", "TOTAL(us)", "WAITS", "LOCK", "STATEMENT");
	printa("%@12d %@8d  %-24s %s\n", @total, @waits);
}

END
/has_blocked/
{
	printf("\n%12s %8s  %s\n", "TOTAL(us)", "BLOCKER", "STATEMENT THAT WAITED, AND THE BLOCKER'S TRANSACTION");
	printa("%@12d %8d  %s\n                         <- %s\n", @blocked);
}
