#define CALL_PROBES php:::function-entry, php:::function-return
#define CALL_HEADING "FUNCTION"
CALL_PROBES
{
	this->is_entry = probename == "function-entry";
	this->is_return = !this->is_entry;
	this->name = strjoin(copyinstr(arg3), strjoin(copyinstr(arg4), copyinstr(arg0)));
	if (substr(this->name, -9) == "{closure}")
		this->name = strjoin(strjoin(substr(this->name, 0, -1), ":"),
		    strjoin(strjoin(basename(copyinstr(arg1)), ":"), strjoin(lltostr((int)arg2), "}")));
}

#include "../parts/calls.inc"
