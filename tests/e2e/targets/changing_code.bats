# Libraries that are overwritten, and code that is dropped or copied, while it has uprobes.

load ../helpers
load ../lifecycle

# reload VERB: replaces the loaded library in place, and says how many bytes of the new one are wrong.
reload() {
	cp "$FIXTURES/libreplacement.so" .
	step "all call 5;unload;$1 libreplacement.so liblifecycle.so;load ./liblifecycle.so;sum 1"
}

# bats test_tags=kernels
@test "a command overwrites its library without waiting, and loads the new one whole" {
	cp "$FIXTURES/libreplacement.so" .
	trace --strict -qZn "$COUNT_LIBRARY" -- ./lifecycle 'load ./liblifecycle.so' 'call 5' 'touch liblifecycle.so' unload \
		'load ./liblifecycle.so' unload 'overwrite-at-once libreplacement.so liblifecycle.so' 'load ./liblifecycle.so' 'sum 1'
	assert_status 3
	assert_fields $'sum 0\nloaded 2\ncall 5'
	assert_contains "$stderr" 'liblifecycle.so is being overwritten'
}

# bats test_tags=kernels
@test "so does a running process" {
	local verb=overwrite-at-once
	trace --check
	# There only a lease can keep the process back.
	[[ ! $output =~ fallback\ (uprobe_multi|sleepable) ]] || verb=overwrite
	start_target ./lifecycle
	step 'load ./liblifecycle.so'
	start_tracer --strict -qp "$target" -n "$COUNT_LIBRARY"
	reload "$verb"
	assert_equal "$reply" 'sum 0'
	stop_tracer
	assert_status 3
	assert_fields 'call 5'
	assert_contains "$stderr" 'liblifecycle.so is being overwritten'
}

@test "a library is safe from another process's cp too, and across an exec" {
	mkdir bin
	cp "$VARIANTS/linked" bin/
	start_target bin/linked
	start_tracer -qp "$target" -n "$COUNT_LIBRARY"
	step 'exec ./lifecycle'
	cp "$FIXTURES/libreplacement.so" liblifecycle.so
	step 'exec bin/linked'
	step 'all load ./liblifecycle.so;sum 1'
	assert_equal "$reply" 'sum 0'
}

@test "code that a command drops just before it exits is a gap" {
	trace --strict -qn "$COUNT_HITS" -- ./lifecycle 'fire 10' drop-code 'fire 10'
	assert_status 3
	assert_fields 10
	assert_contains "$stderr" "has dropped code of $PWD/lifecycle"
}

@test "so is code that a running process drops" {
	start_target ./lifecycle
	start_tracer --strict -qp "$target" -n "$COUNT_HITS"
	step 'all fire 10;drop-code;fire 10'
	stop_tracer
	assert_status 3
	assert_fields 10
	assert_contains "$stderr" "pid $target has dropped code of $PWD/lifecycle"
}

@test "a process that runs a copy of its code is said to, while it runs" {
	start_target ./lifecycle
	step copy-code
	start_tracer --strict -qp "$target" -n "$COUNT_HITS"
	wait_for_text "$tracer_err" 'or runs a copy of it'
	step 'fire 10'
	stop_tracer
	assert_status 3
}

@test "a process that dies of a copied trap is told why" {
	ulimit -c 0
	start_target ./lifecycle
	start_tracer -qp "$target" -n "$COUNT_HITS"
	tell_target 'all copy-code;fire 1'
	wait_tracer
	assert_contains "$stderr" "the SIGTRAP that killed pid $target may be ours: a program that copies its own code"
}

@test "a program that is known to copy its code is refused" {
	cp lifecycle node
	trace -qn "$COUNT_HITS" -- ./node 'who --use-largepages=on'
	assert_status 1
	assert_output ''
	assert_contains "$stderr" 'with --use-largepages, node copies its code'
	trace --strict -qn "$COUNT_HITS" -- ./node 'all fire 3;other --use-largepages=off'
	assert_status 0
	assert_fields 3
}
