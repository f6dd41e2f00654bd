#!/usr/bin/env bats
# A run from start to end: what ends it, its exit status, and runs side by side.

load ../helpers

COUNT='ticker:::tick { @ = count() } END { printf("end") }'

# code_of PID: a checksum of the code of its program, as the process sees it.
code_of() {
	local range start end
	range=$(awk '$2 == "r-xp" { print $1; exit }' "/proc/$1/maps")
	start=$((16#${range%-*})) end=$((16#${range#*-}))
	dd if="/proc/$1/mem" iflag=skip_bytes,count_bytes skip="$start" count="$((end - start))" status=none | cksum
}

@test "a C program's probe is listed and traced under its full name" {
	trace -l -P my_provider -c "$FIXTURES/my_program"
	assert_matches "${lines[1]}" '^ *[0-9]+ +my_provider[0-9]+ +my_program +my_func +my_probe$'
	trace -q -c "$FIXTURES/my_program" -n 'my_provider$target:my_program:my_func:my_probe {
		printf("%d %s:%s:%s %d\n", probeprov == strjoin("my_provider", $$target), probemod, probefunc, probename, arg0) }'
	assert_output <<-EOF
		1 my_program:my_func:my_probe 7
		1 my_program:my_func:my_probe -8
		1 my_program:my_func:my_probe 9
	EOF
}

# bats test_tags=kernels,arm64
@test "two runs on one probe each get their own events, outlive each other, and leave nothing behind" {
	local signal clean even odd
	start_target "$FIXTURES/ticker"
	clean=$(code_of "$target")
	for signal in INT KILL; do
		start_tracer -qp "$target" 'ticker:::tick /arg0 % 2 == 0/ { printf("%d ", arg0) }'
		even=$tracer
		start_tracer -qp "$target" 'ticker:::tick /arg0 % 2 == 1/ { printf("%d ", arg0) }'
		odd=$tracer
		[[ $(code_of "$target") != "$clean" ]]
		step 6
		wait_for_text "${tracer_files[$even]}.out" '4 '
		stop_tracer "$even" "$signal"
		assert_fields '0 2 4'
		step 4
		wait_for_text "$tracer_out" '5 1 3 '
		stop_tracer "$odd" "$signal"
		assert_fields '1 3 5 1 3'
		step 4
		assert_equal "$reply" 'fired 0'
		assert_equal "$(code_of "$target")" "$clean"
	done
}

@test "SIGINT, SIGTERM and SIGHUP run END and print the aggregations" {
	local signal
	start_target "$FIXTURES/ticker"
	for signal in INT TERM HUP; do
		start_tracer -qp "$target" "$COUNT"
		step 5
		stop_tracer "$tracer" "$signal"
		assert_status 0
		assert_fields $'end\n5'
	done
}

@test "the exit of the last target ends the run" {
	start_target "$FIXTURES/ticker"
	local first=$target
	start_target "$FIXTURES/ticker"
	start_tracer -q -p "$first" -p "$target" "$COUNT"
	step 2 "$first"
	finish_target "$first"
	step 3
	finish_target
	wait_tracer
	assert_status 0
	assert_fields $'end\n5'
}

@test "--duration ends the run, and its command" {
	trace -q --duration 100ms 'END { printf("%d", $target) }' -- sleep 1000
	assert_status 0
	wait_until has_exited "$output"
}

@test "the ready file holds the pid, and a stale one is gone even if the run fails" {
	trace --ready-file ready 'BEGIN { printf("%d", $pid); exit(0) }' -q
	assert_equal "$(<ready)" "$output"
	trace --ready-file ready 'BEGIN { nosuch }'
	[[ ! -e ready ]]
}

@test "the ready file can be a FIFO" {
	mkfifo ready
	start_target "$FIXTURES/ticker"
	spawn "$SDTTRACE" --ready-file ready -qp "$target" "$COUNT" >out
	assert_equal "$(timeout "$PATIENCE" cat ready)" "$spawned"
	step 4
	finish_target
	reap "$spawned"
	assert_equal "$(xargs <out)" 'end 4'
}

@test "faults and a failed command change the status only under --strict" {
	trace -q 'BEGIN { trace(copyinstr(0)) }' -- false
	assert_status 0
	trace -q --strict BEGIN -- true
	assert_status 0
	trace -q --strict BEGIN -- false
	assert_status 3
	assert_stderr 'sdttrace: --strict: the command failed'
	trace -q --strict 'BEGIN { trace(copyinstr(0)) }' -- true
	assert_status 3
	assert_contains "$stderr" '(drops: 0, faults: 1, gaps: 0)'
}

@test "a failed --expect gives status 3, unless the script chose its own" {
	trace -q --expect '@ == 1' 'BEGIN { @ = count(); exit(0) }'
	assert_status 0
	trace -q --expect '@ == 2' 'BEGIN { @ = count(); exit(0) }'
	assert_status 3
	trace -q --expect '@ == 2' 'BEGIN { @ = count(); exit(7) }'
	assert_status 7
	trace -q --expect '@nosuch == 2' 'BEGIN { @ = count() }' -- touch started
	assert_status 1
	[[ ! -e started ]]
}

@test "| head ends a run quietly, even one with nothing more to print" {
	run -0 timeout "$PATIENCE" bash -o pipefail -c '"$0" -q "BEGIN { printf(\"only\n\") }" | head -n 1' "$SDTTRACE"
	assert_output only
}

@test "a second signal ends a run whose output is blocked" {
	local reader
	mkfifo out
	exec {reader}<>out
	start_target "$FIXTURES/ticker"
	spawn "$SDTTRACE" --ready-file ready -qp "$target" 'ticker:::tick { printf("%999d", arg0) }' >out
	wait_until test -e ready
	step 2000
	ends_on_signal() { has_exited "$spawned" || ! kill -TERM "$spawned"; }
	wait_until ends_on_signal
	reap "$spawned"
	assert_status 143
	exec {reader}<&-
	step 1
	assert_equal "$reply" 'fired 0'
}

@test "a long run on a terminal shows a status line, and erases it" {
	start_target "$FIXTURES/ticker"
	TERM=xterm spawn script -qfec "$SDTTRACE --ready-file ready -qp $target '$COUNT'" screen </dev/null >/dev/null
	wait_until test -e ready
	step 12
	wait_for_text screen ' elapsed, 12 events, 0 drops]'
	finish_target
	reap "$spawned"
	assert_matches "$(<screen)" $'drops]\e8\e\\[Kend'
}

# bats test_tags=kernels,arm64
@test "--check proves that tracing works, with the fallbacks too" {
	trace --check -x uprobe_multi=off -x sleepable=off -x wide_nop=off
	assert_status 0
	assert_equal "$(awk 'NR > 1 { print $1, $2 }' <<<"$output" | xargs)" \
		'ok privilege ok kernel fallback uprobe_multi fallback sleepable fallback wide ok static ok system ok sampling'
}
