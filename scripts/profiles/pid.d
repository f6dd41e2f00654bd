/* What return probes break. sdttrace makes this provider's probes itself. libc defines swapcontext only for others. */
provider pid {
	hazard "return" when mentions("gHotSpotVMStructs")
	    "the virtual machine walks its own stacks, and crashes on a function with a return probe";
	hazard "return" when mentions("_ZN2v87Isolate")
	    "the virtual machine walks its own stacks, and crashes on a function with a return probe";

	hazard "return" when mentions("swapcontext") && !soname("libc.so*")
	    "a function that switches stacks, as a coroutine or a fiber does, returns to the wrong caller";
	hazard "return" when mentions("jump_fcontext")
	    "a function that switches stacks, as a coroutine or a fiber does, returns to the wrong caller";
	hazard "return" when mentions("rb_fiber_resume")
	    "a function that switches stacks, as a coroutine or a fiber does, returns to the wrong caller";
	hazard "return" when mentions("zend_fiber_switch_context")
	    "a function that switches stacks, as a coroutine or a fiber does, returns to the wrong caller";

	hazard "return" when mentions("__gxx_personality") && !soname("libc.so*")
	    "a C++ exception that passes through a function with a return probe aborts the process";
	hazard "return" when mentions("__cxa_throw") && !soname("libc.so*")
	    "a C++ exception that passes through a function with a return probe aborts the process";
	hazard "return" when mentions("rust_eh_personality")
	    "a Rust panic that passes through a function with a return probe aborts the process";
};
