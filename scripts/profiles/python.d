/* CPython, configured with --with-dtrace. */

provider python {
	probe function__entry(string file, string name, int line);
	probe function__return(string file, string name, int line);
	probe line(string file, string name, int line);
	probe gc__start(int generation);
	probe gc__done(int64_t collected);
	probe import__find__load__start(string module);
	probe import__find__load__done(string module, int found);
	probe audit(string event, void *arguments);

	/* 3.11 fires function-entry from its tracing dispatch, which line's semaphore turns on. */
	gate function__entry by line when probe("line");

	warning function__return when !probe("line") && !object("*python3.*")
	    "in this Python, making a generator fires function-entry and no function-return";

	missing "function-*", line when probe("gc-start") && !probe("function-entry")
	    "CPython 3.12 to 3.14 have no function or line probes; python/cpu and jstack() need none";
	missing line when probe("function-entry") && !probe("line") "CPython has had no line probe since 3.11";
	missing "*" when object("python*") && !probe("*")
	    "this Python was built without probes; python/cpu and jstack() need none\n"
	    "  or use the distribution's, or install systemtap-sdt-dev and build it with ./configure --with-dtrace";
};
