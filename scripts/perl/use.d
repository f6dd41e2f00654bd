/* The cost of each `use` that loads a module: compiling, running and importing it, without and with its own uses. */

#pragma D option quiet
#pragma D option aggsortrev

self int depth;
self string module[int];
self uint64_t in_others[int];

/* A `use` is a BEGIN block, and the first file that the block loads is its module. */
perl:::sub-entry
/args[0] == "BEGIN"/
{
	self->depth++;
	self->began[self->depth] = timestamp;
}

perl:::loading-file
/self->depth && self->module[self->depth] == NULL/
{
	self->module[self->depth] = args[0];
}

perl:::sub-return
/self->depth && args[0] == "BEGIN"/
{
	this->module = self->module[self->depth];
	this->elapsed = timestamp - self->began[self->depth];
	if (this->module != NULL) {
		@exclusive[this->module] = sum(this->elapsed - self->in_others[self->depth]);
		@inclusive[this->module] = sum(this->elapsed);
	} else {
		this->elapsed = self->in_others[self->depth];
	}

	self->module[self->depth] = 0;
	self->began[self->depth] = 0;
	self->in_others[self->depth] = 0;
	if (--self->depth)
		self->in_others[self->depth] += this->elapsed;
}

END
{
	normalize(@exclusive, 1000);
	normalize(@inclusive, 1000);
	printf("%14s %14s  %s\n", "EXCLUSIVE(us)", "INCLUSIVE(us)", "MODULE");
	printa("%@14d %@14d  %s\n", @exclusive, @inclusive);
}
