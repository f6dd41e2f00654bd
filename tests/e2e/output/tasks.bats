#!/usr/bin/env bats
# `sdttrace --tasks` on small recordings whose answers are known: the formats, and files that are damaged or wrong.
# bats file_tags=host-only

load ../helpers

setup() {
	common_setup
	cp "$ROOT"/tests/fixtures/recordings/{web,store}.jsonl .
}

# Prints each task and why it is incomplete.
flaws() {
	trace --tasks --format json "$@"
	assert_status 0
	output=$(jq -r 'select(.type == "task") | "\(.task):\(.incomplete | join(","))"' <<<"$output" | sort | xargs)
}

@test "the listing gives the clocks, the steps and the tasks, without root" {
	run --separate-stderr setpriv --bounding-set=-all --inh-caps=-all "$SDTTRACE" --tasks web.jsonl - <store.jsonl
	assert_status 0
	assert_stderr ""
	assert_fields <<-EOF
		2 tasks (0 incomplete), 15 events, 2 recordings
		Clocks
		standard input is a reference
		web.jsonl is 5.00 s behind standard input, +/- 100.00 us
		Critical-path time, over all tasks
		SHARE TIME TASKS KIND STEP WHERE
		63.2% 6.00 ms 1 work read store:200/disk
		21.1% 2.00 ms 1 work gc store:200/disk
		5.3% 500.00 us 1 work join web:100
		3.2% 300.00 us 1 transit ask -> read store:200/disk
		3.2% 300.00 us 1 work look up store:200/cache
		1.1% 100.00 us 1 work ask web:100
		1.1% 100.00 us 1 transit rows -> join web:100
		1.1% 100.00 us 1 transit ask -> look up store:200/cache
		1.1% 100.00 us 1 transit hit -> join web:100
		Tasks, slowest first
		TASK DURATION WORK TRANSIT EVENTS LONGEST STEP
		1 9.00 ms 8.60 ms 400.00 us 11 read
		2 500.00 us 300.00 us 200.00 us 4 look up
	EOF
}

@test "--task gives the tree and the critical path" {
	trace --tasks web.jsonl store.jsonl --task 1
	assert_status 0
	assert_output <<-EOF
		Task 1: 9.00 ms, 11 events, complete

		Clocks
		  store.jsonl is a reference
		  web.jsonl is 5.00 s behind store.jsonl, +/- 100.00 us

		Tree (* is on the critical path)
		              web:100
		      0 ns  *   send ask, to store:200/cache
		                  store:200/cache
		 200.00 us          recv look up, from web:100
		 700.00 us          send hit, to web:100
		 100.00 us  *   send ask, to store:200/disk
		                  store:200/disk
		 400.00 us  *       recv read, from web:100
		   1.40 ms  *       interlude gc
		   3.40 ms  *       resume read
		   8.40 ms  *       send rows, to web:100
		 900.00 us      recv join, from store:200/cache
		   8.50 ms  *   recv join, from store:200/disk
		   9.00 ms  *   mark done

		Critical path: 8.60 ms at work, 400.00 us in transit or in a queue
		     START        TIME   SHARE  KIND      STEP          WHERE
		      0 ns   100.00 us    1.1%  work      ask           web:100
		 100.00 us   300.00 us    3.3%  transit   ask -> read   store:200/disk
		 400.00 us     1.00 ms   11.1%  work      read          store:200/disk
		   1.40 ms     2.00 ms   22.2%  work      gc            store:200/disk
		   3.40 ms     5.00 ms   55.6%  work      read          store:200/disk
		   8.40 ms   100.00 us    1.1%  transit   rows -> join  web:100
		   8.50 ms   500.00 us    5.6%  work      join          web:100
	EOF
}

@test "trace has an arrow for each edge, forwards in time and between slices" {
	trace --tasks web.jsonl store.jsonl --format trace -o tasks.json
	assert_status 0
	run jq -c '.traceEvents | map(select(.ph == "X") | [.pid, .tid, .ts]) as $slices
		| map(select(.id)) | group_by(.id) | map(sort_by(.ph) | select(map(.ph) == ["f", "s"])
		| select(map([.pid, .tid, .ts]) - $slices == []) | .[0].ts - .[1].ts) | sort' tasks.json
	assert_output "[100,100,100,200,200,300]"
}

@test "Graphviz reads dot, and finds the critical path in red" {
	trace --tasks web.jsonl store.jsonl --task 1 --format dot -o task.dot
	assert_status 0
	run jq -c '[(.edges | length), (.edges | map(select(.color == "red")) | length)]' <(dot -Tjson task.dot)
	assert_output "[12,7]"
}

@test "otlp follows the JSON encoding of the protocol" {
	trace --tasks web.jsonl store.jsonl --format otlp -o tasks.json
	assert_status 0
	run jq -c '[.resourceSpans[].scopeSpans[].spans[]] | map(.traceId + .spanId) as $ids | {
		spans: length, distinct: ($ids | unique | length), roots: map(select(has("parentSpanId") | not)) | length,
		hex: all((.traceId | test("^[0-9a-f]{32}$")) and (.spanId | test("^[0-9a-f]{16}$"))),
		enums: all(.kind | type == "number"),
		dangling: (map(.traceId + (.parentSpanId // empty, .links[]?.spanId)) - $ids),
		gc: map(select(.name == "gc") | .startTimeUnixNano, .endTimeUnixNano)}' tasks.json
	assert_output '{"spans":6,"distinct":6,"roots":2,"hex":true,"enums":true,"dangling":[],"gc":["1700000000002400000","1700000000004400000"]}'
	run jq -r '[.. | objects | keys[]] | unique | join(" ")' tasks.json
	assert_output "attributes boolValue endTimeUnixNano events intValue key kind links name parentSpanId resource resourceSpans scope scopeSpans spanId spans startTimeUnixNano stringValue timeUnixNano traceId value"
}

@test "a label stays text in every format" {
	local format label=$'"]; \e[2J\n\\N &lt; <b>'
	jq -c --arg text "$label" '(.tasks[]?.label, .host // empty) = $text' web.jsonl >odd.jsonl
	for format in json trace otlp; do
		trace --tasks odd.jsonl store.jsonl --format "$format"
		refute_contains "$output" $'\e'
		jq -se --arg text "$label" 'any(.. ; . == $text)' <<<"$output"
	done
	trace --tasks odd.jsonl store.jsonl --task 1
	assert_contains "$output" 'send "]; \x1b[2J\x0a\N &lt; <b>, to'
	trace --tasks odd.jsonl store.jsonl --format dot
	assert_contains "$(dot -Tsvg <<<"$output")" '>\N &amp;lt; &lt;b&gt;</text>'
}

@test "a missing end, a duplicate and a cycle each mark only their task" {
	flaws web.jsonl <(grep -v '"label":"rows"' store.jsonl)
	assert_output "1:no-send 2:"
	flaws <(grep -v '"key":"d"' web.jsonl) store.jsonl
	assert_output "1:no-receive 2:"
	flaws web.jsonl <(sed '/"label":"rows"/p' store.jsonl)
	assert_output "1:duplicate 2:"
	flaws <(sed '7{h;d};8G' web.jsonl) store.jsonl
	assert_output "1: 2:cycle"
}

@test "drops and faults mark a recording's tasks, but drops of aggregations do not" {
	flaws web.jsonl <(sed 's/"drops":0/"drops":3/' store.jsonl)
	assert_output "1:drops 2:drops"
	assert_contains "$stderr" "had drops or faults"
	flaws web.jsonl <(sed 's/"faults":0/"faults":1/' store.jsonl)
	assert_output "1:drops 2:drops"
	flaws web.jsonl <(sed 's/"drops":0/"drops":3/; 1a {"type":"drop","kind":"aggregation","count":3}' store.jsonl)
	assert_output "1: 2:"
}

@test "a file cut off in mid-line gives all that came before" {
	head -n 9 store.jsonl | head -c -20 >cut.jsonl
	flaws web.jsonl cut.jsonl
	assert_output "1: 2:no-send"
	assert_stderr "sdttrace: warning: cut.jsonl is cut off in line 9; using what came before"
	head -n 9 store.jsonl >cut.jsonl
	flaws web.jsonl cut.jsonl
	assert_output "1: 2:"
	assert_contains "$stderr" "cut.jsonl has no closing summary"
}

@test "damaged lines are left out with a warning" {
	sed '5s/"time":[0-9]*/"time":"soon"/; 6s/}$//' store.jsonl >damaged.jsonl
	flaws web.jsonl damaged.jsonl
	assert_output "1:drops 2:drops"
	assert_contains "$stderr" "damaged.jsonl: left out 2 damaged lines, from line 5 on"
}

@test "recordings can be concatenated" {
	flaws <(cat web.jsonl store.jsonl)
	assert_output "1: 2:"
	assert_stderr ""
}

# refuses STATUS MESSAGE ARGUMENT...
refuses() {
	trace --tasks "${@:3}"
	assert_status "$1"
	assert_output ""
	assert_contains "$stderr" "$2"
}

@test "what cannot be analysed is refused with the cause" {
	refuses 1 "cannot open the recording absent.jsonl: No such file" absent.jsonl
	refuses 1 "cannot read .: Is a directory" .
	refuses 1 "/dev/null is not a recording" /dev/null
	refuses 1 "is not a recording" "$SDTTRACE"
	refuses 1 "a line is longer than 64 MiB" /dev/zero
	refuses 1 "is in format version 2" <(sed 's/"version":1/"version":2/' web.jsonl)
	refuses 1 "no task '3'" web.jsonl --task 3
	refuses 1 "web.jsonl is one of the recordings" web.jsonl -o web.jsonl
	refuses 1 "cannot write to /dev/full" web.jsonl -o /dev/full
	refuses 2 "it has text, json, trace, dot, otlp" web.jsonl --format folded
}

@test "a recording with no tasks says how to get some" {
	trace --tasks <(grep -v '"record"' web.jsonl)
	assert_status 0
	assert_output "0 tasks (0 incomplete), 0 events, 1 recording"
	assert_contains "$stderr" "task_mark()"
}
