#define CALL_PROBES python:::function-entry, python:::function-return
#define CALL_HEADING "FUNCTION"
/* A lambda or a comprehension is known by the line of its entry, as its return may have another. */
CALL_PROBES
{
	this->is_entry = probename == "function-entry";
	this->is_return = !this->is_entry;
	this->function = copyinstr(arg1);
	this->name = strjoin(basename(copyinstr(arg0)), strjoin(":", this->function));
	if (this->function[0] == '<' && this->function != "<module>") {
		this->top = stacks[self->stack].depth ? names[self->stack, stacks[self->stack].depth] : "";
		this->name = this->is_return && index(this->top, this->name) == 0 ? this->top :
		    strjoin(this->name, strjoin(":", lltostr((int)arg2)));
	}
}

#include "../parts/calls.inc"
