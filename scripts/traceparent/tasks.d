/* Records requests that carry a W3C traceparent header, with their system calls, for sdttrace --tasks.
 *
 *   sdttrace traceparent/tasks -p PID --format json -o server.jsonl
 *
 * The program fires the probes of <sdttrace/traceparent.h>. The task is the header's trace id. */

#pragma D option quiet

self string task;
this string header;
this string call;
this string key;

/* 00-TRACE_ID-PARENT_ID-FLAGS. A header may come straight from the network, so one of another shape ends the task. */
traceparent:::
{
	this->header = copyinstr(arg0, 52);
	this->call = substr(this->header, 36, 16);
	self->task = strlen(this->header) == 52 && this->header[2] == '-' && this->header[35] == '-' ?
	    substr(this->header, 3, 32) : "";
}

/* No clause names a probe, since a program need not have them all. */
traceparent:::
/self->task != ""/
{
	this->key = strjoin(this->call, index(probename, "request") == 0 ? " request" : " response");
	if (index(probename, "send") > 0)
		task_send(self->task, this->key, copyinstr(arg1));
	else if (index(probename, "receive") > 0)
		task_recv(self->task, this->key, copyinstr(arg1));
	else
		task_mark(self->task, copyinstr(arg1));
}

traceparent:::
/probename == "end"/
{
	self->task = "";
}

syscall:::entry
/self->task != ""/
{
	task_mark(self->task, strjoin(strjoin("(", probefunc), ")"));
}

syscall:::return
/self->task != ""/
{
	task_mark(self->task, "()");
}
