#!/usr/bin/env bats
# The pid and plockstat providers.
# shellcheck disable=SC2016 # $target is D's, and the backquotes are part of frames' names

load ../helpers

CALLS=$FIXTURES/calls

# bats test_tags=kernels,arm64
@test "a function's arguments, in registers and on the stack, and its result" {
	trace -qc "$CALLS" -o trace -n '
		pid$target:a.out:sum:entry { printf("%s %d %d %d %d\n", probefunc, arg0, arg5, arg6, arg9); }
		pid$target:calls:sum:return { printf("%d\n", arg1); }'
	assert_output $'-55\n6'
	assert_equal "$(<trace)" $'sum 1 6 7 -100\n-55'
}

@test "entries and returns nest, and a function with two names fires once" {
	trace -qc "$CALLS" -o trace -n '
		pid$target:a.out:[fo][at][ch]*:entry { printf("%s(%d) ", probefunc, arg0); }
		pid$target:a.out:other_name:return { printf("%d ", arg1); }'
	assert_equal "$(<trace)" 'factorial(3) factorial(2) factorial(1) 1 2 6 '
}

@test "a library's function in a running process" {
	start_target "$FIXTURES/ticker"
	start_tracer -qp "$target" -n 'pid$target:libc:*strtol:entry { printf("%s ", copyinstr(arg0)); }
		pid$target:libc:*strtol:return { printf("%d\n", arg1); }'
	step 007
	stop_tracer
	assert_output '007 7'
}

@test "every entry and return of a program and of setjmp leaves it unharmed" {
	trace -qc "$CALLS" -o trace -n 'pid$target:a.out::, pid$target:libc:*jmp*: { @[probefunc, probename] = count(); }'
	assert_output $'-55\n6'
	assert_matches "$(<trace)" 'factorial +return +3'
	assert_matches "$(<trace)" '_setjmp +entry'
	assert_contains "$stderr" 'does not return to its caller'
	assert_contains "$stderr" 'entry point has no caller'
}

@test "a function that starts with a static probe has both in one run, and a clash between two runs is explained" {
	cat >first.c <<-'EOF'
		#include <sdttrace/probe.h>
		#include "step.h"
		__attribute__((noinline)) void work(void) { SDTTRACE_PROBE(first, inside); }
		int main(void) { while (step()) work(); }
	EOF
	gcc -O2 -fcf-protection=none "-I$ROOT/include" "-I$ROOT/tests/fixtures" first.c -o first
	start_target ./first
	start_tracer -x wide_nop=off -qp "$target" -n 'first:::inside, pid$target:a.out:work: { @[probename] = count(); }'
	step
	trace -p "$target" -n 'pid$target:a.out:work:entry'
	assert_status 1
	assert_contains "$stderr" 'another tracer may hold one of these sites with a different semaphore'
	step
	stop_tracer
	assert_fields $'entry 2\ninside 2\nreturn 2'
}

@test "a wildcard provider does not take in functions" {
	trace -l -c "$FIXTURES/ticker 1" -n '*:a.out::'
	refute_contains "$output" entry
	trace -l -c "$CALLS" -n 'pid$target:a.out:sum:'
	assert_matches "$output" 'pid[0-9]+ +calls +sum entry.*pid[0-9]+ +calls +sum return'
}

# bats test_tags=kernels
@test "stacks stay whole under return probes" {
	trace -qc "$FIXTURES/chain sort" -n 'pid$target:a.out:leaf:return, pid$target:a.out:compare:, pid$target:a.out:sort:return {
		printf("%s:%s %A %d\n", probefunc, probename, ufunc(ucaller), ustackdepth > 3); }
		chain:::leaf { ustack(); }'
	assert_matches "$output" 'chain`leaf.*chain`compare.*`qsort.*chain`sort.*chain`main.*chain`_start'
	assert_matches "$output" 'leaf:return libc.so.6`.* 1'
	refute_contains "$output" cut
}

# bats test_tags=host-only
@test "a function that cannot be had is explained" {
	trace -c "$CALLS" -n 'pid$target:a.out:factorail:entry'
	assert_contains "$stderr" 'nearest: pid::factorial:entry'
	trace -c "$CALLS" -n 'pid$target:libc:strlen:entry'
	assert_contains "$stderr" 'indirect function'
	strip -o stripped "$CALLS"
	trace -c ./stripped -n 'pid$target:a.out:sum:entry'
	assert_contains "$stderr" 'is stripped'
	trace -l -n 'pid:libc:malloc:entry'
	assert_contains "$stderr" 'needs a target'
}

NAME_LOCKS='pid$target:a.out:announce:entry { name[arg0] = "contended"; name[arg1] = "nested"; name[arg2] = "table"; }'

check_lock_events() {
	trace -qc "$1" -n "$NAME_LOCKS"'
		plockstat$target::: /name[arg0] != ""/ {
			printf("%s %s %s %d %d\n", tid == pid ? "main" : "other", probename, name[arg0], arg1, arg2); }'
	assert_output <<-EOF
		main mutex-acquire nested 0 0
		main mutex-acquire nested 1 0
		main mutex-release nested 1 0
		main mutex-release nested 0 0
		main mutex-acquire contended 0 0
		other mutex-block contended 0 0
		other mutex-blocked contended 0 0
		other mutex-block contended 0 0
		main mutex-release contended 0 0
		other mutex-blocked contended 1 0
		other mutex-acquire contended 0 0
		other mutex-release contended 0 0
		main rw-acquire table 0 0
		other rw-block table 1 0
		main rw-release table 0 0
		other rw-blocked table 1 1
		other rw-acquire table 1 0
		other rw-release table 1 0
	EOF
}

# bats test_tags=kernels,arm64
@test "plockstat reports each step on a contended, a recursive and a read-write lock" {
	check_lock_events "$FIXTURES/locks"
}

@test "plockstat on musl, static programs and 32-bit x86" {
	for variant in musl musl-static static i386; do
		check_lock_events "$FIXTURES/locks-$variant" || fail "in $variant"
	done
}

@test "plockstat's waits and holds last at least as long as the lock was held" {
	trace -qc "$FIXTURES/locks" -n "$NAME_LOCKS"'
		plockstat$target:::mutex-block { self->blocked = timestamp; }
		plockstat$target:::mutex-blocked /arg1/ { printf("wait %d\n", timestamp - self->blocked >= 20000000); }
		plockstat$target:::mutex-acquire { self->held = timestamp; }
		plockstat$target:::mutex-release /tid == pid && name[arg0] == "contended"/ {
			printf("hold %d\n", timestamp - self->held >= 20000000); }'
	assert_output $'hold 1\nwait 1'
}

@test "plockstat's probes pair up exactly when threads race" {
	trace -qc "$FIXTURES/locks race" -n "$NAME_LOCKS"'
		plockstat$target:::mutex-block { self->depth++; }
		plockstat$target:::mutex-blocked { self->depth--; }
		plockstat$target:::mutex-acquire, plockstat$target:::mutex-release /name[arg0] != ""/ {
			@[probename, self->depth] = count(); }'
	assert_fields $'mutex-acquire 0 8000\nmutex-release 0 8000'
}
