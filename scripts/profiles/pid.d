/* What a uretprobe breaks, in whichever file of the process. The C library defines some of these only for others. */
provider pid {
	hazard "return" when mentions("gHotSpotVMStructs") "the virtual machine walks its own stacks, and would crash";
	hazard "return" when mentions("_ZN2v87Isolate") "the virtual machine walks its own stacks, and would crash";
	hazard "return" when mentions("runtime.morestack") "Go moves its stacks, and would crash";

	hazard "return" when mentions("swapcontext") && !soname("libc.so*")
	    "a function that switches stacks, as a coroutine or a fiber does, would return to the wrong caller";
	hazard "return" when mentions("jump_fcontext")
	    "a function that switches stacks, as a coroutine or a fiber does, would return to the wrong caller";
	hazard "return" when mentions("rb_fiber_resume")
	    "a function that switches stacks, as a coroutine or a fiber does, would return to the wrong caller";
	hazard "return" when mentions("zend_fiber_switch_context")
	    "a function that switches stacks, as a coroutine or a fiber does, would return to the wrong caller";
	hazard "return" when object("_greenlet*")
	    "a function that switches stacks, as a coroutine or a fiber does, would return to the wrong caller";

	hazard "return" when mentions("rust_eh_personality") "a Rust panic that passes the function would abort the process";
	hazard "return" when mentions("__gxx_personality") && !soname("libc.so*")
	    "a C++ exception that passes the function would abort the process";
	hazard "return" when mentions("__cxa_throw") && !soname("libc.so*")
	    "a C++ exception that passes the function would abort the process";
	hazard "return" when mentions("pthread_cancel") && !soname("libc.so*") && !soname("libpthread.so*")
	    "a thread that is cancelled in the function would skip its cleanup";
	hazard "return" when mentions("__gcc_personality") && !soname("libc.so*") && !soname("libpthread.so*")
	    "a thread that is cancelled in the function would skip its cleanup";

	hazard "return" when mentions("sigaltstack") && !soname("libc.so*")
	    "the process may handle signals on a stack of their own, and then the kernel loses the return address";
};
