# A count is exact, or the run says that it may not be, and fails a gate.

load ../helpers
load ../lifecycle

# bats test_tags=host-only
@test "a workload that is disturbed at seeded moments is counted exactly, or fails --strict" {
	local count=40
	[[ ! ${FULL:-} ]] || count=400
	cp "$FIXTURES/libreplacement.so" .
	run "$ROOT/tests/tools/disturb" --count "$count" --seed 1 "$SDTTRACE" .
	assert_status 0
	assert_matches "$output" "^$count runs: [1-9][0-9]* exact, [1-9][0-9]* said to be incomplete$"
}

@test "running out of descriptors is a gap, which fails an expectation that the rest would meet" {
	local loads=() i
	for i in {1..60}; do
		cp liblifecycle.so "lib$i.so"
		loads+=("load ./lib$i.so")
	done
	run --separate-stderr setpriv --bounding-set -sys_resource prlimit --nofile=64:64 "$SDTTRACE" --expect '@ <= 59' \
		-qZn 'lifecyclelib:::loaded { @ = count(); }' -- ./lifecycle "${loads[@]}"
	assert_status 3
	assert_contains "$stderr" 'ulimit -Hn'
	assert_contains "$stderr" '--expect: the trace is incomplete'
}

@test "a library with damaged headers is a gap" {
	# The offset of the section headers, which the loader does not need.
	printf '\xff\xff\xff\x7f' | dd of=liblifecycle.so bs=1 seek=40 conv=notrunc status=none
	trace --strict -qZn "$COUNT_LIBRARY" -- ./lifecycle 'load ./liblifecycle.so'
	assert_status 3
	assert_contains "$stderr" 'liblifecycle.so is truncated or damaged'
}

@test "a library that a running process has only for a moment is a gap" {
	start_target ./lifecycle
	start_tracer --strict -qZp "$target" -n "$COUNT_LIBRARY"
	kill -STOP "$tracer"
	step 'all load ./liblifecycle.so;unload;memfd liblifecycle.so;unload'
	kill -CONT "$tracer"
	stop_tracer
	assert_status 3
	assert_contains "$stderr" "attached to $PWD/liblifecycle.so, which pid $target had loaded already"
	assert_contains "$stderr" 'which was gone before it could be read'
}

# bats test_tags=host-only,needs-multi
@test "a late library gets all of its 20,000 probes" {
	{
		printf 'long lifecyclelib_call(long sum) { extern void f1(void), f9999(void), f20000(void); f1(); f9999(); f20000(); return sum; }\n'
		seq 20000 | sed 's/.*/__asm__(".globl f&; .type f&, @function; f&: nop; ret; .size f&, . - f&");/'
	} >many.c
	gcc -shared -fPIC -o libmany.so many.c
	trace -x uprobe_multi=on --strict -qZn 'pid$target:libmany:f[0-9]*:entry { @[probemod, probefunc, probename] = count(); }' \
		-- ./lifecycle 'load ./libmany.so' 'call 7'
	assert_status 0
	assert_fields $'libmany.so f1 entry 7\nlibmany.so f20000 entry 7\nlibmany.so f9999 entry 7'
}
