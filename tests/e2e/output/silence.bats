#!/usr/bin/env bats
# What is said when little or nothing comes out, and what may not hide a failure.
# shellcheck disable=SC2016 # $target is D's, and $$ the command's

load ../helpers
load ../runtimes

CHILDREN='sdttrace: child processes were started, and were not traced; --children adds them'

# bats test_tags=kernels
@test "a command that dies of a signal is reported, with -q too" {
	ulimit -c 0
	trace -qn 'BEGIN {}' -- sh -c 'kill -SEGV $$'
	assert_status 0
	assert_matches "$stderr" '^sdttrace: sh \(pid [0-9]+\) died of SIGSEGV \(signal 11(, core dumped)?\)$'
	trace --strict -qn 'BEGIN {}' -- sh -c 'kill -KILL $$'
	assert_status 3
	assert_contains "$stderr" 'died of SIGKILL (signal 9)'
}

@test "children that were left out are mentioned for system calls, samples and functions" {
	for probe in syscall:::entry profile-4999 'pid$target:libc:malloc:entry'; do
		trace -qn "$probe { @ = count(); }" -- sh -c 'cat /dev/null; true'
		assert_contains "$stderr" "$CHILDREN" || fail "for $probe"
	done
	trace -q --children -n 'syscall:::entry { @ = count(); }' -- sh -c 'cat /dev/null; true'
	assert_stderr ''
}

# bats test_tags=kernels
@test "for static probes that fired they are if one ran the same program, and a helper is not" {
	local script='perl:::sub-entry { @ = count(); }'
	trace -qn "$script" -- "$PERL" -e 'sub a {} a; fork or exit; wait'
	assert_stderr "$CHILDREN"
	trace -qn "$script" -- "$PERL" -e 'sub a {} a; system "$^X -e 1; true"'
	assert_stderr "$CHILDREN"
	trace -qn "$script" -- "$PERL" -e 'sub a {} a; system "true"'
	assert_stderr ''
}

@test "so are those that a running process has already" {
	start_target sh -c "$FIXTURES/ticker; true"
	start_tracer -qp "$target" -n 'syscall:::entry { @ = count(); }'
	assert_contains "$(<"$tracer_err")" 'are not traced; --children adds them'
}

# bats test_tags=host-only
@test "a system call that never fired names what is called in its place" {
	trace -qn 'syscall::open:entry, syscall::openat:entry, syscall::clock_gettime:return { @ = count(); }' -- date -r /dev/null
	assert_status 0
	assert_contains "$stderr" $'syscall::open:entry was attached, but never fired\n  programs and C libraries often call openat in'
	assert_contains "$stderr" 'from the vDSO'
	refute_contains "$stderr" syscall::openat
}

@test "an expectation on an aggregation that nothing updated says so" {
	trace -q --expect '@calls <= 5' -n 'syscall::reboot:entry { @calls = count(); }' -- true
	assert_status 0
	assert_contains "$stderr" $'nothing ever updated @calls\nsdttrace: expectation holds: @calls <= 5'
}

@test "an empty profile says that the process was idle" {
	start_target "$FIXTURES/ticker"
	trace -qp "$target" --duration 100ms -n 'profile-997 { @ = count(); }'
	assert_contains "$stderr" 'the process was idle'
	trace -qp "$target" --duration 100ms -s any/cpu
	assert_contains "$stderr" 'the probes of any/cpu were attached, but never fired'
	assert_contains "$stderr" 'the process was idle'
}

# bats test_tags=host-only
@test "idle CPUs are no gap in a process's profile" {
	start_target "$FIXTURES/ticker"
	trace --strict -qp "$target" --duration 2s -n 'profile-4999 { @ = count(); }'
	assert_status 0
}

@test "a ready-made script is silent about its probes while any of them fires" {
	trace -s any/locks -- "$FIXTURES/locks" race
	assert_status 0
	refute_contains "$stderr" never
	trace -s any/locks -- "$FIXTURES/calls"
	refute_contains "$stderr" plockstat
}

@test "an ignored SIGCHLD hides no failure, and the command still inherits it" {
	run --separate-stderr env --ignore-signal=CHLD "$SDTTRACE" --strict -qn 'BEGIN {}' -- false
	assert_status 3
	run --separate-stderr env --ignore-signal=CHLD "$SDTTRACE" -qn 'BEGIN {}' -- env --list-signal-handling true
	assert_matches "$stderr" 'CHLD.*IGNORE'
}

@test "signals that the parent had blocked still end the run" {
	spawn env --block-signal "$SDTTRACE" --ready-file ready -qn 'END { printf("ended"); }' >out
	wait_until test -e ready
	kill -TERM "$spawned"
	reap "$spawned"
	assert_equal "$(<out)" ended
}

@test "exit() with a multiple of 256 is no success" {
	trace -qn 'BEGIN { exit(256); }'
	assert_status 255
	trace --expect '@ == 0' -qn 'BEGIN { @ = count(); exit(256); }'
	assert_status 3
}

# bats test_tags=kernels
@test "--duration ends recording on time, though the tracer is stopped" {
	start_target "$FIXTURES/ticker"
	start_tracer -qp "$target" --duration 1s -n 'ticker:::tick { @ = count(); }'
	kill -STOP "$tracer"
	sleep 1.1 # the event is the time itself
	step 100
	kill -CONT "$tracer"
	wait_tracer
	assert_status 0
	assert_output ''
}

@test "each tick that is due is fired, or counted as missed" {
	start_tracer --strict -q --duration 2s -n 'tick-1ms { @ = count(); }'
	kill -STOP "$tracer"
	sleep 2.1
	kill -CONT "$tracer"
	wait_tracer
	assert_status 3
	assert_matches "$stderr" '([0-9]+) missed ticks'
	assert_equal $((BASH_REMATCH[1] + output)) 2000
}

@test "the system calls by which the kernel runs probes are not the target's" {
	trace -q -o alone -n 'syscall:::entry { @[probefunc] = count(); }' -- "$FIXTURES/returns" pending
	trace -q -o beside -n 'syscall:::entry { @[probefunc] = count(); } pid$target:a.out:step_down:return { n++; }' \
		-- "$FIXTURES/returns" pending
	assert_equal "$(<beside)" "$(<alone)"
	assert_contains "$(<alone)" exit_group
}
