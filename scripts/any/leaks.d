/* Memory from malloc() and its kin that is still allocated at the end, by the stack that allocated it. */

#pragma D option quiet
#pragma D option aggsortrev
#pragma D option aggnonzero
/* Room for two million live blocks. */
#pragma D option dynvarsize=256m
/* Not every allocator has all of these functions. */
#pragma D option zdefs

dt_stack_t owner[pid_t, uintptr_t];
size_t size[pid_t, uintptr_t];
self int depth;
self size_t wanted, old_size;
self uintptr_t old, result;
self dt_stack_t old_owner;
this uintptr_t block;

/* These functions call each other, and only the outermost call counts. */
pid::malloc:entry, pid::valloc:entry, pid::pvalloc:entry /self->depth++ == 0/ { self->wanted = arg0; }
pid::calloc:entry /self->depth++ == 0/ { self->wanted = arg0 * arg1; }
pid::aligned_alloc:entry, pid::memalign:entry /self->depth++ == 0/ { self->wanted = arg1; }
pid::posix_memalign:entry /self->depth++ == 0/ { self->wanted = arg2; self->result = arg0; }

pid::realloc:entry
/self->depth++ == 0/
{
	self->wanted = arg1;
	self->old = arg0;
	self->old_owner = owner[pid, arg0];
	self->old_size = size[pid, arg0];
}

/* A block is forgotten at the entry, before another thread can be given its address. */
pid::free:entry, pid::realloc:entry
/self->depth == (probefunc == "realloc") && owner[pid, arg0]/
{
	@bytes[owner[pid, arg0]] = sum(-size[pid, arg0]);
	@blocks[owner[pid, arg0]] = sum(-1);
	owner[pid, arg0] = 0;
	size[pid, arg0] = 0;
}

pid::malloc:return, pid::valloc:return, pid::pvalloc:return, pid::calloc:return, pid::aligned_alloc:return,
pid::memalign:return, pid::posix_memalign:return, pid::realloc:return
/self->depth && --self->depth == 0/
{
	this->block = !self->result ? arg1 : (int)arg1 == 0 ? *(uintptr_t *)self->result : 0;
	this->owner = this->block ? ustack() : 0;
	/* A realloc() that fails leaves the old block as it was. */
	if (!this->block && self->wanted && self->old_owner) {
		this->block = self->old;
		this->owner = self->old_owner;
		self->wanted = self->old_size;
	}
	/* What was here before has gone unseen, as by an exec. */
	if (this->block && owner[pid, this->block]) {
		@bytes[owner[pid, this->block]] = sum(-size[pid, this->block]);
		@blocks[owner[pid, this->block]] = sum(-1);
	}
	if (this->block) {
		owner[pid, this->block] = this->owner;
		size[pid, this->block] = self->wanted;
		@bytes[this->owner] = sum(self->wanted);
		@blocks[this->owner] = sum(1);
	}
	self->result = 0;
	self->old_owner = 0;
}

END
{
	printa("%@d bytes in %@d blocks, allocated from%k\n", @bytes, @blocks);
}
