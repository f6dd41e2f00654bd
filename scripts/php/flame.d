/* Microseconds in each chain of PHP functions, for --format flamegraph. Needs USE_ZEND_DTRACE=1. */

#pragma D option quiet
#pragma D option strsize=4096

self int depth;
self string chain;
self uint64_t since;

php:::function-entry,
php:::function-return
/self->depth/
{
	@microseconds[self->chain] = sum(timestamp - self->since);
}

php:::function-entry
{
	this->name = strjoin(args[3], strjoin(args[4], args[0]));
	self->length[self->depth] = self->depth ? strlen(self->chain) : 0;
	self->chain = self->depth ? strjoin(self->chain, strjoin(";", this->name)) : this->name;
	self->depth++;
	self->since = timestamp;
}

php:::function-return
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
