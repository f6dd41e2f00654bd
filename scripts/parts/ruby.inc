#define CALL_PROBES ruby:::method-entry, ruby:::cmethod-entry, ruby:::method-return, ruby:::cmethod-return
#define CALL_HEADING "METHOD"
/* Ruby fires no return for Kernel#raise or its alias. */
CALL_PROBES
{
	this->name = strjoin(copyinstr(arg0), strjoin("#", copyinstr(arg1)));
	if (this->name != "Kernel#raise" && this->name != "Kernel#fail") {
		this->is_entry = substr(probename, -5) == "entry";
		this->is_return = !this->is_entry;
	}
}

/* A fiber's calls are dropped when it yields. So when it has been resumed, their returns must not end its caller's. */
ruby:::method-return, ruby:::cmethod-return
/self->depth/
{
	this->top = names[self->stack, self->depth];
	this->is_foreign = this->top != this->name && (this->top == "Fiber#resume" ||
	    substr(this->top, 0, 15) == "Enumerator#next" || substr(this->top, 0, 15) == "Enumerator#peek");
}

#include "../parts/calls.inc"
