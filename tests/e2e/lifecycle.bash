# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # the tests read what is set here, and helpers.bash sets the rest
# What the tests that drive tests/fixtures/lifecycle.c share.

VARIANTS=$FIXTURES/lifecycle-variants
COUNT_HITS='lifecycle:::hit { @ = count(); }'
COUNT_LIBRARY='lifecyclelib::: { @[probename] = count(); }'

# Private copies: a run that attaches by file patches every process that maps it.
setup() {
	common_setup
	cp "$FIXTURES/lifecycle" "$FIXTURES/liblifecycle.so" .
}

# state_is EXTENDED-REGEX [PID]
state_is() {
	step state "${2:-$target}"
	[[ $reply =~ ^$1$ ]]
}

assert_untouched() {
	step state "${1:-$target}"
	assert_equal "$reply" 'semaphore 0, clean'
}

# A uprobe in a file page that is mapped twice raises its semaphore twice.
await_enabled() {
	wait_until state_is 'semaphore [12], patched' "${1:-$target}"
}
