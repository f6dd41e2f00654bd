/* Disk I/O by process and file: its time in the device, its bytes, and the distribution of latency. */

#pragma D option quiet
#pragma D option aggsortrev

io:::start
{
	issued[arg0] = timestamp;
}

io:::done
/issued[arg0]/
{
	this->elapsed = timestamp - issued[arg0];
	this->way = args[0]->b_flags & B_READ ? "read" : "write";
	this->disk = args[1]->dev_statname;
	this->path = args[2]->fi_pathname;
	@time[execname, this->disk, this->way, this->path] = sum(this->elapsed);
	@requests[execname, this->disk, this->way, this->path] = count();
	@bytes[execname, this->disk, this->way, this->path] = sum(args[0]->b_bcount);
	@latency[this->disk] = quantize(this->elapsed / 1000);
	issued[arg0] = 0;
}

BEGIN
{
	normalize(@time, 1000);
}

END
{
	printf("%12s %9s %12s  %-16s %-8s %-5s %s\n", "TIME(us)", "REQUESTS", "BYTES", "PROCESS", "DISK", "WAY", "FILE");
	printa("%@12d %@9d %@12d  %-16s %-8s %-5s %s\n", @time, @requests, @bytes);
	printa("\nlatency of %s (us)%@d", @latency);
}
