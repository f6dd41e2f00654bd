# Kernel lockdown. It can only be raised, so these run in order, in a guest of their own.

# bats file_tags=own-guest
load ../e2e/helpers

setup_file() {
	[[ ${SDTTRACE_GUEST:-} ]] || fail 'this locks the kernel down: run it with tests/tools/guest'
}

sum_ticks() {
	trace -qn 'ticker:::tick { @[copyinstr(arg1)] = sum(arg0); }' -- "$FIXTURES/ticker" 100
}

@test "lockdown is not blamed while it is off" {
	run --separate-stderr setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps -all \
		"$SDTTRACE" -n 'BEGIN { exit(0); }'
	assert_status 2
	assert_contains "$stderr" CAP_BPF
	refute_contains "$stderr" lockdown
}

@test "integrity mode allows tracing" {
	echo integrity >/sys/kernel/security/lockdown
	sum_ticks
	assert_status 0
	assert_stderr ''
	assert_fields $'fired 100\ntick 4950'
}

@test "a refusal in confidentiality mode names it" {
	echo confidentiality >/sys/kernel/security/lockdown
	sum_ticks
	assert_status 2
	assert_contains "$stderr" lockdown
	assert_contains "$stderr" confidentiality
}
