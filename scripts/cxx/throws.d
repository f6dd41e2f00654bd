/* Who throws C++ exceptions: the commonest types and stacks. */

#pragma D option quiet
#pragma D option aggsortrev
#pragma D option aggrows=20

libstdcxx:::throw
{
	/* A std::type_info is a vtable pointer, then the mangled name. `c++filt -t` decodes that. */
	this->name = ((uintptr_t *)copyin(arg1, 2 * sizeof(uintptr_t)))[1];
	@throws[copyinstr(this->name), ustack()] = count();
}

END
{
	printa("%@d of type %s%-14k\n", @throws);
}
