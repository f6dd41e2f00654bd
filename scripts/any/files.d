/* The bytes read and written for each file, pipe and socket, also those that were open before the trace. */

#pragma D option quiet
#pragma D option aggsortrev

sysinfo:::readch, sysinfo:::writech
{
	this->path = fds[args[1]].fi_pathname;
	this->is_read = probename == "readch";
	@bytes[execname, this->path] = sum(args[0]);
	@read[execname, this->path] = sum(this->is_read ? args[0] : 0);
	@written[execname, this->path] = sum(this->is_read ? 0 : args[0]);
	@calls[execname, this->path] = count();
}

END
{
	printf("%12s %12s %12s %9s  %-16s %s\n", "BYTES", "READ", "WRITTEN", "CALLS", "PROCESS", "FILE");
	printa("%@12d %@12d %@12d %@9d  %-16s %s\n", @bytes, @read, @written, @calls);
}
