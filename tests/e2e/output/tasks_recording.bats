#!/usr/bin/env bats
# Tasks recorded from real programs: two Erlang nodes, and a C client and server.

load ../helpers
load ../runtimes

# merge ARGUMENT...: leaves the analysis in merged.jsonl.
merge() {
	trace --tasks --format json -o merged.jsonl "$@"
	assert_status 0
	assert_stderr ""
}

# tasks JQ-FILTER: applies it to the array of the merged tasks.
tasks() {
	output=$(jq -sr "map(select(.type == \"task\")) | $1" merged.jsonl)
}

# All that was found, but for the offsets of the clocks.
merged_digest() {
	grep -v '^{"type":"clock"' merged.jsonl | sha256sum
}

# shift_clock SECONDS
shift_clock() {
	python3 -c 'import json, sys
for line in map(json.loads, sys.stdin):
    if "time" in line:
        line["time"] = int(line["time"]) + int(sys.argv[1]) * 10**9
    print(json.dumps(line))' "$1"
}

# start_node NAME PORT ARGUMENT...: a node that needs no epmd, and listens on loopback only.
start_node() {
	start_target "$ERL" -noshell +S 2 +sbwt none -pa "$FIXTURES/erlang" -name "$1@127.0.0.1" -setcookie "$cookie" \
		-start_epmd false -erl_epmd_port "$2" -kernel inet_dist_use_interface '{127,0,0,1}' "${@:3}"
}

# record_shop COMMAND...: runs them on the front node, and leaves front.jsonl and back.jsonl.
record_shop() {
	local cookie=$SRANDOM$SRANDOM front_tracer command
	start_node back 0 -s shop back
	back=$target
	start_node front "$reply" -dist_listen false -s shop front back@127.0.0.1
	front=$target
	start_tracer erlang/tasks -p "$front" --strict --format json -o front.jsonl
	front_tracer=$tracer
	start_tracer erlang/tasks -p "$back" --strict --format json -o back.jsonl
	for command; do
		step "$command"
	done
	stop_tracer
	assert_status 0
	stop_tracer "$front_tracer"
	assert_status 0
}

# bats test_tags=host-only
@test "1,000 requests across two Erlang nodes have exactly their edges, and the planted delay is the critical path" {
	record_shop "requests 1000"
	merge front.jsonl back.jsonl
	tasks 'map(.task | tonumber) | sort == [range(1; 1001)]'
	assert_output true
	tasks 'map(.incomplete[]) | unique[]'
	assert_output ""

	# A child can send before its spawn is seen, so a process goes by its last label.
	tasks 'def name: sub("^shop:"; "") | sub("/.*"; "");
		map(.events as $all | ($all | map(select(.key) | {(.where): .label}) | add | map_values(name)) as $names
			| [$all[] | select(.edge == "message") | "\($names[$all[.cause].where]) -> \($names[.where])"] | sort)
		| unique[][]'
	assert_output <<-EOF
		client -> desk
		handler -> client
		handler -> price
		handler -> stock
		price -> handler
		price -> shelf
		shelf -> price
		shelf -> stock
		stock -> handler
		stock -> shelf
	EOF

	# The two shelves share a name, so this shows that their edges are not crossed.
	tasks 'map(.events as $all | [$all[] | select(.edge == "message") | [.where, $all[.cause].where] | sort]
		| unique | length) | unique[]'
	assert_output 6

	tasks 'map([.path[] | select(.kind == "work" and (.step | startswith("shop:price"))) | .duration] | add >= 2e9) | all'
	assert_output true
	tasks 'map(any(.path[]; .step == "major GC")) | all'
	assert_output true
	trace --tasks front.jsonl back.jsonl
	assert_matches "$(grep -A1 SHARE <<<"$output")" " 1000  work +shop:price/1 +[^ ]*:$back/<"

	# One clock a minute out, either way, and either order of the files.
	local expected seconds
	expected=$(merged_digest)
	for seconds in 60 -60; do
		shift_clock "$seconds" <front.jsonl >shifted.jsonl
		merge shifted.jsonl back.jsonl
		assert_equal "$(merged_digest)" "$expected"
		merge back.jsonl shifted.jsonl
		assert_equal "$(merged_digest)" "$expected"
	done

	# Both nodes really share one clock, so the estimate must cover an offset of exactly a minute. The companion hears
	# of a remote send only afterwards, which spoils the bounds.
	[[ ! ${RUNTIMES:-} ]] || return 0
	grep '^{"type":"clock"' merged.jsonl | jq -se 'map(select(.state == "bounded"))
		| length == 1 and (.[0] | ((.offset | fabs) - 60e9 | fabs) <= .uncertainty)'
}

@test "Erlang: a spawn is an edge, a gen_server's reply is inferred, and an unusable label is pointed out" {
	record_shop "requests 1" call atom
	merge front.jsonl back.jsonl --task 1
	tasks '.[0].events[] | select(.edge == "start") | .label'
	assert_output shop:handler/1
	merge front.jsonl --task 7
	tasks '.[] | .task, .incomplete[], (.events[] | .edge // empty), (.path | max_by(.duration) | .where) ==
		(.events[] | select(.edge == "message") | .where)'
	# The companion sees the reply itself.
	if [[ ${RUNTIMES:-} ]]; then
		assert_fields $'7\nmessage\nmessage\ntrue\nfalse'
	else
		assert_fields $'7\nmessage\ninferred\ntrue'
	fi
	trace --tasks front.jsonl --task unusable
	assert_contains "$output" "a seq_trace label must be a 32-bit integer"
}

@test "a C client and server joined by traceparent give one task, with the server's system calls" {
	local id=00000000000000000000000000000002
	start_tracer traceparent/tasks --strict --format json -o server.jsonl -- "$FIXTURES/traceparent_rpc" serve socket 3
	trace traceparent/tasks --strict --format json -o client.jsonl -- "$FIXTURES/traceparent_rpc" call socket 3
	assert_status 0
	wait_tracer
	assert_status 0

	merge client.jsonl server.jsonl
	tasks 'length, (map(.incomplete[]) | length)'
	assert_output $'3\n0'
	merge client.jsonl server.jsonl --task "$id"
	tasks '.[0].events | group_by(.where) | map(map(select(.kind != "resume") | "\(.kind) \(.label)") | join(", "))
		| sort[]'
	assert_output <<-EOF
		recv look up, interlude access, interlude clock_nanosleep, send reply, interlude write, mark end
		send greet, interlude write, interlude read, recv greeted, mark end
	EOF
	tasks '.[0].path[] | select(.step == "clock_nanosleep") | .duration >= 50e6'
	assert_output true
	trace --tasks client.jsonl server.jsonl --task "$id" --format otlp
	assert_equal "$(jq -r '[.. | .traceId? // empty] | unique[]' <<<"$output")" "$id"
}

@test "tasks and keys may be integers" {
	trace --format json -o run.jsonl -qn 'ticker:::tick { task_send(arg0, 1LL << 60, "out"); task_recv(lltostr(arg0), 1LL << 60, "in"); }' \
		-- "$FIXTURES/ticker" 2
	merge run.jsonl
	tasks 'sort_by(.task)[] | "\(.task) \(.incomplete) \(.events[1] | "\(.key) \(.label) \(.cause)")"'
	assert_output $'0 [] 1152921504606846976 in 0\n1 [] 1152921504606846976 in 0'
}

@test "an invalid traceparent starts no task" {
	local id=0af7651916cd43dd8448eb211c80319c call=b7ad6b7169203331
	trace traceparent/tasks --strict --format json -o run.jsonl -- "$FIXTURES/traceparent_rpc" receive \
		"00-${id^^}-$call-01" "00-${id/a/g}-$call-01" "00-$id-${call/b/ }-01" "ff-$id-$call-01" "0x-$id-$call-01" \
		"00-${id//?/0}-$call-01" "00-$id-${call//?/0}-01" "00_$id-$call-01" "00-$id" "" "01-${id/a/b}-$call-01-later"
	assert_status 0
	assert_equal "$(jq -r '.tasks[]?.task' run.jsonl | uniq)" "${id/a/b}"
}
