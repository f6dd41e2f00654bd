# A uprobe is bound to a process's main thread, which need not be the last to end.

load ../helpers
load ../lifecycle

LOST='has ended, and took the probes with it'

# bats test_tags=kernels
@test "a process whose main thread has ended is traced" {
	start_target ./lifecycle leave
	wait_until has_exited "$target"
	start_tracer -qp "$target" -n "$COUNT_HITS"
	step 'threads 10'
	stop_tracer
	assert_fields 40
	assert_untouched
}

# bats test_tags=needs-multi
@test "so is one whose main thread ends meanwhile" {
	start_target ./lifecycle
	start_tracer -x uprobe_multi=on --strict -qp "$target" -n "$COUNT_HITS"
	step leave
	wait_until has_exited "$target"
	await_enabled
	step 'threads 10'
	stop_tracer
	assert_status 0
	assert_fields 40
}

# count_after_leaving OPTION...
count_after_leaving() {
	start_tracer -x uprobe_multi=off --strict -q "$@"
	step leave
	wait_for_text "$tracer_err" "pid $target $LOST"
	step 'threads 10'
	stop_tracer
	assert_status 3
	assert_fields 40
}

@test "without uprobe_multi that is a gap, and later firings count" {
	start_target ./lifecycle
	count_after_leaving -p "$target" -n "$COUNT_HITS"
}

@test "also for a process that only a description names" {
	start_target ./lifecycle
	count_after_leaving -n "lifecycle$target:::hit { @ = count(); }"
}

# bats test_tags=kernels
@test "also if the process has gone before the tracer looks" {
	start_target ./lifecycle
	start_tracer -x uprobe_multi=off --strict -qp "$target" -n "$COUNT_HITS"
	kill -STOP "$tracer"
	step leave
	wait_until has_exited "$target"
	step 'threads 10'
	finish_target
	kill -CONT "$tracer"
	wait_tracer
	assert_status 3
	assert_contains "$stderr" "$LOST"
}

@test "also for a command whose probes are in a library that it has yet to load" {
	start_target "$SDTTRACE" -x uprobe_multi=off -qZn "$COUNT_LIBRARY" -- ./lifecycle leave 2>errors
	wait_for_text errors "$LOST"
}

# The debugger is started first so that it is ended first, as the target cannot be reaped before that.
start_debugged_target() {
	start_target ./lifecycle
	local debugger=$target thread
	start_target ./lifecycle
	step idle-thread
	for thread in /proc/"$target"/task/*; do
		[[ ${thread##*/} == "$target" ]] || step "seize ${thread##*/}" "$debugger"
	done
}

has_ticked() {
	(($(grep -c tick "$tracer_out") >= $1))
}

# count_until_exit OPTION...: the ticks show that the tracer has had several turns during the exit.
count_until_exit() {
	local input=${target_input[$target]}
	start_tracer -x uprobe_multi=off -q "$@" -n 'tick-100ms { printf("tick\n"); }'
	step 'threads 10'
	exec {input}>&-
	wait_until has_exited "$target"
	wait_until has_ticked $(($(grep -c tick "$tracer_out") + 3))
	assert_equal "$(process_field "$target" 20) threads" '2 threads'
	stop_tracer
	assert_equal "$(grep -F "$LOST" <<<"$stderr")" ''
	assert_equal "$(grep -v tick <<<"$output" | xargs)" 40
}

# bats test_tags=kernels
@test "a process that exits is no gap, though a thread outlasts the main one" {
	start_debugged_target
	count_until_exit -p "$target" -n "$COUNT_HITS"
}

@test "nor is one that only a description names" {
	start_debugged_target
	count_until_exit -n "lifecycle$target:::hit { @ = count(); }"
}

@test "nor is a command that another thread replaces" {
	trace -x uprobe_multi=off --strict -qn "$COUNT_HITS" -- ./lifecycle fire=1 thread-exec=./lifecycle <<<'fire 10'
	assert_status 0
	assert_equal "$(tail -n 1 <<<"$output" | xargs)" 11
}
