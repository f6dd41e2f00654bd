/* Each program that is run, with its arguments, and each that fails to. Give --children with a target. */

#pragma D option quiet
#pragma D option strsize=1024

BEGIN
{
	printf("%8s %8s %6s  %s\n", "PID", "PPID", "UID", "COMMAND");
}

proc:::exec
{
	thread->path = arg0;
}

proc:::exec-success
{
	printf("%8d %8d %6d  %s\n", pid, ppid, uid, execargs);
}

/* By now the kernel has brought in the page that holds the path. */
proc:::exec-failure
/thread->path && args[0] != EFAULT/
{
	printf("%8d %8d %6d  %s: %s\n", pid, ppid, uid, copyinstr(thread->path), strerror(args[0]));
}
