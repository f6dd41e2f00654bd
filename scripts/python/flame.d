/* Microseconds in each chain of Python functions, for --format flamegraph. Needs Python 3.11 or older. */

#pragma D option quiet
#pragma D option strsize=4096

self int depth;
self string chain;
self uint64_t since;

python:::function-entry,
python:::function-return
/self->depth/
{
	@microseconds[self->chain] = sum(timestamp - self->since);
}

python:::function-entry
{
	this->name = strjoin(basename(args[0]), strjoin(":", args[1]));
	self->length[self->depth] = self->depth ? strlen(self->chain) : 0;
	self->chain = self->depth ? strjoin(self->chain, strjoin(";", this->name)) : this->name;
	self->depth++;
	self->since = timestamp;
}

python:::function-return
/self->depth/
{
	self->depth--;
	self->chain = substr(self->chain, 0, self->length[self->depth]);
	self->length[self->depth] = 0;
	self->since = timestamp;
}

END
{
	normalize(@microseconds, 1000);
}
