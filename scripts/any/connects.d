/* Each TCP connection that is made, refused or accepted, and how long connecting took. */

#pragma D option quiet

BEGIN
{
	printf("%8s %-16s %-9s %10s  %s\n", "PID", "PROCESS", "EVENT", "TIME(us)", "LOCAL, REMOTE");
}

tcp:::connect-request
{
	began[args[1]->cs_cid] = timestamp;
}

tcp:::state-change
/args[5]->tcps_state == TCP_STATE_SYN_SENT && began[args[1]->cs_cid]/
{
	printf("%8d %-16s %-9s %10d  %s:%d %s:%d\n", pid, execname,
	    args[3]->tcps_state != TCP_STATE_CLOSED ? "connected" :
	    ((struct vmlinux`sock *)arg0)->sk_err == ECONNREFUSED ? "refused" : "failed",
	    (timestamp - began[args[1]->cs_cid]) / 1000,
	    args[3]->tcps_laddr, args[3]->tcps_lport, args[3]->tcps_raddr, args[3]->tcps_rport);
	began[args[1]->cs_cid] = 0;
}

tcp:::accept-established
{
	printf("%8d %-16s %-9s %10s  %s:%d %s:%d\n", pid, execname, "accepted", "-",
	    args[3]->tcps_laddr, args[3]->tcps_lport, args[3]->tcps_raddr, args[3]->tcps_rport);
}
