#!/usr/bin/env bats
# Each --format but text, read back by the kind of program that it is meant for.
# shellcheck disable=SC2016,SC2154 # D and jq have their own $names; the helpers set the variables

load ../helpers

BY_WORD='echo_args:::word { @[copyinstr(arg0)] = count(); }'

# assert_json FILTER EXPECTED: what jq makes of all of $output, as one array. Python checks that it is strictly valid.
assert_json() {
	python3 -c 'import json, sys; [json.loads(line.decode()) for line in sys.stdin.buffer]' <<<"$output"
	assert_equal "$(jq -sc "$1" <<<"$output")" "$2"
}

@test "an unknown format is a usage error that lists the formats" {
	trace --format xml -n 'BEGIN'
	assert_status 2
	assert_contains "$stderr" 'text json prometheus folded flamegraph trace'
}

@test "json: a header, records with their context, aggregations, faults and a summary" {
	before=$(date +%s)
	trace --format json -qn 'echo_args:::word { printf("%d %d %d\n", pid, tid, timestamp); @n["k", 2] = sum(arg1); }
		END { trace(1 / (pid - pid)); }' -- "$FIXTURES/echo_args" a b
	assert_json 'map(.type)' '["header","record","record","fault","aggregation","summary"]'
	assert_json '.[0] | [.version, .host, .boot_id]' "[1,\"$(uname -n)\",\"$(</proc/sys/kernel/random/boot_id)\"]"
	assert_json '.[1] | [.text == "\(.pid) \(.tid) \(.time)\n", .entity, .probe.module, .probe.name]' '[true,null,"echo_args","word"]'
	assert_json "((.[0].time_origin | tonumber) + (.[1].time | tonumber)) / 1e9 | . >= $before and . <= now" true
	assert_json '.[3] | [.probe.name, .line, .kind]' '["END",2,"divide_by_zero"]'
	assert_json '.[4] | del(.time)' '{"type":"aggregation","final":true,"name":"n","function":"sum","keys":["k",2],"value":3,"updates":2}'
	assert_json '.[5] | del(.time)' '{"type":"summary","records":2,"drops":0,"faults":1,"cut_strings":0,"gaps":0}'
}

@test "json: any bytes are valid and can be recovered" {
	word=$(printf '%b' "$(printf '\\x%02x' {1..255})")
	hex=$(printf '%02x' {1..255})
	trace --format json -qn "$BY_WORD"' echo_args:::word { trace(copyinstr(arg0)); }' -- "$FIXTURES/echo_args" "$word"
	assert_json '[.[1].values[0].hex, .[2].keys_hex[0]]' "[\"$hex\",\"$hex\"]"
	assert_json '.[1].text | explode | .[:127] == [range(1; 128)]' true
}

@test "json: values are typed, and 64 bits stay exact in a reader that has only doubles" {
	trace --format json -qn 'struct s { int a; char name[4]; short pair[2]; uint8_t low:3; }; struct s v;
		BEGIN { v.a = -1; v.name[0] = 120; v.pair[1] = 7; v.low = 5; print(v); trace((uint64_t)-1);
			trace(-9007199254740993); trace((char)255); trace((void *)16); exit(4); }'
	assert_status 4
	assert_json '.[1].values | map(.value)' \
		'[{"a":-1,"name":"x","pair":[0,7],"low":5},"18446744073709551615","-9007199254740993",-1,"0x10"]'
	assert_json '.[1] | [.values[0, 1, 3].type, .exit]' '["struct s","uint64_t","char",4]'
}

@test "json: a bare probe has named arguments and its entity" {
	trace --format json -n 'provider echo_args { probe word(string text, int position); entity arg0 about word; }; echo_args:::word' \
		-- "$FIXTURES/echo_args" hello
	assert_json '.[1] | [.entity, .values]' \
		'["hello",[{"type":"string","name":"text","value":"hello"},{"type":"int","name":"position","value":1}]]'
}

@test "json: printa() gives rows after its record, with buckets and percentiles" {
	trace --format json -qn 'ticker:::tick { @h = lquantize(arg0, 0, 90, 30); } END { printa(@h); }' -o out \
		-- "$FIXTURES/ticker" 100
	output=$(<out)
	assert_json 'map(.type)' '["header","record","aggregation","summary"]'
	assert_json '.[2] | [.final, .count, .sum, .buckets[0, 3], .percentiles["p50", "p90", "p95"]]' \
		'[false,100,4950,{"low":0,"high":29,"count":30},{"low":90,"high":null,"count":10},{"low":30,"high":59},{"low":60,"high":89},{"low":90,"high":null}]'
}

@test "json: what a system() command prints stays out of the stream" {
	trace -w --format json -qn 'BEGIN { system("echo noise"); exit(0); }'
	assert_json 'map(.type)' '["header","record","summary"]'
	assert_stderr noise
}

# bats test_tags=host-only
@test "prometheus: promtool accepts every kind of aggregation, with awkward names and keys" {
	trace --format prometheus -qn 'echo_args:::word { @[copyinstr(arg0)] = count(); @byteSum = sum(arg1); @a_count = avg(arg1);
		@calls = count(); @calls_total = count(); @size["k", 1] = quantize(arg1); }' \
		-- "$FIXTURES/echo_args" $'a"\\\n' $'\xff' '\xff'
	promtool check metrics <<<"$output"
	assert_equal "$(grep -v '^#' <<<"$output")" "$(
		cat <<-'END'
			sdttrace_tracer_drops_total{file=""} 0
			sdttrace_tracer_faults_total{file=""} 0
			sdttrace_tracer_gaps_total{file=""} 0
			sdttrace_anonymous_total{key0="\\x5cxff"} 1
			sdttrace_anonymous_total{key0="a\"\\\n"} 1
			sdttrace_anonymous_total{key0="\\xff"} 1
			sdttrace_byte_sum_value 6
			sdttrace_a_count_value 2
			sdttrace_calls_total 3
			sdttrace_calls_4_total 3
			sdttrace_size_bucket{key0="k",key1="1",le="0"} 0
			sdttrace_size_bucket{key0="k",key1="1",le="1"} 1
			sdttrace_size_bucket{key0="k",key1="1",le="3"} 3
			sdttrace_size_bucket{key0="k",key1="1",le="+Inf"} 3
			sdttrace_size_sum{key0="k",key1="1"} 6
			sdttrace_size_count{key0="k",key1="1"} 3
		END
	)"
}

exporter_serves() {
	curl -sf --noproxy '*' "http://127.0.0.1:$port/metrics" >served && grep -qxF -- "$1" served
}

# bats test_tags=host-only
@test "prometheus: node_exporter serves the growing totals of two tracers, and never a partial file" {
	mkdir metrics
	port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
	spawn prometheus-node-exporter --web.listen-address "127.0.0.1:$port" --collector.disable-defaults \
		--collector.textfile --collector.textfile.directory metrics 2>exporter.log
	wait_for_text exporter.log 'Listening on'
	start_target "$FIXTURES/ticker"
	start_tracer -p "$target" --format prometheus -o metrics/b.prom -qn 'ticker:::tick { @largest = max(arg0); }'
	start_tracer -p "$target" --format prometheus -o metrics/a.prom --interval 10ms \
		-qn 'ticker:::tick { @ticks[copyinstr(arg1)] = count(); } tick-20ms { printa(@ticks); clear(@ticks); }'
	for total in 100 200 300; do
		step 100
		wait_until exporter_serves "sdttrace_ticks_total{key0=\"tick\"} $total"
		grep -qx 'node_textfile_scrape_error 0' served
	done
	wait_until exporter_serves 'sdttrace_largest 99'
	for _ in {1..2000}; do
		mapfile -t contents <metrics/a.prom
		[[ ${contents[-1]} == 'sdttrace_ticks_total{key0="tick"} 300' ]]
	done
	stop_tracer
	assert_equal "$(echo metrics/a*)" metrics/a.prom
	refute_contains "$(<exporter.log)" 'level=error'
}

@test "prometheus: only a regular file is replaced, keeping its mode, and freopen() is refused" {
	install -m 604 /dev/null kept
	trace --format prometheus -o kept -qn 'BEGIN { @a = sum(2); exit(0); }'
	assert_equal "$(stat -c %a kept) $(tail -n 1 kept)" '604 sdttrace_a 2'
	mkfifo pipe
	trace --format prometheus -o pipe -qn 'BEGIN { exit(0); }'
	assert_status 1
	assert_contains "$stderr" 'cannot replace pipe: it is not a regular file'
	trace -w --format prometheus -qn 'BEGIN { freopen("x"); exit(0); }'
	assert_status 1
	assert_contains "$stderr" 'freopen() cannot be used'
}

@test "folded: keys are frames, and several aggregations are told apart" {
	trace --format folded -qn 'echo_args:::word { @[execname, copyinstr(arg0)] = sum(arg1); printf("noise\n"); }' \
		-- "$FIXTURES/echo_args" 'a;b' $'two\nlines' ';a;;b;' ''
	assert_equal "$(LC_ALL=C sort <<<"$output")" $'echo_args 4\necho_args;a;b 4\necho_args;two lines 2'
	trace --format folded -qn 'BEGIN { @a["x"] = count(); @b["y"] = sum(2); @b["z"] = sum(-1); exit(0); }'
	assert_output $'@a;x 1\n@b;y 2'
	assert_contains "$stderr" 'left out 1 of the rows of @b'
}

@test "folded: a script that prints in intervals gives the whole run" {
	trace --format folded -qn 'BEGIN { @["x"] = sum(1); @scrap["y"] = count(); printa(@); trunc(@); trunc(@scrap); exit(0); }'
	assert_output 'x 1'
}

@test "folded: a stack is written outermost first, by function" {
	trace --format folded -qn 'echo_args:::word { @[ustack()] = count(); }' -- "$FIXTURES/echo_args" a b
	assert_matches "$output" '^[^ ]*;echo_args`main;echo_args`say[a-z.0-9]* 2$'
}

# bats test_tags=host-only
@test "trace: pairs become nested slices, and all else instants" {
	trace --format trace -o out -qn 'echo_args::: { printf("%s\n", copyinstr(arg0)); }' \
		-- "$FIXTURES/echo_args" -early +outer '>inner' $'"\xff' '<inner' '>unpaired' -outer +open
	output=$(python3 -m json.tool --compact out)
	assert_json '.[0].traceEvents | map(select(.ph != "M")) | sort_by(.ts) | map("\(.ph) \(.name)")' \
		'["i work-done: early","X work: outer","X call: inner","i word: \"�","i call-entry: unpaired","i work-start: open"]'
	assert_json '.[0].traceEvents | map(select(.ph == "X")) | sort_by(.ts) as [$outer, $inner]
		| $inner.dur > 0 and $inner.ts + $inner.dur < $outer.ts + $outer.dur and $outer.tid == $outer.pid' true
}

@test "trace: each entity has a named track, and a system call is a slice" {
	trace --format trace -o out -qn 'provider echo_args { probe work__start(string name); probe work__done(string name);
		entity arg0 about "work-*"; }; echo_args:::work-*' -- "$FIXTURES/echo_args" +a +b -a -b
	output=$(jq -c .traceEvents[] out)
	assert_json 'group_by(.tid) | map(map([.ph, .name, .args.name]))' \
		'[[["M","process_name","echo_args"]],[["M","thread_name","a"],["X","work","a"]],[["M","thread_name","b"],["X","work","b"]]]'
	trace --format trace -o out -qn 'syscall::write:entry, syscall::write:return {}' -- "$FIXTURES/ticker" 0
	assert_equal "$(jq -c '.traceEvents | map(select(.ph != "M") | [.ph, .cat, .name])' out)" '[["X","syscall","write"]]'
}

# bats test_tags=kernels,arm64
@test "records name their process and thread, also after a change of name and after a speculation is discarded" {
	trace --format json -Zqn 'syscall::getppid:entry { self->id = speculation(); speculate(self->id); trace(0); }
		syscall::getppid:entry { discard(self->id); } syscall::getppid:return { trace(1); }' \
		-- perl -e 'getppid; $0 = "renamed"; getppid'
	assert_json 'map(select(.type == "record").execname)' '["perl","renamed"]'
}

@test "trace: threads have their own names" {
	trace --format trace -o out -qn 'syscall::getppid:entry' -- /usr/bin/python3 -c 'import ctypes, os, threading
def work(): ctypes.CDLL(None).prctl(15, b"worker"); os.getppid()
threading.Thread(target=work).start()'
	assert_equal "$(jq -c '.traceEvents | map(select(.ph == "M") | [.name, .args.name])' out)" \
		'[["process_name","python3"],["thread_name","worker"]]'
}

@test "trace: finished tracks are freed, and one with an open slice is kept" {
	trace --format json -o run.jsonl -qn 'echo_args:::work-*' -- "$FIXTURES/echo_args" +long -long
	# Between the two ends of a slice, more entities than the limit on memory could hold.
	awk 'NR == 3 { for (i = 0; i < 100000; i++) printf "{\"type\":\"record\",\"time\":1,\"cpu\":0,\"pid\":1,\"tid\":1,\"entity\":%d,\"text\":\"\",\"probe\":" \
		"{\"id\":1,\"provider\":\"p\",\"module\":\"m\",\"function\":\"f\",\"name\":\"n\"}}\n", i } 1' run.jsonl |
		prlimit --data=$((12 << 20)) "$SDTTRACE" --replay - --format trace -o out
	assert_equal "$(grep -c '"ph":"i"' out) $(grep -c '"ph":"X"' out)" '100000 1'
}
