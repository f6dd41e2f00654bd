/* How long the calls of a function take. Argument: its name, or a glob. */

#pragma D option quiet

/* By its frame, a call is told from those that enclose it, and from one that an exception has ended. */
pid::$1:entry
{
	self->began[ucallframe, probefunc] = timestamp;
}

pid::$1:return
/this->began = self->began[ucallframe, probefunc]/
{
	this->time = timestamp - this->began;
	@calls[probemod, probefunc] = count();
	@mean[probemod, probefunc] = avg(this->time);
	@longest[probemod, probefunc] = max(this->time);
	@nanoseconds[probemod, probefunc] = quantize(this->time);
	self->began[ucallframe, probefunc] = 0;
}

END
{
	printa("%s`%s: %@d calls, mean %@d ns, longest %@d ns\n%@d\n", @calls, @mean, @longest, @nanoseconds);
}
