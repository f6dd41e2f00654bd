/* query-start and query-done miss the extended protocol, so a statement lasts from the backend's first report of it, at
 * Parse or Bind, to its next report after running it. That is the time for which pg_stat_activity calls it active. */
self string statement;
self uint64_t began;
self int has_run;

postgresql:::query-start,
postgresql:::query-execute-start,
postgresql:::transaction-abort
/self->began/
{
	self->has_run = 1;
}

postgresql:::statement-status
/self->has_run/
{
	this->elapsed = timestamp - self->began;
	this->statement = self->statement;
	self->began = 0;
	self->has_run = 0;
}

postgresql:::statement-status
{
	if (!arg0) {
		self->began = 0;
	} else if (!self->began || copyinstr(arg0) != self->statement) {
		self->statement = copyinstr(arg0);
		self->began = timestamp;
	}
}
