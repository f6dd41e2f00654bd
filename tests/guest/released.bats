# The first release beside this one. It can crash a kernel that preempts, so it runs only in a guest whose kernel does not.

# bats file_tags=own-guest
load ../e2e/helpers

setup_file() {
	[[ ${SDTTRACE_GUEST:-} ]] || fail 'run it with tests/tools/run-matrix released'
}

@test "the first release sees every key of a keyed probe, with its types, beside a tracer that wants one" {
	local ours
	start_target "$FIXTURES/keyed"
	start_tracer -qp "$target" -n 'keyed:::number /arg1 == 7/ { @ = count(); }'
	ours=$tracer
	SDTTRACE=$BUILD/released/build/sdttrace start_tracer -qp "$target" -n 'keyed:::number { @ = sum(args[1]); }'
	step
	stop_tracer
	assert_fields -50
	assert_stderr ''
	step
	assert_equal "$reply" 'wanted 1'
	stop_tracer "$ours"
	assert_fields 2
}
