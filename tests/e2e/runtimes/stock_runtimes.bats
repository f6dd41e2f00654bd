#!/usr/bin/env bats
# The profiles of Python, Ruby, PHP, the JVM and libstdc++, on the distribution's own packages.

load ../helpers
load ../runtimes
use_interpreters_with_probes

PYTHON_CALLS='
def leaf(): pass
for _ in range(25): leaf()'
RUBY_CALLS='def leaf; end; 25.times { leaf }'
PHP_CALLS='function leaf() {} for ($i = 0; $i < 25; $i++) leaf();'

# assert_all_named PROVIDER FILE
assert_all_named() {
	trace_command -lv -P "$1" --file "$2"
	assert_matches "$output" 'args\[0\]'
	assert_equal "$(fields '^args' | grep -Ev '^[^ ]+ [^ ]+ \*?[a-z][a-z0-9_]* ')" ''
}

# bats test_tags=host-only
@test "each profile names every argument that its runtime passes" {
	local erlang=("$CACHE"/otp/lib/erlang/erts-*/bin/beam.emu)
	local postgresql=(/usr/lib/postgresql/*/bin/postgres) java
	java=$(realpath "$JAVA")
	assert_all_named erlang "${erlang[0]}"
	assert_all_named perl "$PERL"
	assert_all_named python "$PYTHON"
	assert_all_named ruby "$(ldd "$RUBY" | awk '/libruby/ { print $3 }')"
	assert_all_named php "$PHP"
	assert_all_named hotspot "${java%/bin/java}/lib/server/libjvm.so"
	assert_all_named postgresql "${postgresql[0]}"
	assert_all_named libstdcxx "$(g++ -print-file-name=libstdc++.so.6)"
}

@test "python: function-entry fires alone, through its gate" {
	trace_command --strict -qn 'python:::function-entry /args[1] == "leaf"/ { @[args[0], args[2]] = count(); }' \
		-- "$PYTHON" -IS -c "$PYTHON_CALLS"
	assert_fields '<string> 2 25'
}

@test "python: the gate is safe under generators, exceptions, threads and imports" {
	trace_command --strict -qn 'python:::function-* /args[1] == "task"/ { @[probename] = count(); }' -- "$PYTHON" -I -c '
import asyncio, concurrent.futures, json
def task(n): return json.loads(json.dumps([n]))[0]
def numbers():
    try: yield from range(100)
    finally: task(0)
async def main(): return await asyncio.to_thread(task, 1)
with concurrent.futures.ThreadPoolExecutor(4) as pool: assert sum(pool.map(task, numbers())) == 4950
try: next(iter(()))
except StopIteration: assert asyncio.run(main()) == 1'
	assert_fields <<-EOF
		function-entry 102
		function-return 102
	EOF
}

@test "python: collections, imports and lines have the right values" {
	trace_command -qn '
		python:::audit /args[0] == "begin"/ { self->on = 1; }
		python:::audit /args[0] == "end"/ { self->on = 0; }
		python:::gc-start /self->on/ { printf("generation %d\n", args[0]); }
		python:::gc-done /self->on/ { printf("collected %d\n", args[0]); }
		python:::import-find-load-done /self->on/ { printf("%s %d\n", args[0], args[1]); }
		python:::line /self->on && args[0] == "<string>" && args[2] == 7/ { printf("line 7\n"); }' -- "$PYTHON" -IS -c '
import gc, sys
gc.disable(); gc.collect(); sys.audit("begin")
a = []; b = [a]; c = [b]; a.append(c); del a, b, c
gc.collect(1)
import keyword
sys.audit("end")'
	assert_output <<-EOF
		generation 1
		collected 3
		keyword 1
		line 7
	EOF
}

@test "ruby: methods are counted once a TracePoint is enabled" {
	trace_command -qn 'ruby:::*method-entry /args[1] == "leaf"/ { @[args[0], args[2], args[3]] = count(); }' \
		-- "$RUBY" --disable-gems -e "TracePoint.new {}.enable; $RUBY_CALLS"
	assert_fields 'Object -e 1 25'
	assert_stderr ''
}

@test "ruby: without one, the silence is explained" {
	trace_command -qn 'ruby:::method-entry { @ = count(); }' -- "$RUBY" --disable-gems -e "$RUBY_CALLS"
	assert_output ''
	assert_contains "$stderr" 'TracePoint.new {}.enable'
}

@test "ruby: a bare description prints names and strings" {
	trace_command -n 'ruby:::raise' -- "$RUBY" --disable-gems -e 'raise KeyError rescue nil'
	assert_equal "$(arguments_of raise)" 'class_name="KeyError" file="-e" line=1'
}

@test "php: functions are counted with USE_ZEND_DTRACE" {
	USE_ZEND_DTRACE=1 trace_command -qn 'php:::function-entry { @[args[0], args[2]] = count(); }' -- "$PHP" -n -r "$PHP_CALLS"
	assert_fields 'leaf 1 25'
	assert_stderr ''
}

@test "php: without it, that is said at the start" {
	start_target "$PHP" -n -r 'echo "ready\n"; fgets(STDIN);'
	start_tracer -p "$target" -qn 'php:::function-entry { @ = count(); }'
	assert_contains "$(<"$tracer_err")" USE_ZEND_DTRACE=1
}

@test "php: an include has no path yet, so args[0] is its file" {
	echo '<?php' >empty.php
	USE_ZEND_DTRACE=1 trace_command --strict -qn 'php:::compile-file-entry { trace(args[0]); }' -- "$PHP" -n -r 'include "empty.php";'
	assert_output empty.php
}

@test "php: exceptions need no variable" {
	trace_command -n 'php:::exception-thrown' -n 'php:::exception-caught { trace(copyinstr(arg0 + 24)); }' \
		-- "$PHP" -n -r 'try { throw new RangeException; } catch (Exception) {}'
	assert_equal "$(arguments_of exception-thrown)" 'class_name="RangeException"'
	assert_equal "$(arguments_of exception-caught)" RangeException
	refute_contains "$stderr" USE_ZEND_DTRACE
}

@test "jvm: -c sees vm-init-begin, in a library that the launcher loads" {
	trace_command -qn 'hotspot:::vm-* { printf("%s\n", probename); }' -- "$JAVA" "${JAVA_WORKLOAD[@]}"
	assert_output <<-EOF
		vm-init-begin
		vm-init-end
		vm-shutdown
	EOF
}

@test "jvm: a pointer and a length are one string" {
	trace_command -n 'hotspot:::class-loaded /args[0] == "Workload"/' -n 'hotspot:::thread-start /copyinstr(arg0, arg1) == "helper"/' \
		-- "$JAVA" "${JAVA_WORKLOAD[@]}"
	assert_matches "$(arguments_of class-loaded)" '^class_name="Workload" (length=8 )?loader=0x[0-9a-f]+ is_shared=0$'
	assert_matches "$(arguments_of thread-start)" '^name="helper" (length=6 )?thread_id=[0-9]+ native_id=[0-9]+ is_daemon=0$'
}

@test "jvm: methods are counted with their flag" {
	trace_command -qn 'hotspot:::method-entry /args[1] == "Workload"/ { @[args[3], args[5]] = count(); }' \
		-- "$JAVA" -XX:+DTraceMethodProbes "${JAVA_WORKLOAD[@]}"
	assert_fields <<-EOF
		main ([Ljava/lang/String;)V 1
		leaf (I)I 25
	EOF
	assert_stderr ''
}

@test "jvm: without it, the silence is explained" {
	trace_command -qn 'hotspot:::method-entry { @ = count(); }' -- "$JAVA" "${JAVA_WORKLOAD[@]}"
	assert_output ''
	assert_contains "$stderr" -XX:+DTraceMethodProbes
}

@test "libstdc++: throws, rethrows and catches are counted" {
	trace_command -qn 'libstdcxx::: { @[probename] = count(); }' -- "$FIXTURES/thrower"
	assert_fields <<-EOF
		rethrow 1
		throw 32
		catch 33
	EOF
}
