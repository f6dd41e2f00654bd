#!/usr/bin/env bats
# Where return probes go, and what they must not harm.
# shellcheck disable=SC2016 # $target is D's, and the backquotes are part of frames' names

load ../helpers
load ../runtimes

RETURNS=$FIXTURES/returns
VARIANTS=$FIXTURES/returns-variants

check_each_ending() {
	local name descriptions=
	for name in outer middle triple parse forward with_cold_part choose count_down nothing; do
		descriptions+=${descriptions:+,}'pid$target:a.out:'$name':WHICH'
	done
	rm -f trace
	trace --strict -q -o trace -n "${descriptions//WHICH/entry}"' { printf("%s(", probefunc); }
		'"${descriptions//WHICH/return}"' /probefunc != "count_down" && probefunc != "nothing"/ { printf("%d", (int)arg1); }
		'"${descriptions//WHICH/return}"' { printf(") "); }' -- "$1"
	assert_status 0
	assert_stderr ''
	assert_output "$("$1")"
	xargs >expected <<-EOF
		outer(middle(triple(21) 21) 21) outer(-1) triple(300) parse(42) parse(-1) forward(triple(12) 12)
		with_cold_part(triple(3) 4) with_cold_part(-3) with_cold_part(triple(9) 10)
		choose(10) choose(triple(21) 21) choose(12) choose(30) choose(4) choose(160) choose(-1) count_down() nothing()
	EOF
	assert_equal "$(xargs <trace)" "$(<expected)"
}

# bats test_tags=kernels,arm64
@test "each call has one entry and one return, through tail calls, cold parts, switches and loops" {
	check_each_ending "$RETURNS"
}

@test "so it has from other compilers, and in a stripped, a fixed and a 32-bit program" {
	for variant in clang clang-small fixed stripped i386; do
		echo "in $variant"
		check_each_ending "$VARIANTS/$variant"
	done
}

# bats test_tags=host-only
@test "arg0 is the offset of the instruction that returns, or that makes the tail call" {
	local function offset start kinds=
	trace --strict -q -o trace -n 'pid$target:a.out:outer:return, pid$target:a.out:parse:return, pid$target:a.out:with_cold_part:return {
		printf("%s %d\n", probefunc, arg0); }' -- "$RETURNS"
	assert_status 0
	while read -r function offset; do
		start=$((0x$(nm "$RETURNS" | sed -n "s/ T $function\$//p") + offset))
		kinds+=$(objdump -d --no-show-raw-insn --start-address=$start --stop-address=$((start + 8)) "$RETURNS" |
			awk '/^ *[0-9a-f]+:/ { printf "%s ", $2; exit }')
	done <trace
	assert_equal "$kinds" 'jmp ret jmp ret ret ret ret '
}

# bats test_tags=kernels,arm64
@test "a thousand nested calls all return" {
	trace --strict -q -o trace -n 'pid$target:a.out:descend:return { @calls = count(); @sum = sum(arg1); }' -- "$RETURNS" deep
	assert_status 0
	assert_equal "$(xargs <trace)" '1000 499500'
}

# bats test_tags=kernels,arm64
@test "the returns that the kernel loses beyond 64 uretprobes are drops" {
	trace --strict -q -o trace -n 'pid$target:a.out:step_down:return { @ = count(); }' -- "$RETURNS" pending
	assert_status 3
	assert_equal "$(xargs <trace)" 64
	assert_contains "$stderr" '36 lost returns'
}

@test "a stack in a return probe starts at the caller, also after a tail call" {
	trace -q -o trace -n 'pid$target:a.out:outer:return, pid$target:a.out:parse:return { ustack(1); }' -- "$RETURNS"
	assert_equal "$(grep -cE 'returns`(main|call_all)\+' trace)" 4
}

@test "a function that never returns has a return probe, which stays silent" {
	trace -qn 'pid$target:libc:exit:return' -- "$RETURNS"
	assert_status 0
	assert_matches "$stderr" '^sdttrace: pid[0-9]+:libc:exit:return was attached, but never fired$'
}

@test "exceptions pass through return probes, with no -w" {
	trace --strict -q -o trace -n 'pid$target:a.out:check:return, pid$target:a.out:guarded:return {
		printf("%s %d, ", probefunc, arg1); }' -- "$VARIANTS/cxx"
	assert_status 0
	assert_stderr ''
	assert_equal "$(<trace)" 'check 0, guarded 1, guarded -1, check 20, guarded 21, guarded -1, '
}

# bats test_tags=kernels
@test "so do exceptions and cancellation that unwind through the C library" {
	trace -q -o trace -n 'pid$target:libc:*pthread_once*:return, pid$target:libc:*sleep:return, plockstat$target::: {
		@ = count(); }' -- "$VARIANTS/cxx"
	assert_status 0
	assert_output $'caught\ncleaned up\n7'
}

@test "where a uretprobe could harm, a tail call to another file returns early with no result, and -w waits for it" {
	local script='pid$target:a.out:parse:return { printf("returned\n"); } pid$target:a.out:parse:return { trace(arg1); }'
	trace --strict -q -o trace -n "$script" -- "$VARIANTS/cxx"
	assert_status 3
	assert_equal "$(<trace)" returned
	assert_contains "$stderr" 'the return is seen before the callee runs'
	assert_contains "$stderr" 'a C++ exception that passes the function would abort the process; to take that risk, give -w'
	assert_contains "$stderr" 'unreadable argument (1)'
	trace --strict -wq -o waited -n "$script" -- "$VARIANTS/cxx"
	assert_status 0
	assert_equal "$(xargs <waited)" 'returned 7'
}

# bats test_tags=kernels
@test "a signal handler on a stack of its own survives return probes and plockstat" {
	trace -q -o trace -n 'pid$target:a.out:in_handler:return, pid$target:a.out:interrupted:return { printf("%s ", probefunc); }
		plockstat$target:::mutex-acquire { @ = count(); }' -- "$VARIANTS/signal-stack" stacks
	assert_output 41
	assert_contains "$stderr" 'may handle signals on a stack of their own'
	assert_contains "$(<trace)" 'interrupted in_handler'
}

@test "uretprobes are taken out when the process loads code that cannot bear them" {
	trace --strict -q -o trace -n 'pid$target:a.out:parse:return { printf("%d ", arg1); }' \
		-- "$RETURNS" load "$FIXTURES/stacks/libcallback.so"
	assert_status 3
	assert_output 3
	assert_equal "$(<trace)" '1 '
	assert_contains "$stderr" 'cannot bear uretprobes'
	assert_contains "$stderr" 'unreadable argument (1)'
	trace --strict -q -o advised --file "$FIXTURES/stacks/libcallback.so" -n 'pid$target:a.out:parse:return { @ = count(); }' \
		-- "$RETURNS" load "$FIXTURES/stacks/libcallback.so"
	assert_status 0
	assert_equal "$(xargs <advised)" 2
}

@test "a Rust panic passes through a return probe" {
	trace --strict -q -o trace -n 'pid$target:a.out:check:entry { printf("("); } pid$target:a.out:check:return { printf("%d) ", arg1); }' \
		-- "$VARIANTS/rust"
	assert_status 0
	assert_output 60
	assert_equal "$(<trace)" '((20) ((40) '
}

@test "in Go, entries and returns pair while stacks move" {
	trace --strict -q -o trace -n 'pid$target:a.out:main.descend: { @calls[probename] = count(); }
		pid$target:a.out:main.descend:return { @sum = sum(arg1); }' -- "$VARIANTS/go"
	assert_status 0
	assert_output 19996
	assert_equal "$(xargs <trace)" 'entry 20000 return 20000 49990000'
}

@test "runtimes that switch stacks or walk their own bear return probes" {
	use_interpreters_with_probes
	trace --strict -q -o ruby -n 'pid$target:libruby:rb_vm_exec:return { @ = count(); }' \
		-- "$RUBY" --disable-gems -e 'p Fiber.new { 3.times.map { |i| Fiber.yield 6 } }.resume'
	assert_status 0
	assert_output 6
	trace --strict -q -o php -n 'pid$target:a.out:zend_fiber_init_context:return { @ = count(); }' \
		-- "$PHP" -r 'echo (new Fiber(fn() => Fiber::suspend(7)))->start();'
	assert_output 7
	assert_equal "$(xargs <php)" 1
	trace --strict -qZ -o java -n 'pid$target:libjvm:JNI_CreateJavaVM:return { trace((int)arg1); }' -- "$JAVA" -version
	assert_status 0
	assert_equal "$(xargs <java)" 0
}

# bats test_tags=host-only
@test "every function of a real program returns as often as it is entered" {
	trace --strict -q -o trace -n 'pid$target:a.out:Perl_*:entry { @open[probefunc] = sum(1); @calls = count(); }
		pid$target:a.out:Perl_*:return { @open[probefunc] = sum(-1); }' -- /usr/bin/perl -e 'print join "", sort map { $_ % 3 } 1 .. 5'
	assert_status 0
	assert_output 01122
	assert_equal "$(awk 'NF == 2 && $2' trace | xargs)" 'Perl_my_exit 1'
	(($(awk 'NF == 1' trace) > 1000))
}
