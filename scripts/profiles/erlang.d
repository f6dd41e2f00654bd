/* Erlang/OTP: the BEAM virtual machine, configured with --with-dynamic-trace=systemtap, or any VM that runs the
 * companion, whose probes are in sdttrace_vm.so. Sizes are in words. A build has the JIT if it lacks bif-entry, which
 * only the interpreter's instructions fire. */

provider erlang {
	/* dyntrace:p fires user_trace-i4s4, and dyntrace:pn(N, ...) fires user_trace-nN. Absent strings are NULL. */
	probe user_trace__i4s4(string process, string tag, int64_t i1, int64_t i2, int64_t i3, int64_t i4,
	    string s1, string s2, string s3, string s4);
	probe "user_trace-n*"(string process, string tag, int64_t i1, int64_t i2, int64_t i3, int64_t i4,
	    string s1, string s2, string s3, string s4);
	probe user_trace__s1(string message);
	alias "user_trace-*" = "user_trace-n*";
	companion "sdttrace_vm.so" for "beam.smp";

	/* label, previous and serial are those of the seq_trace token, and 0 without one. */
	probe message__send(string sender, string receiver, uint32_t size, int label, int previous, int serial);
	probe message__send__remote(string sender, string node, string receiver, uint32_t size,
	    int label, int previous, int serial);
	probe message__queued(string receiver, uint32_t size, uint32_t queue_length, int label, int previous, int serial);
	probe message__receive(string receiver, uint32_t size, uint32_t queue_length, int label, int previous, int serial);
	/* The companion's alone. Its message-receive comes at a message's arrival, and cannot see the token. */
	probe seq_trace__receive(string receiver, string sender, uint32_t queue_length, int label, int previous, int serial);
	probe copy__struct(uint32_t size);
	probe copy__object(string process, uint32_t size);

	probe "*-function-entry"(string process, string mfa, int depth);
	probe function__return(string process, string mfa, int depth);
	probe bif__entry(string process, string mfa);
	probe bif__return(string process, string mfa);
	probe nif__entry(string process, string mfa);
	probe nif__return(string process, string mfa);

	probe "gc_*-start"(string process, int need);
	probe "gc_*-end"(string process, int64_t reclaimed);
	probe process__heap_grow(string process, int64_t old_size, int64_t new_size);
	probe process__heap_shrink(string process, int64_t old_size, int64_t new_size);

	probe process__spawn(string process, string mfa);
	probe process__exit(string process, string reason);
	probe process__exit_signal(string sender, string receiver, string reason);
	probe process__exit_signal__remote(string sender, string node, string receiver, string reason,
	    int label, int previous, int serial);
	probe process__scheduled(string process, string mfa);
	probe process__unscheduled(string process);
	probe process__hibernate(string process, string mfa);
	probe process__port_unblocked(string process, string port);

	probe dist__monitor(string node, string event, string remote_node, string visibility, string reason);
	probe dist__output(string node, string port, string remote_node, int bytes);
	probe dist__outputv(string node, string port, string remote_node, int bytes);
	probe dist__port_busy(string node, string port, string remote_node, string process);
	probe dist__port_not_busy(string node, string port, string remote_node);

	probe port__open(string process, string port_name, string port);
	probe port__command(string process, string port, string port_name, string command);
	probe port__control(string process, string port, string port_name, int command);
	probe port__exit(string process, string port, string port_name, string reason);
	probe port__connect(string process, string port, string port_name, string new_owner);
	probe "port-*busy"(string port);

	probe driver__init(string driver, int major, int minor, int flags);
	probe driver__start(string process, string driver, string port);
	probe driver__stop(string process, string driver, string port);
	probe driver__finish(string driver);
	probe driver__stop_select(string driver);
	probe driver__output(string process, string port, string port_name, int bytes);
	probe driver__outputv(string process, string port, string port_name, int bytes);
	probe driver__control(string process, string port, string port_name, int command, int bytes);
	probe driver__call(string process, string port, string port_name, int command, int bytes);
	probe driver__ready_async(string process, string port, string port_name);
	probe driver__ready_input(string process, string port, string port_name);
	probe driver__ready_output(string process, string port, string port_name);
	probe driver__flush(string process, string port, string port_name);
	probe driver__timeout(string process, string port, string port_name);
	probe driver__process_exit(string process, string port, string port_name);

	/* self-> belongs to the Erlang process. A process is still named after its exit, by process-unscheduled and by
	 * the signals to its links. A signal's sender and a port's owner may be running elsewhere.
	 * driver-stop is left out: once the owner has gone, its process is an uninitialised buffer. */
	entity arg0 runs user_trace__i4s4, "user_trace-n*", "message-send*", "*-receive", "*-function-entry",
	    function__return, "bif-*", "nif-*", process__scheduled, process__hibernate, port__open;
	entity arg0 about process__spawn, "process-exit_signal*", process__port_unblocked, "process-heap_*", "gc_*",
	    message__queued, copy__object, port__command, port__control, port__exit, port__connect, driver__start,
	    "driver-output*", driver__control, driver__call, "driver-ready_*", driver__flush, driver__timeout,
	    driver__process_exit;
	entity arg0 leaves process__unscheduled;
	entity arg0 ends lingers process__exit;

	hazard global__function__entry when !probe("bif-entry")
	    "enabling it crashes a VM that has the JIT; the interpreter (erl -emu_flavor emu) is safe";
	/* The VM walks the list of suspended processes without ever advancing. */
	hazard process__port_unblocked
	    "enabling it puts a scheduler in an endless loop when a busy port resumes a process; use port-not_busy";
	hazard function__return when object("sdttrace_vm.so")
	    "while it is enabled, a tail call in a named module keeps its frame, so a process that loops there grows";

	hint "user_trace-n*"
	    "only dyntrace:pn(N, ...) fires user_trace-N; dyntrace:p(...) fires user_trace-i4s4, whatever its first argument";
	hint user_trace__i4s4 "only dyntrace:p(...) fires user_trace-i4s4; dyntrace:pn(N, ...) fires user_trace-N";
	hint local__function__entry, function__return when object("sdttrace_vm.so")
	    "the companion traces only the modules that you name: sdttrace:trace_calls([Module]), or "
	    "erl -sdttrace calls '[Module]'";
	hint local__function__entry, "nif-*" when object("beam*") && !probe("bif-entry")
	    "code from the JIT does not fire call probes; run the interpreter (erl -emu_flavor emu)";
	hint process__scheduled when object("beam*") && !probe("bif-entry")
	    "under the JIT only dirty schedulers fire process-scheduled; run the interpreter (erl -emu_flavor emu)";

	missing function__return, "bif-*" when object("beam*") && probe("process-spawn") && !probe("bif-entry")
	    "a VM with the JIT has no such probe; build the interpreter (make FLAVOR=emu) and run erl -emu_flavor emu";
	missing "*" when object("beam*") && !probe("*")
	    "this Erlang was built without probes; the companion adds them: give a command --companion, or in a "
	    "running node call\n"
	    "    code:load_abs(\"$COMPANIONS/erlang/sdttrace/ebin/sdttrace\"), sdttrace:start().\n"
	    "  or install systemtap-sdt-dev and build OTP with ./configure --with-dynamic-trace=systemtap";
	missing "port-*", "driver-*", "dist-*", "bif-*", "nif-*", "copy-*", global__function__entry, message__send__remote,
	    "process-heap_*", "process-exit_signal*", process__hibernate, process__port_unblocked
	    when object("sdttrace_vm.so")
	    "the companion does not have this probe; it needs an OTP built with --with-dynamic-trace=systemtap";
};
