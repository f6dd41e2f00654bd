#!/usr/bin/env bats
# Pages that a probe must not wait for, because the traced process itself would have to serve them.

load ../helpers

READERS='
	pages:::text { printf("%s\n", copyinstr(arg0)); }
	pages:::text { printf("%c\n", *(char *)arg0); }'

# Both reads by the serving thread are faults. Once the page is there, they work.
never_waits() {
	trace -qn "$READERS" -- "$FIXTURES/own_pages" "$1"
	assert_status 0
	assert_output $'served\ns'
	assert_equal "$(grep -c 'invalid address' <<<"$stderr") $(wc -l <<<"$stderr")" '2 2'
}

# bats test_tags=kernels
@test "a page that waits for userfaultfd is a fault" { never_waits userfaultfd; }

# bats test_tags=needs-newest
@test "a page of the process's own FUSE mount is a fault" { never_waits fuse; }

# bats test_tags=needs-newest
@test "a page that another process serves through FUSE is read" {
	trace --strict -qn "$READERS" -- "$FIXTURES/own_pages" others-fuse
	assert_status 0
	assert_output $'served\ns'
}
