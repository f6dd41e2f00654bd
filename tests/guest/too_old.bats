# Linux 5.10, which is below the floor.

# bats file_tags=own-guest
load ../e2e/helpers

@test "tracing is refused with the name of the missing feature, and the command never runs" {
	trace -qn 'ticker:::tick { @ = count(); }' -- "$FIXTURES/ticker" 3
	assert_status 1
	assert_output ''
	assert_contains "$stderr" 'cookie'
	assert_contains "$stderr" 'Linux 6.1'
}

@test "--check names it too" {
	trace --check
	assert_status 1
	assert_contains "$output$stderr" 'cookie'
}

@test "listing a file needs nothing of the kernel" {
	trace -l --file "$FIXTURES/ticker"
	assert_status 0
	assert_matches "$output" 'ticker +ticker +fire[^ ]* +tick'
}
