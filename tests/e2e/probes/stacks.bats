#!/usr/bin/env bats
# ustack() and its kin, on code built with no frame pointers.
# shellcheck disable=SC2016 # the backquotes are part of frames' names

load ../helpers

CHAIN=$FIXTURES/chain
LEAF='chain:::leaf { ustack(); }'

# The output's frames on one line. Those of libc, whose inner names depend on its debug file, merge into one "libc".
frames() {
	sed -E 's/^ +//; /^$/d; s/\+0x[0-9a-f]+$//; s/^libc\.so\.6`.*/libc/; s/^[^`]*`//' <<<"$output" | uniq | paste -sd ' '
}

assert_frames() {
	assert_equal "$(frames)" "$1" || fail "$output" "$stderr"
}

# bats test_tags=kernels,arm64
@test "a stack passes through libc's qsort, and has names after the process has exited" {
	trace -qn 'chain:::leaf { @[ustack()] = count(); }' -c "$CHAIN sort"
	assert_frames 'leaf compare libc sort main libc _start 1'
	assert_contains "$output" 'libc.so.6`qsort'
}

# bats test_tags=kernels
@test "from a system call" {
	trace -qn 'syscall::getppid:entry { ustack(); }' -c "$CHAIN sort"
	assert_frames 'libc leaf compare libc sort main libc _start'
}

# bats test_tags=kernels,arm64
@test "from a sample" {
	trace -qn 'syscall::getppid:return { spinning = 1; }
		profile-199 /spinning && arg1 && ++samples == 3/ { ustack(); exit(0); }' -c "$CHAIN sort spin"
	assert_frames 'leaf compare libc sort main libc _start'
}

@test "a running process's first stack is whole" {
	start_target "$FIXTURES/ticker"
	start_tracer -qp "$target" -n 'ticker:::tick { ustack(); }'
	step 1
	stop_tracer
	assert_frames 'fire main libc _start'
}

@test "through a signal handler, a realigned frame and a thread's start" {
	trace -qn "$LEAF" -c "$CHAIN signalled"
	assert_frames 'leaf handler libc signalled main libc _start'
	trace -qn "$LEAF" -c "$CHAIN realigned"
	assert_frames 'leaf realigned main libc _start'
	trace -qn "$LEAF" -c "$CHAIN threaded"
	assert_frames 'leaf worker libc'
}

@test "a child that is gone at once has its parent's tables and names" {
	# With --children, a command's program and loader are patched for all who map them, so both are private copies.
	cp "$(readelf -p .interp "$CHAIN" | grep -o '/.*')" loader
	gcc -O2 -D_GNU_SOURCE -Dchain=own_chain -pthread "-Wl,--dynamic-linker=$PWD/loader" -o chain "$ROOT/tests/fixtures/chain.c"
	trace -qn "own_$LEAF" --children -c './chain forked'
	assert_frames 'leaf forked main libc _start'
}

@test "a C++ library that was loaded and unloaded is unwound and demangled" {
	trace -qn "$LEAF" -c "$CHAIN loaded $FIXTURES/stacks/libcallback.so"
	assert_frames 'leaf shapes::Square<int>::visit(void (*)(), int) call_back loaded main libc _start'
}

@test "a call that is a function's last instruction belongs to that function" {
	trace -qn "$LEAF" -c "$CHAIN final"
	assert_frames 'leaf leave final main libc _start'
}

@test "frame pointers where there are no tables; not PIE; 32-bit" {
	for variant in pointers fixed i386; do
		trace -qn "$LEAF" -c "$FIXTURES/stacks/chain-$variant sort"
		assert_frames 'leaf compare libc sort main libc _start'
	done
}

@test "generated code is named from its perf map" {
	start_target "$CHAIN" compiled
	start_tracer -qp "$target" -n 'chain:::leaf { @[ustack()] = count(); }'
	step
	finish_target
	wait_tracer
	assert_frames 'leaf made at run time compiled main libc _start 1'
}

@test "Erlang's functions are named under +JPperf" {
	trace -qn 'erlang:::user_trace-7 { printf("%d\n", pid); ustack(); }' -- \
		"$ERL" +JPperf map -noshell -eval 'dyntrace:pn(7), halt().'
	rm "/tmp/perf-${lines[0]}.map"
	assert_contains "$output" '[jit]`$dyntrace:user_trace_n_int/9'
}

@test "a cut stack says so, and ustackframes lifts the limit" {
	trace -qn 'chain:::leaf { ustack(2); }' -c "$CHAIN deep"
	assert_frames 'leaf recurse [stack cut]'
	trace -qn "$LEAF" -c "$CHAIN deep"
	assert_equal "$(grep -c '`recurse' <<<"$output")" 99
	trace -qn "$LEAF" -x ustackframes=400 -c "$CHAIN deep"
	assert_equal "$(grep -c '`recurse' <<<"$output")" 300
	assert_frames 'leaf recurse deep main libc _start'
}

@test "ucaller, ustackdepth, usym, ufunc, umod, uaddr and %A" {
	trace -qc "$CHAIN realigned" -n 'chain:::leaf {
		printf("%d\n%A\n%A\n%A\n%A\n%A\n", ustackdepth, ufunc(ucaller), usym(arg1 + 4), umod(arg0), uaddr(arg0 + 2), arg0);
	}'
	assert_output <<-'EOF'
		6
		chain`realigned
		chain`watched_variable
		chain
		chain`leaf+0x2
		chain`leaf
	EOF
}

@test "an address that is printed at the end is the target's" {
	trace -qc "$CHAIN sort" -n 'chain:::leaf { @[arg0] = count(); kept = arg1; }
		END { printa("%A %@d\n", @); printf("%A\n", usym(kept)); }'
	assert_output $'chain`leaf 1\nchain`watched_variable'
}

# These calls nest the deepest.
# bats test_tags=kernels
@test "a stack can be taken in ERROR, and beside another key" {
	trace -qc "$CHAIN sort" -n 'chain:::leaf { trace(*(int *)0); }
		ERROR { self->word[1] = sqlshape("key"); @[ustack(1), self->word[1], ustack(2)] = count(); }'
	assert_matches "$(frames)" '^leaf .stack cut. key +leaf compare .stack cut. 1$'
}

# bats test_tags=kernels
@test "each kind of variable holds a stack, for another probe to be charged to" {
	trace -qc "$CHAIN sort" -n 'dt_stack_t early;
		syscall::getppid:entry /self->s && self->s == early && kept[7] == early && early != ustack() && !kept[8]/ {
			@[self->s, seen[early]] = sum(5); printf("%k", kept[8]); self->s = 0; trace(self->s == NULL); }
		chain:::leaf { this->s = ustack(); self->s = this->s; early = arg0 ? ustack() : 0; kept[7] = self->s; seen[ustack()] = 3; }
		dt_stack_t kept[int]; self dt_stack_t s; int seen[dt_stack_t];'
	assert_frames '1 leaf compare libc sort main libc _start 3                5'
}

@test "a kept stack is whole in a clause that comes before the one that takes it" {
	trace -qc "$CHAIN deep" -n 'dt_stack_t s; END { printf("%k%s\n", s, "after"); ustack(1); } chain:::leaf { s = ustack(400); }'
	assert_equal "$(grep -c recurse <<<"$output")" 300
	assert_contains "$output" after
}

@test "a stack that finds no room is a drop, and is kept as a cut one" {
	trace -qc "$CHAIN deep" -x dynvarsize=4k -n 'chain:::leaf { s = ustack(400); trace(s); }'
	assert_frames '[stack cut]'
	assert_contains "$stderr" '1 dynamic variable drop'
}

@test "stock python3 is unwound to its entry point" {
	trace -qn 'syscall::getppid:entry { ustack(); }' -- /usr/bin/python3 -c 'import os; os.getppid()'
	assert_matches "$(frames)" '^libc .*_PyEval_EvalFrameDefault .*Py_RunMain Py_BytesMain libc _start$'
}

@test "stock PostgreSQL is unwound to its entry point" {
	local servers=(/usr/lib/postgresql/*/bin/postgres)
	trace -qn 'syscall::write:entry { ustack(); }' -o stack -- "${servers[0]}" --describe-config
	output=$(<stack)
	assert_matches "$(frames)" 'GucInfoMain main libc _start'
	refute_contains "$output" cut
}
