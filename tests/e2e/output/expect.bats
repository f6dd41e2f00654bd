#!/usr/bin/env bats
# --expect: gating a build on aggregations. The wording of each mistake is in tests/unit/expect_test.c.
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
		sdttrace: nothing ever updated @never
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
	assert_contains "$output" '{"type":"expectation","expression":"@ > 1","holds":false,"actual":"@ is 1","left":{"low":1,"high":1},"right":{"low":1,"high":1}}'
	trace --format json --expect 'p50(@h) / 8 < @none' -qn 'BEGIN { @h = quantize(5); } BEGIN /0/ { @none = avg(1); } BEGIN { exit(0); }'
	assert_contains "$output" '"left":{"low":0.5,"high":0.875},"right":null}'
}

@test "arithmetic is exact, takes units, and shows each value" {
	expect '@by / @n == 49.5' '(@n - 10) * 2 + -@never <= 0.2kB' 'p99(@h) * 1ms < 0.128s' '@by[*, 1] / @by > 50%' '@n / @never < 1'
	assert_status 3
	assert_stderr <<-'END'
		sdttrace: expectation holds: @by / @n == 49.5 (@by is 4950; @n is 100; @by / @n is 49.5)
		sdttrace: nothing ever updated @never
		sdttrace: expectation holds: (@n - 10) * 2 + -@never <= 0.2kB (@n is 100; @never is 0; (@n - 10) * 2 + -@never is 180)
		sdttrace: expectation holds: p99(@h) * 1ms < 0.128s (p99(@h) is between 64 and 127; p99(@h) * 1ms is between 64000000 and 127000000)
		sdttrace: expectation holds: @by[*, 1] / @by > 50% (@by[*, 1] is 2500; @by is 4950; @by[*, 1] / @by is 0.5050505051)
		sdttrace: expectation failed: @n / @never < 1 (@n is 100; @never is 0; @n / @never divides by zero)
	END
}

# against BASELINE TICKS ARGUMENT...
against() {
	trace -q --baseline "$1" --expect '@n <= baseline(@n) * 1.1' "${@:3}" -n "$SCRIPT" -- "$FIXTURES/ticker" "$2"
}

@test "a baseline gives the limit, to the last event, live or in a replay" {
	trace -q --format json -o main.jsonl -n "$SCRIPT" -- "$FIXTURES/ticker" 100
	against main.jsonl 110 --expect 'baseline(@never) == 0' --expect 'count(@by) - baseline(count(@by)) == 10'
	assert_status 0
	against main.jsonl 111 --format json -o branch.jsonl
	assert_status 3
	assert_stderr 'sdttrace: expectation failed: @n <= baseline(@n) * 1.1 (@n is 111; baseline(@n) is 100; baseline(@n) * 1.1 is 110)'
	trace --replay branch.jsonl --baseline main.jsonl --expect '@by / @n - baseline(@by / @n) == 5.5'
	assert_status 0
	trace --replay branch.jsonl --baseline "$ROOT/tests/fixtures/recordings/0.1.0/run.jsonl" --expect '@n - baseline(@calls) == 11'
	assert_status 0
}

@test "a baseline that is missing, cut or of another script passes nothing" {
	trace -q --format json -o main.jsonl -n "$SCRIPT" -- "$FIXTURES/ticker" 100
	against <(sed '$d' main.jsonl) 100
	assert_status 3
	assert_contains "$stderr" 'but the baseline has 1 gap'
	against <(sed '$s/"drops":0/"drops":2/' main.jsonl) 100 --strict
	assert_status 3
	assert_contains "$stderr" '--strict: the baseline is incomplete (drops: 2'
	against absent.jsonl 100
	assert_status 1
	assert_output ""
	against "$ROOT/tests/fixtures/recordings/0.1.0/run.jsonl" 100
	assert_status 1
	assert_output ""
	assert_contains "$stderr" 'the baseline has no aggregation @n'
}

read_junit() {
	output=$(/usr/bin/python3 -c 'import junitparser
for suite in junitparser.JUnitXml.fromfile("report.xml"):
    print(suite.tests, suite.failures, suite.errors)
    for case in suite:
        print(case.name, *(f"{type(result).__name__}: {result.message}" for result in case.result), sep=" => ")')
}

# bats test_tags=host-only
@test "reports are read by junitparser and by GitHub's Markdown parser, and a key stays text in both" {
	key=$'k<b>&"]]>|`\\|*x*\xef\xbf\xbe\e'
	quoted=$'k<b>&\\"]]>|`\\\\|*x*\xef\xbf\xbe\e'
	trace -q --strict --report junit=report.xml --report markdown=report.md --expect '@ == 1' --expect "@[\"$quoted\"] > 1" \
		-n 'echo_args:::word { @[copyinstr(arg0)] = count(); }' -- "$FIXTURES/echo_args" "$key"
	assert_status 3
	read_junit
	assert_output <<-'END'
		4 1 0
		@ == 1
		@["k<b>&\"]]>|`\\|*x*�\x1b"] > 1 => Failure: @["k<b>&\"]]>|`\\|*x*�\x1b"] is 1
		--strict: the trace is complete
		--strict: the command succeeds
	END
	cmark-gfm --unsafe -e table report.md >report.html
	assert_equal "$(grep -o '<[a-z][a-z0-9]*' report.html | sort | uniq -c | xargs)" \
		'10 <code 1 <h3 2 <li 1 <strong 1 <table 1 <tbody 12 <td 3 <th 1 <thead 5 <tr 1 <ul'
	assert_contains "$(<report.html)" '<h3>sdttrace: 1 of 4 checks failed</h3>'
	assert_contains "$(<report.html)" '<td><code>@[&quot;k&lt;b&gt;&amp;\&quot;]]&gt;|`'
}

# bats test_tags=host-only
@test "a report never passes a run that failed, and carries its gaps" {
	echo stale >report.xml
	trace --report junit=report.xml --expect '@ == 1' -n 'BEGIN { @ = count(; }'
	assert_status 1
	read_junit
	assert_matches "$output" $'^1 0 1\nsdttrace runs to its end => Error: .*<description>:1'
	trace --report junit=report.xml --expect '@ == 1' --format json -o run.jsonl -qn 'BEGIN { @ = count(); exit(4); }'
	assert_status 4
	read_junit
	assert_output $'2 1 0\n@ == 1\nthe script exits with status 0 => Failure: exit(4)'
	sed -i '$d' run.jsonl
	trace --replay run.jsonl --report junit=report.xml --report markdown=report.md --expect '@ == 1'
	assert_status 3
	grep -q 'run.jsonl has no closing summary' report.xml
	grep -q 'Warning.*run.jsonl has no closing summary' report.md
	trace --report junit=absent/report.xml --strict -n 'BEGIN' -- touch started
	assert_status 1
	[[ ! -e started ]]
}
