# What the kernel withholds from the tracer is reported as a gap, and fails --strict.
# shellcheck disable=SC2016 # D has its own $names

load ../e2e/helpers

SAMPLE_RATE=/proc/sys/kernel/perf_event_max_sample_rate
SECOND_CPU=/sys/devices/system/cpu/cpu1/online

setup_file() {
	[[ ${SDTTRACE_GUEST:-} ]] || fail "this changes the kernel's settings: run it with tests/tools/guest"
	USUAL_RATE=$(<"$SAMPLE_RATE")
	export USUAL_RATE
}

teardown() {
	common_teardown
	echo "$USUAL_RATE" >"$SAMPLE_RATE"
	echo 1 >"$SECOND_CPU"
}

# sample_second_cpu RATE: traces a $spinner on the first CPU, and prints "sampled" at each sample of it on the second.
sample_second_cpu() {
	spawn taskset -c 0 sh -c 'while :; do :; done'
	spinner=$spawned
	start_tracer --strict -qp "$spinner" -n "profile-$1"' /cpu == 1/ { printf("sampled\n"); }'
}

second_cpu_is_reported_and_sampled() {
	echo 1 >"$SECOND_CPU"
	wait_for_text "$tracer_err" 'CPU 1 has come online'
	taskset -pc 1 "$spinner"
	wait_for_text "$tracer_out" sampled
	stop_tracer
	assert_status 3
	assert_contains "$stderr" '(drops: 0, faults: 0, gaps: 1)'
}

# bats test_tags=needs-newest
@test "each system call that a raw tracepoint skips is reported" {
	trace --strict -x tracefs=off --format json -o out -qn 'syscall::getppid:entry { @ = count(); }' \
		-- "$FIXTURES/busy_threads" syscall 6 10000
	assert_status 3
	assert_equal "$(jq -r 'select(.type == "gap").kind' out | sort -u)" skipped
	local counted skipped
	counted=$(jq 'select(.type == "aggregation").value' out)
	skipped=$(awk '/skipped our program .* raw_syscalls\/sys_enter/ { sum += $7 } END { print sum }' <<<"$stderr")
	# The kernel's count also has other calls, and other processes'.
	((counted < 60000 && counted + skipped >= 60000)) || fail "$counted counted, $skipped skipped" "$stderr"
}

# bats test_tags=needs-newest
@test "a raw tracepoint takes the place of a classic one that is full" {
	local id
	id=$(unshare --mount sh -c 'mount -t tracefs none /tmp && cat /tmp/events/sched/sched_process_exec/id')
	start_target "$FIXTURES/crowd" "$id"
	trace -x debug -qn 'ticker:::tick { @ = count(); }' -- env "$FIXTURES/ticker" 7
	assert_status 0
	assert_fields $'fired 7\n7'
	assert_contains "$stderr" 'sched/sched_process_exec, as the classic one has too many programs'
}

@test "throttled samples are reported" {
	echo 100 >"$SAMPLE_RATE"
	sample_second_cpu 1999
	wait_for_text "$tracer_err" 'the kernel throttled profile-1999'
	stop_tracer
	assert_status 3
	assert_contains "$stderr" kernel.perf_event_max_sample_rate
}

@test "a CPU that comes online is reported, and sampled from then on" {
	echo 0 >"$SECOND_CPU"
	sample_second_cpu 97
	second_cpu_is_reported_and_sampled
}

@test "so is one that goes offline and comes back" {
	sample_second_cpu 97
	echo 0 >"$SECOND_CPU"
	second_cpu_is_reported_and_sampled
}
