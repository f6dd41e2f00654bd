/* Time spent waiting for locks, heavyweight and lightweight, by lock and statement. */

#pragma D option quiet
#pragma D option aggsortrev

self string statement;
string mode_names[int];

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

postgresql:::statement-status
{
	self->statement = arg0 ? copyinstr(arg0, 200) : "";
}

postgresql:::lock-wait-start
{
	self->lock_began = timestamp;
}

postgresql:::lock-wait-done
/self->lock_began/
{
	this->lock = mode_names[args[5]];
	this->waited = timestamp - self->lock_began;
	self->lock_began = 0;
}

postgresql:::lwlock-wait-start
{
	self->lwlock_began = timestamp;
}

postgresql:::lwlock-wait-done
/self->lwlock_began/
{
	this->lock = args[0];
	this->waited = timestamp - self->lwlock_began;
	self->lwlock_began = 0;
}

postgresql:::lock-wait-done,
postgresql:::lwlock-wait-done
/this->waited/
{
	this->statement = self->statement == "" ? "-" : self->statement;
	@total[this->lock, this->statement] = sum(this->waited);
	@waits[this->lock, this->statement] = count();
}

END
{
	normalize(@total, 1000);
	printf("%12s %8s  %-24s %s\n", "TOTAL(us)", "WAITS", "LOCK", "STATEMENT");
	printa("%@12d %@8d  %-24s %s\n", @total, @waits);
}
