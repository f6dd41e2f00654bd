#!/usr/bin/env bats
# --expect: gating a build on aggregations. The wording of each mistake is in tests/unit/consume_test.c.
# shellcheck disable=SC2154 # the helpers set the variables

load ../helpers

SCRIPT='ticker:::tick { @n = count(); @by[copyinstr(arg1), arg0 % 2] = sum(arg0); @h = quantize(arg0); }
	ticker:::tick /arg0 < 0/ { @never = count(); @slowest = max(arg0); }'

# expect EXPRESSION...: over 100 ticks.
expect() {
	trace -q "${@/#/--expect=}" -n "$SCRIPT" -- "$FIXTURES/ticker" 100
}

@test "expectations that hold print their values, and give status 0" {
	expect '@n <= 100' '@by["tick", 1] == 2500' '@by[*, 0] < @by' '@by["other", 1] == 0' '@never == 0' 'rows(@by) == 2' \
		'count(@h) == @n' 'p50(@h) < 64' 'p100(@h) < 1us'
	assert_status 0
	assert_stderr <<-'END'
		sdttrace: expectation holds: @n <= 100 (@n is 100)
		sdttrace: expectation holds: @by["tick", 1] == 2500 (@by["tick", 1] is 2500)
		sdttrace: expectation holds: @by[*, 0] < @by (@by[*, 0] is 2450; @by is 4950)
		sdttrace: expectation holds: @by["other", 1] == 0 (@by["other", 1] is 0)
		sdttrace: expectation holds: @never == 0 (@never is 0)
		sdttrace: expectation holds: rows(@by) == 2 (rows(@by) is 2)
		sdttrace: expectation holds: count(@h) == @n (count(@h) is 100; @n is 100)
		sdttrace: expectation holds: p50(@h) < 64 (p50(@h) is between 32 and 63)
		sdttrace: expectation holds: p100(@h) < 1us (p100(@h) is between 64 and 127)
	END
}

@test "one that fails gives status 3, and the others are still checked" {
	expect '@n < 100' '@n != 7'
	assert_status 3
	assert_stderr $'sdttrace: expectation failed: @n < 100 (@n is 100)\nsdttrace: expectation holds: @n != 7 (@n is 100)'
}

@test "what is not known does not pass" {
	expect 'p99(@h) < 100'
	assert_status 3
	assert_contains "$stderr" 'p99(@h) is between 64 and 127; the buckets are too wide to tell'
	expect '@slowest < 5'
	assert_status 3
	assert_contains "$stderr" '(@slowest has no value)'
}

@test "a malformed one fails before the command is started" {
	trace --expect '@h < 5' -n 'BEGIN { @h = quantize(1); }' -- touch started
	assert_status 1
	assert_contains "$stderr" '@h is a histogram; compare a percentile such as p99(@h)'
	[[ ! -e started ]]
}

@test "verdicts are in the JSON too" {
	trace --format json --expect '@ > 1' -qn 'BEGIN { @ = count(); exit(0); }'
	assert_status 3
	assert_contains "$output" '{"type":"expectation","expression":"@ > 1","holds":false,"actual":"@ is 1"}'
}
