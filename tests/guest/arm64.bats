# What only arm64 has.
# bats file_tags=own-guest
# shellcheck disable=SC2016 # D has its own $names

load ../e2e/helpers

@test "a pointer with a tag in its top byte is read through, and keeps its tag" {
	local sleepable
	for sleepable in on off; do
		trace --strict -x "sleepable=$sleepable" -qn 'tagged:::fire {
			printf("%x %s %d %d\n", arg0 >> 56, copyinstr(arg0), *(long *)arg1, *(long *)copyin(arg1, 8)); }' \
			-- "$FIXTURES/tagged_pointer"
		assert_status 0
		assert_output '5a tagged 42 42'
	done
}

@test "a wildcard skips a function that starts with brk" {
	trace -qn 'pid$target:a.out:step_*:entry { printf("%s\n", probefunc); }' -- "$FIXTURES/tagged_pointer"
	assert_status 0
	assert_output step_fire
}

@test "a 32-bit process's system calls are a gap, and get no wrong names" {
	trace --strict -qn 'syscall:::entry /execname == "getpid32"/ { printf("%s\n", probefunc); }' \
		-- sh -c 'exec "$0"' "$FIXTURES/arm/getpid32"
	assert_status 3
	assert_output ''
	assert_contains "$stderr" 'the system calls of 32-bit ARM processes are not traced'
}

# bats test_tags=needs-newest
@test "with 52-bit addresses, a stack stays whole under a return probe" {
	trace -qn 'pid$target:a.out:compare:return, pid$target:a.out:sort:return { returns++; }
		chain:::leaf { ustack(); }' -- "$FIXTURES/chain" sort
	assert_matches "$output" 'chain`leaf.*chain`compare.*`qsort.*chain`sort.*chain`main.*chain`_start'
	refute_contains "$output" cut

	# The page that return addresses lead to lies beyond 48 bits, or this test shows nothing.
	start_target "$FIXTURES/ticker"
	start_tracer -qp "$target" -n 'pid$target:a.out:fire*:return { @ = count(); }'
	step 1
	assert_matches "$(grep -F '[uprobes]' "/proc/$target/maps")" '^[0-9a-f]{13}-'
}
