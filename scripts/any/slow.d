/* Each slow call of a function, with its stack. Arguments: its name or a glob, and a threshold such as 250us or 10ms. */

#pragma D option quiet

BEGIN
{
	this->number = strtoll($$2);
	this->unit = substr($$2, strlen(lltostr(this->number)));
	this->scale = this->unit == "ns" ? 1 : this->unit == "us" ? 1000 : this->unit == "ms" || this->unit == "" ? 1000000 :
	    this->unit == "s" ? 1000000000 : 0;
	threshold = this->number * this->scale;
}

BEGIN
/!this->scale || threshold < 0 || strstr($$2, lltostr(this->number)) != $$2/
{
	printf("any/slow: %s is not a threshold; give a whole number, and ns, us, ms or s\n", $$2);
	exit(2);
}

/* By its frame, a call is told from those that enclose it, and from one that an exception has ended. */
pid::$1:entry
{
	self->began[ucallframe, probefunc] = timestamp;
}

pid::$1:return
/this->began = self->began[ucallframe, probefunc]/
{
	self->began[ucallframe, probefunc] = 0;
	if (timestamp - this->began >= threshold) {
		printf("%s`%s took %d us in pid %d, called from", probemod, probefunc, (timestamp - this->began) / 1000, pid);
		ustack();
	}
}
