/* Where each thread is now, with the frames of Erlang, Perl and Python. It is also --stacks. */

#pragma D option quiet
#pragma D option aggsortkey

/* A thread that is on a CPU gives no snapshot, so a sample serves. */
snapshot:::thread,
profile-997
/!seen[tid]/
{
	seen[tid] = 1;
	this->name = entity == "" ? threadname : strjoin(threadname, strjoin(", running ", entityname));
	@threads[pid, tid, this->name, jstack()] = count();
}

snapshot:::done
{
	exit(0);
}

END
{
	printa("pid %d, thread %d: %s%-4k\n", @threads);
}
