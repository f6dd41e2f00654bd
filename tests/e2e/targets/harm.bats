# Whatever happens to the tracer, the target goes on as if it had never been there.

load ../helpers
load ../lifecycle

@test "signals at seeded moments leave no target stopped, changed or patched" {
	local allowed=() count=200
	[[ ! ${SDTTRACE_GUEST:-} ]] || count=30
	trace --check
	[[ ! $output =~ fallback\ (uprobe_multi|sleepable) ]] || allowed=(--commands-stop)
	run "$ROOT/tests/tools/kill-tracers" --count "$count" --seed 1 "${allowed[@]}" "$SDTTRACE" ./lifecycle ./liblifecycle.so
	assert_status 0
	assert_output "$count tracers ended, and no target was harmed"
}

is_stopped() {
	[[ $(process_field "$1" 3) == T ]]
}

find_command() {
	command=$(xargs <"/proc/$1/task/$1/children")
	[[ $command ]]
}

# bats test_tags=kernels,arm64
@test "a command that is held for its start runs on when the tracer is killed" {
	# Opening the output comes after the command is started, and waits for a reader.
	mkfifo never-read
	spawn "$SDTTRACE" -o never-read -qn "$COUNT_HITS" -- ./lifecycle state >result
	wait_until find_command "$spawned"
	wait_until is_stopped "$command"
	kill -KILL "$spawned"
	wait_for_text result 'semaphore 0'
}

@test "so does one that is held at an exec, after it has changed its user and session" {
	chmod a+rx "$BATS_RUN_TMPDIR" .
	start_target "$SDTTRACE" -o /dev/null -qn "$COUNT_HITS" -- setsid setpriv --reuid=65534 ./lifecycle
	kill -STOP "$target"
	wait_until is_stopped "$target"
	tell_target 'thread-exec ./lifecycle'
	find_command "$target"
	wait_until is_stopped "$command"
	kill -KILL "$target"
	await_target
	wait_until state_is 'semaphore 0, clean'
}

@test "so does one that is held in dlopen" {
	start_target "$SDTTRACE" -x sleepable=on -o /dev/null -qZn "$COUNT_LIBRARY" -- ./lifecycle
	kill -STOP "$target"
	wait_until is_stopped "$target"
	tell_target 'load ./liblifecycle.so'
	find_command "$target"
	wait_until grep -q liblifecycle "/proc/$command/maps"
	kill -KILL "$target"
	await_target
	wait_until state_is 'semaphore 0, clean'
}

@test "a suspended tracer does not hold up a -p target" {
	start_target ./lifecycle
	start_tracer -qZp "$target" -n 'lifecycle*::: { printf("%d\n", arg0); }' -b 16k
	kill -STOP "$tracer"
	step 'fire 100000'
	step 'churn ./liblifecycle.so'
	assert_equal "$reply" 'sum 38500, interrupted 0'
	step 'exec ./lifecycle'
	finish_target
}

@test "nor does one whose output is blocked" {
	mkfifo never-read
	exec {reader}<>never-read
	start_target ./lifecycle
	start_tracer -qZp "$target" -o never-read -n 'lifecycle*::: { printf("%200d\n", arg0); }'
	step 'fire 100000'
	step 'churn ./liblifecycle.so'
	assert_equal "$reply" 'sum 38500, interrupted 0'
	finish_target
	exec {reader}<&-
}

@test "a program that is overwritten in place is not patched at the old offsets" {
	start_target ./lifecycle
	cp lifecycle victim
	start_tracer -qp "$target" --children --file victim -n "$COUNT_HITS"
	cp "$VARIANTS/static-lld" victim
	run ./victim state
	assert_output 'semaphore 0, clean'
	wait_for_text "$tracer_err" 'victim is being overwritten'
}
