/* Records requests that carry a W3C traceparent header, with their system calls, for sdttrace --tasks.
 *
 *   sdttrace traceparent/tasks -p PID --format json -o server.jsonl
 *
 * The program fires the probes of <sdttrace/traceparent.h>. The task is the header's trace id. */

#pragma D option quiet
#pragma D option zdefs

self string task;
this string header;
this string call;

/* 00-TRACE_ID-PARENT_ID-FLAGS. A header may come straight from the network, so one of another shape ends the task. */
traceparent:::
{
	this->header = copyinstr(arg0, 52);
	this->call = substr(this->header, 36, 16);
	self->task = strlen(this->header) == 52 && this->header[2] == '-' && this->header[35] == '-' ?
	    substr(this->header, 3, 32) : "";
}

traceparent:::mark, traceparent:::end
/self->task != ""/
{
	task_mark(self->task, copyinstr(arg1));
}

traceparent:::request-send
/self->task != ""/
{
	task_send(self->task, strjoin(this->call, " request"), copyinstr(arg1));
}

traceparent:::request-receive
/self->task != ""/
{
	task_recv(self->task, strjoin(this->call, " request"), copyinstr(arg1));
}

traceparent:::response-send
/self->task != ""/
{
	task_send(self->task, strjoin(this->call, " response"), copyinstr(arg1));
}

traceparent:::response-receive
/self->task != ""/
{
	task_recv(self->task, strjoin(this->call, " response"), copyinstr(arg1));
}

traceparent:::end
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
