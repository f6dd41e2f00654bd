#define CALL_PROBES perl:::sub-entry, perl:::sub-return
#define CALL_HEADING "SUB"
CALL_PROBES
{
	this->is_entry = probename == "sub-entry";
	this->is_return = !this->is_entry;
	this->name = "?";
}

/* A clause of its own, so that a name that cannot be read leaves entries and returns paired. The file is read only
 * where it is needed, since for a few subs Perl passes a wild pointer. */
CALL_PROBES
{
	this->name = strjoin(arg3 ? copyinstr(arg3) : "?", strjoin("::", copyinstr(arg0)));
	if (arg3 && substr(this->name, -8) == "__ANON__")
		this->name = strjoin(strjoin(this->name, "["),
		    strjoin(strjoin(basename(copyinstr(arg1)), ":"), strjoin(lltostr((int)arg2), "]")));
}

/* Perl's own probes show no goto. After one to a Perl sub, the return has that sub's name; after one to an XS sub, none
 * comes. So when the name is open further out, either can have happened. It is taken for the first, and the returns
 * that follow tell which it was, for the next time. A regular expression's code block fires no return either, and has
 * the name of the sub around it, which has then just returned. No goto leads to a BEGIN block. */
enum { GOES_TO_PERL = 1, FIRES_NO_RETURN };
int habits[string];
self int doubted; /* the depth of the call that may have returned */
self string suspect, returned;

perl:::sub-return
/probemod != "Sdttrace.so" && self->depth/
{
	this->depth = self->depth;
	this->top = names[self->stack, this->depth];
	if (this->top != this->name) {
		this->open = self->innermost[this->name];
		this->may_be_goto = substr(this->name, -7) != "::BEGIN";
		if (!this->open || this->open > this->depth || names[self->stack, this->open] != this->name) {
			this->replaces_top = this->may_be_goto;
		} else if (this->may_be_goto && habits[this->top] == GOES_TO_PERL) {
			this->replaces_top = 1;
		} else if (this->open < self->doubted) {
			habits[self->suspect] = FIRES_NO_RETURN;
			self->doubted = 0;
		} else if (this->may_be_goto && habits[this->top] != FIRES_NO_RETURN && this->top != self->returned) {
			this->replaces_top = 1;
			self->doubted = this->open;
			self->suspect = this->top;
		}
	} else if (this->depth == self->doubted) {
		habits[self->suspect] = GOES_TO_PERL;
	}
	if (this->depth <= self->doubted)
		self->doubted = 0;
	self->returned = this->top == this->name ? this->name : "";
}

#include "../parts/calls.inc"
