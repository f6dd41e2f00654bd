#!/usr/bin/env bats
# --diff: two recordings, side by side.
# shellcheck disable=SC2016,SC2154 # frames have backquotes; the helpers set the variables

load ../helpers

# record FILE SCRIPT WORD...
record() {
	trace --format json -o "$1" -qn "echo_args:::word { $2 }" -- "$FIXTURES/echo_args" "${@:3}"
	assert_status 0
}

# Leaves out the two lines that describe the runs.
compare() {
	trace --diff before.jsonl after.jsonl
	assert_status 0
	assert_matches "${lines[0]}" "^before: $(uname -n), [-0-9]+ [:0-9]+, [.0-9]+ s, .*echo_args "
	output=$(tail -n +3 <<<"$output")
}

@test "the largest change comes first, and what is the same is left out" {
	script='@calls[copyinstr(arg0)] = count(); @last[copyinstr(arg0)] = max(arg1); @places = quantize(arg1);'
	record before.jsonl "$script" same gone less less less more
	record after.jsonl "$script" same less more more more more $'new\e\n'
	compare
	assert_fields <<-'END'
		@calls = count()
		BEFORE AFTER CHANGE PERCENT KEY
		6 7 +1 +16.7% [all]
		1 4 +3 +300.0% more
		3 1 -2 -66.7% less
		1 0 -1 -100.0% gone
		0 1 +1 new new\x1b
		@last = max()
		BEFORE AFTER CHANGE PERCENT KEY
		6 7 +1 +16.7% [all]
		- 7 new new\x1b
		5 2 -3 -60.0% less
		2 - gone gone
		@places = quantize()
		BEFORE AFTER CHANGE PERCENT
		6 7 +1 +16.7% (count)
		3 4 +1 +33.3% (mean)
		<= 7 <= 7 (p99)
	END
}

@test "a long table is cut, and JSON has every row" {
	record before.jsonl '@[arg1] = sum(arg1);' a
	record after.jsonl '@[arg1] = sum(arg1);' {1..30}
	compare
	assert_contains "$output" 'and 9 smaller changes, which --format json lists'
	trace --diff before.jsonl after.jsonl --format json
	assert_equal "$(jq -sc 'map(select(.type == "change")) | [length, (first, last | [.keys, .before, .after])]' <<<"$output")" \
		'[30,[[30],0,30],[[1],1,1]]'
}

@test "stacks are compared by function, whatever their offsets, and across releases" {
	cp "$ROOT/tests/fixtures/recordings/0.1.0/run.jsonl" before.jsonl
	trace --format json -o after.jsonl -qn 'ticker:::tick { @stacks[ustack()] = count(); @calls = sum(1); }' -- "$FIXTURES/ticker" 150
	sed -i 's/+0x/+0x1/g' before.jsonl
	trace --diff before.jsonl after.jsonl
	assert_matches "$output" '100 +150 +\+50 +\+50.0%  ticker`fire'
	assert_contains "$stderr" 'left out @calls, which has another function or other keys in each recording'
}
