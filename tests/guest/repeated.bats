# Ten long runs in a row under preemption, for faults that are too rare for preemption.bats.
# bats file_tags=own-guest

load ../e2e/helpers

setup_file() {
	[[ ${SDTTRACE_GUEST:-} ]] || fail 'run this with tests/tools/guest'
}

# counts_exactly WORK PROBE
counts_exactly() {
	for _ in {1..10}; do
		trace --strict -qn "$2 { @ = count(); }" -- "$FIXTURES/busy_threads" "$1" 6 20000
		assert_status 0
		assert_fields 120000
	done
}

@test "120,000 firings are counted, ten times" { counts_exactly probe busy:::begin; }
@test "120,000 system calls are counted, ten times" { counts_exactly syscall syscall::getppid:entry; }
