#!/usr/bin/env bats
# --stacks, and the provider snapshot. tests/tools/run-languages repeats this for other versions.
# shellcheck disable=SC2016,SC2154

load ../helpers
load ../languages

# thread_with TEXT: leaves in $output only the threads that mention it.
thread_with() {
	output=$(TEXT=$1 awk -v RS= 'index($0, ENVIRON["TEXT"])' <<<"$output")
}

switches() {
	grep -h ctxt_switches /proc/"$target"/task/*/status
}

# bats test_tags=kernels,arm64
@test "python: blocked threads are shown, and are not woken" {
	local before
	start_planted python
	step park
	wait_until threads_sleep
	before=$(switches)
	trace --strict --stacks -p "$target"
	assert_status 0
	assert_equal "$(switches)" "$before"
	assert_equal "$(grep -c "^pid $target, thread " <<<"$output")" 2
	refute_contains "$output" 'stack cut'
	assert_equal "$(frames | grep '^planted')" "\
planted.main at $(at read)
planted.<module> at $(at module)
planted.nap at $(at nap)"
}

@test "python: a running thread is shown once" {
	start_planted python
	step busy
	trace --strict --stacks -p "$target" --format folded
	assert_status 0
	assert_equal "${#lines[@]}" 2
	assert_matches "$output" ';planted.forever;planted.spin[^ ]* 1'
}

@test "perl: a blocked process is shown, also when it is stopped" {
	local blocked
	start_planted perl
	wait_until threads_sleep
	trace --strict --stacks -p "$target"
	assert_equal "$(frames '`perl_run$' | sed '1d; s/.*`//')" "\
main::main at $(at read)
(main) at $(at file)
perl_run"
	blocked=$output
	kill -STOP "$target"
	trace --strict --stacks -p "$target"
	assert_equal "$(frames)" "$(output=$blocked frames)"
}

# A few looks in a hundred find the scheduler between two of the process's turns.
spinner_is_shown() {
	trace --strict --stacks -p "$target"
	thread_with 'running spinner'
	((status == 0)) && [[ $(frames) == *planted:forever/0* ]]
}

@test "erlang: a scheduler is shown with its process, running or blocked" {
	mkfifo pipe
	start_planted erlang
	step busy
	step park
	wait_until grep -qs 'pipe_wait\|fifo_open\|wait_for_partner' /proc/"$target"/task/*/wchan
	trace --strict --stacks -p "$target"
	assert_status 0
	assert_equal "$(grep -c '^pid ' <<<"$output")" "$(find "/proc/$target/task" -mindepth 1 -maxdepth 1 | wc -l)"
	thread_with 'running reader'
	assert_contains "$(frames)" "planted:nap/0 at $(at nap)"
	wait_until spinner_is_shown
}

@test "each of several processes is shown, and a snapshot needs one" {
	local first
	start_target "$FIXTURES/ticker"
	first=$target
	start_target "$FIXTURES/ticker"
	trace -qp "$first" -p "$target" -n 'snapshot:::thread { printf("%d %s %s %d %d\n", tid, execname, threadname, ppid, uid); } snapshot:::done { exit(0); }'
	assert_equal "$(sort <<<"$output")" "$(printf "%d ticker ticker $$ $UID\n" "$first" "$target" | sort)"
	trace -qp "$target" -n 'snapshot:::thread { trace(copyinstr(4096)); } snapshot:::done { exit(0); }'
	assert_contains "$stderr" 'not the one on the CPU'
	trace -qn 'snapshot:::thread { exit(0); }'
	assert_status 1
	assert_contains "$stderr" 'needs a process: add -p PID'
}
