/* Records requests that carry a W3C traceparent header, with their system calls, for sdttrace --tasks.
 *
 *   sdttrace traceparent/tasks -p PID --format json -o server.jsonl
 *
 * The program fires the probes of <sdttrace/traceparent.h>. The task is the header's trace id. */

#pragma D option quiet

self string task;
this string header;
this string version;
this string trace;
this string call;
this string key;

inline string HEX = "0123456789abcdef";

/* VERSION-TRACE_ID-PARENT_ID-FLAGS. A header may come straight from the network, so an invalid one ends the task. The
 * parts are in lower-case hexadecimal, the version is not ff, and neither id is all zeros. */
traceparent:::
{
	self->task = "";
	this->header = copyinstr(arg0, 52);
	this->version = substr(this->header, 0, 2);
	this->trace = substr(this->header, 3, 32);
	this->call = substr(this->header, 36, 16);
	if (strlen(this->header) == 52 && this->header[2] == '-' && this->header[35] == '-' && this->version != "ff" &&
	    strtok(strjoin(this->version, strjoin(this->trace, this->call)), HEX) == NULL &&
	    strtok(this->trace, "0") != NULL && strtok(this->call, "0") != NULL)
		self->task = this->trace;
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
