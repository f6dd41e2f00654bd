#define CALL_PROBES python:::function-entry, python:::function-return, pid:*python3.1[5-9]*:_Py_MakeCoro:entry
#define CALL_HEADING "FUNCTION"
#pragma D optional pid:*

/* From 3.15 on, making a generator fires an entry and no return. This function stands in for the return. */
pid:*python3.1[5-9]*:_Py_MakeCoro:entry
/self->depth/
{
	this->is_return = 1;
	this->name = names[self->stack, self->depth];
}

/* A lambda or a comprehension is known by the line of its entry, as its return may have another. */
python:::function-entry, python:::function-return
{
	this->is_entry = probename == "function-entry";
	this->is_return = !this->is_entry;
	this->function = copyinstr(arg1);
	this->name = strjoin(basename(copyinstr(arg0)), strjoin(":", this->function));
	if (this->function[0] == '<' && this->function != "<module>") {
		this->top = self->depth ? names[self->stack, self->depth] : "";
		this->name = this->is_return && index(this->top, this->name) == 0 ? this->top :
		    strjoin(this->name, strjoin(":", lltostr((int)arg2)));
	}
}

#include "../parts/calls.inc"
