/* The cost of each file that Perl loads: compiling, running and importing it, without and with what it loads itself. */

#pragma D option quiet
#pragma D option aggsortrev
#pragma D option aggrows=20

/* No static probe fires when a file's code has run. Where these functions have no symbols, a file is charged until the
 * next one is loaded, or the sub that loaded it returns. */
#pragma D optional pid:*

self int sees_ends;
int may_overcharge;

self int depth;           /* of calls */
self int block_count;
self int blocks[int];     /* the depth inside each BEGIN block that is running */
self int levels[int];     /* by depth, how many files were open when the call began */

self int level;           /* how many files are open */
self string files[int];
self int depths[int];     /* where each was loaded */
self int evals[int];      /* the string evals that its top-level code is in */
self int states[int];
self uint64_t began[int];
self uint64_t since;
enum { COMPILING, RUNNING, IMPORTING };

/* A search that fails fires nothing more, so a file counts only from the first sign that it was found. */
self string sought;
self int sought_depth;
self uint64_t sought_at;

inline int is_at_top_level = self->level && self->depths[self->level] == self->depth;
inline int is_in_use = self->block_count && self->blocks[self->block_count] == self->depth;

this int is_block;
inline int is_block_of_file = this->is_block && index(copyinstr(arg1), "(eval ") != 0;

this int closes;

pid:*perl*:Perl_pp_require:entry
{
	self->sees_ends = 1;
}

pid:*perl*:Perl_pp_entereval:entry
{
	self->sought_at = 0;
	if (is_at_top_level)
		self->evals[self->level]++;
}

/* After a `use`, the file's import is charged to it too. */
pid:*perl*:Perl_pp_leaveeval:entry
/is_at_top_level && self->states[self->level] == RUNNING/
{
	if (self->evals[self->level])
		self->evals[self->level]--;
	else if (is_in_use)
		self->states[self->level] = IMPORTING;
	else
		this->closes = self->level;
}

perl:::loading-file
{
	this->state = self->states[self->level];
	if (is_at_top_level && (this->state == IMPORTING || (this->state == RUNNING && !self->sees_ends)))
		this->closes = self->level;
	self->sought = copyinstr(arg0);
	self->sought_depth = self->depth;
	self->sought_at = timestamp;
}

perl:::sub-entry,
perl:::sub-return
{
	this->is_block = copyinstr(arg0) == "BEGIN";
}

perl:::sub-entry,
perl:::loaded-file
/self->sought_at && (probename == "sub-entry" ? is_block_of_file : copyinstr(arg0) == self->sought)/
{
	if (self->level)
		@exclusive[self->files[self->level]] = sum(self->sought_at - self->since);
	self->level++;
	self->files[self->level] = self->sought;
	self->depths[self->level] = self->sought_depth;
	self->evals[self->level] = 0;
	self->states[self->level] = COMPILING;
	self->since = self->began[self->level] = self->sought_at;
	self->sought_at = 0;
}

perl:::loaded-file
/self->level && copyinstr(arg0) == self->files[self->level]/
{
	self->states[self->level] = RUNNING;
	self->depth = self->depths[self->level];
	may_overcharge |= !self->sees_ends && !self->block_count;
}

perl:::sub-entry
{
	self->levels[++self->depth] = self->level;
	if (this->is_block)
		self->blocks[++self->block_count] = self->depth;
}

/* Some calls fire no return, so the end of a BEGIN block puts the depth right. */
perl:::sub-return
{
	if (this->is_block && self->block_count)
		self->depth = self->blocks[self->block_count--];
	if (self->level > self->levels[self->depth])
		this->closes = self->levels[self->depth] + 1;
	if (--self->depth < self->sought_depth)
		self->sought_at = 0;
}

perl:::phase-change
/self->level/
{
	this->closes = 1;
}

/* A die can leave several files at once. */
perl:::loading-file,
perl:::sub-return,
perl:::phase-change,
pid:*perl*:Perl_pp_leaveeval:entry
/this->closes/
{
	this->now = probename == "loading-file" ? self->sought_at : timestamp;
	@exclusive[self->files[self->level]] = sum(this->now - self->since);
	@inclusive[self->files[self->level]] = sum(this->now - self->began[self->level]);
	if (this->closes < self->level)
		@inclusive[self->files[this->closes]] = sum(this->now - self->began[this->closes]);
	self->level = this->closes - 1;
	self->since = this->now;
	if (probename != "loading-file")
		self->sought_at = 0;
}

BEGIN
{
	normalize(@exclusive, 1000);
	normalize(@inclusive, 1000);
}

END
{
	printf("%14s %14s  %s\n", "EXCLUSIVE(us)", "INCLUSIVE(us)", "MODULE");
	printa("%@14d %@14d  %s\n", @exclusive, @inclusive);
}

END
/may_overcharge/
{
	printf("\nThis Perl does not show where a require ends, so one at run time is charged with the code after it.\n");
}
