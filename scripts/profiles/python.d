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
	gate function__entry by line;

	missing "function-*", line when probe("gc-start") && !probe("function-entry")
	    "CPython 3.12 lost its function and line probes; 3.11 has them";
	missing "*" when object("python*") && !probe("*")
	    "this Python was built without probes; use the distribution's, or install systemtap-sdt-dev and build it with "
	    "./configure --with-dtrace";
};
