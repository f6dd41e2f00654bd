/* Records requests that carry a seq_trace token, across processes and nodes, for sdttrace --tasks.
 *
 *   sdttrace erlang/tasks -p PID --format json -o node.jsonl
 *
 * The task is the token's label: seq_trace:set_token(label, N), with N a 32-bit integer other than 0.
 *
 * A receive does not name its sender, and parallel branches repeat each other's serials, so a key also holds the
 * receiver: PREVIOUS>SERIAL@PROCESS@VM. A sender gives as much of that as it knows.
 *
 * The companion passes a received token in seq_trace-receive, and none in message-receive. */

#pragma D option quiet
#pragma D option strsize=128

/* What the VM reports for a label that is any other term. */
inline int UNUSABLE = -2147483647 - 1;

self int task;
self string name;
this int label;
this string key;
this string process;
this string name;

erlang:::*-receive
{
	this->label = 0;
}

erlang:::message-send, erlang:::*-receive
/probename != "message-receive" || probemod != "sdttrace_vm.so"/
{
	this->label = (int)arg3;
	self->task = this->label == UNUSABLE ? 0 : this->label;
	thread->task = self->task;
}

erlang:::message-send
/this->label == UNUSABLE && !warned/
{
	warned = 1;
	task_mark("unusable", "a seq_trace label must be a 32-bit integer");
}

erlang:::message-send
/self->task/
{
	this->process = copyinstr(arg1);
}

erlang:::*-receive
/self->task/
{
	this->process = copyinstr(arg0);
}

erlang:::message-send, erlang:::*-receive
/self->task/
{
	this->key = strjoin(strjoin(lltostr((int)arg4), ">"), lltostr((int)arg5));
}

/* All funs start in erlang:apply/2, so there the pid says more. */
erlang:::message-send, erlang:::*-receive
/self->task/
{
	this->name = self->name != "" ? self->name : entityname;
	this->name = this->name != "erlang:apply/2" ? this->name : copyinstr(arg0);
}

/* A pid, not a name or an alias. Its first number differs from node to node, and is 0 at home. */
erlang:::message-send, erlang:::*-receive
/self->task && index(this->process, "<") == 0/
{
	this->key = strjoin(strjoin(this->key, "@"), substr(strchr(this->process, '.'), 1, -1));
	this->key = index(this->process, "<0.") == 0 ? strjoin(strjoin(this->key, "@"), lltostr(pid)) : this->key;
}

erlang:::message-send
/self->task/
{
	task_send(self->task, this->key, this->name);
}

erlang:::*-receive
/self->task && this->label/
{
	task_recv(self->task, this->key, this->name);
}

/* Here self-> is the child's. It is named after its function, unless that is one that all processes start in. */
erlang:::process-spawn
/thread->task || (copyinstr(arg1) != "erlang:apply/2" && index(copyinstr(arg1), "proc_lib:") != 0)/
{
	self->name = copyinstr(arg1);
}

/* A child inherits the token. The probe shows none, so the parent's last message on this thread has to tell.
 * On another scheduler, the child may have got ahead of this probe. */
erlang:::process-spawn
/thread->task && !self->task/
{
	self->task = thread->task;
	task_mark(self->task, strjoin(strjoin("(", self->name), ")"));
}

erlang:::process-unscheduled
{
	thread->task = 0;
}

erlang:::gc_*-start
/self->task/
{
	task_mark(self->task, probename == "gc_major-start" ? "(major GC)" : "(minor GC)");
}

erlang:::gc_*-end
/self->task/
{
	task_mark(self->task, "()");
}
