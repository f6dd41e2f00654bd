#!/usr/bin/env bats
# --replay: a recording gives what the live run would have given.
# shellcheck disable=SC2016,SC2154 # D and jq have their own $names; the helpers set the variables

load ../helpers

RELEASED=$ROOT/tests/fixtures/recordings/0.1.0
EVERYTHING='struct pair { int a; short b; }; struct pair p;
	BEGIN { printf("start\n"); trace(7); trace("word"); }
	ticker:::tick {
		@n = count(); @by[copyinstr(arg1), (int)arg0 % 3 - 1] = sum(arg0); @mean[(char)(arg0 % 2)] = avg(arg0 << 56);
		@dev = stddev(arg0 << 32); @least = min(arg0); @most[(void *)16] = max(arg0); @q = quantize(arg0);
		@l[arg0 % 2] = lquantize(arg0, 10, 90, 20); @ll = llquantize(arg0, 10, 0, 2, 10); @s[ustack()] = count();
		@f[usym(ucaller), "\377"] = count(); @big[(uint64_t)-1 - arg0 % 2] = count(); p.a = arg0 % 2; @st[p] = count(); }
	ticker:::tick /arg0 < 2/ { trace(arg0); task_mark(arg0, "label"); printf("%c|", 255); print(p); tracemem(arg1, 4); }
	ticker:::tick /arg0 == 3/ { task_send("t", 5, "out"); }
	END { printa("%s %d %@d\n", @by); normalize(@n, 3); printa(@least, @dev); trunc(@least); clear(@dev); printa(@q); }
	END { normalize(@q, 2); normalize(@l, 2); }'
WORDS='echo_args:::word { @words[copyinstr(arg0)] = count(); @mean = avg(arg1); @sizes = lquantize(arg1, 0, 4); }'

# record FILE ARGUMENT...
record() {
	trace --format json -o "$@"
	assert_status 0
}

# Leaves out what differs between two runs: the CPU, and the name of a metrics file.
comparable() {
	LC_ALL=C sed -E 's/^ *[0-9]+ ( +[0-9]+ +[a-z]*:|.*(->|<-|\|))/\1/; s/file="[^"]*"//' "$1" | cat -v
}

# assert_as_live FORMAT ARGUMENT...: run.jsonl replays as a run with these arguments prints.
assert_as_live() {
	rm -f live replayed
	trace --format "$1" -o live "${@:2}"
	assert_status 0
	trace --replay run.jsonl --format "$1" -o replayed
	assert_status 0
	assert_equal "$(comparable replayed)" "$(comparable live)"
}

# bats test_tags=kernels
@test "every kind of action, key and aggregation replays as it ran, in each format" {
	record run.jsonl -n "$EVERYTHING" -- "$FIXTURES/ticker" 100
	for format in text folded prometheus; do
		assert_as_live "$format" -n "$EVERYTHING" -- "$FIXTURES/ticker" 100
	done
	trace --replay run.jsonl --format json
	assert_equal "$(grep -v '"name":"st",.*"value"' <<<"$output")" "$(grep -v '"name":"st",.*"value"' run.jsonl)"
}

@test "the options of the run, and those that setopt() changed, lay the replay out" {
	for options in -q -F '-x aggsortkey -x aggsortrev -x stackindent=3'; do
		read -ra arguments <<<"$options"
		arguments+=(-n 'echo_args::: { trace(copyinstr(arg0)); @[copyinstr(arg0), ustack()] = count(); }
			END { setopt("aggsortkeypos", "1"); }' -- "$FIXTURES/echo_args" '>f' b a b '<f')
		record run.jsonl "${arguments[@]}"
		assert_as_live text "${arguments[@]}"
	done
	trace --replay run.jsonl -q
	assert_equal "${lines[0]}" fbabf
}

@test "a script that prints and resets as it goes replays with the totals of the whole run" {
	script='ticker:::tick { @cleared = count(); @cut[arg0 % 2] = sum(arg0); @kept = count(); }
		ticker:::tick /arg0 % 1000 == 0/ { printa(@cleared); printa(@cut); printa(@kept); }
		ticker:::tick /arg0 % 1500 == 0/ { clear(@cleared); trunc(@cut); }'
	start_target "$FIXTURES/ticker"
	start_tracer -p "$target" --format json -o run.jsonl -qn "$script"
	for round in 1 2 3; do
		step 2000
		wait_until has_records $((round * 4))
	done
	step 1
	stop_tracer
	trace --replay run.jsonl --format folded
	assert_output $'@cleared;[all] 6001\n@cut;0 2997000\n@cut;1 3000000\n@kept;[all] 6001'
}

has_records() {
	(($(grep -c '"type":"record"' run.jsonl) == $1))
}

@test "a timeline replays with its names, slices and arguments" {
	arguments=(-n 'provider echo_args { probe "call-*"(string name); }; echo_args:::call-*' -n 'echo_args:::word { trace(arg1); }'
		-- "$FIXTURES/echo_args" '>outer' '>inner' word '<inner' '<outer')
	record run.jsonl "${arguments[@]}"
	trace --format trace "${arguments[@]}"
	live=$(jq -c '.traceEvents[] | [.ph, .name, .args]' <<<"$output")
	trace --replay run.jsonl --format trace
	assert_equal "$(jq -c '.traceEvents[] | [.ph, .name, .args]' <<<"$output")" "$live"
	assert_equal "$(jq -sc 'map(.[2].name // .[1])' <<<"$live")" '["echo_args","echo_args","word: 3","inner","outer"]'
}

@test "recordings of the first release replay as it printed them" {
	for format in text folded prometheus; do
		trace --replay "$RELEASED/run.jsonl" -q --format "$format" -o "$format"
		assert_status 0
		assert_stderr ""
	done
	assert_equal "$(<text)" "$(<"$RELEASED/run.text")"
	# They do not tell the order of the script's aggregations.
	for format in folded prometheus; do
		assert_equal "$(comparable "$format" | grep -v tracer_gaps | sort)" "$(comparable "$RELEASED/run.$format" | sort)"
	done
	trace --replay "$RELEASED/perl.jsonl" --format trace
	assert_equal "$(jq -c '.traceEvents | map(if .ph == "M" then .args.name else .name end)' <<<"$output")" \
		'["perl","sub: main::a","sub: main::a","sub: main::b"]'
}

@test "what the first release did not record is said, and never guessed" {
	trace --replay "$RELEASED/cleared.jsonl" --format folded --strict
	assert_status 3
	assert_contains "$stderr" 'has @words only as printa() last printed it'
	trace --replay "$RELEASED/run.jsonl" -o /dev/null --expect '@mean[1] == 50' --expect '@mean < 100' --expect 'count(@by) > 0'
	assert_status 3
	assert_stderr <<-'END'
		sdttrace: expectation holds: @mean[1] == 50 (@mean[1] is 50)
		sdttrace: expectation failed: @mean < 100 (@mean has no value, since the first release did not record how many updates there were)
		sdttrace: expectation failed: count(@by) > 0 (count(@by) has no value, since the first release did not record how many updates there were)
	END
	trace --replay "$RELEASED/run.jsonl" "$RELEASED/run.jsonl" --format folded
	assert_contains "$output" $'@calls;[all] 200\n'
	refute_contains "$output" @mean
	assert_contains "$stderr" 'left out @mean: averages cannot be merged'
}

# move_to HOST SECONDS: as if the recording had been made on a host that was started so much later.
move_to() {
	python3 -c 'import json, sys
for line in map(json.loads, sys.stdin):
    shift = int(sys.argv[2]) * 10**9
    if line["type"] == "header":
        line.update(host=sys.argv[1], boot_id=sys.argv[1], time_origin=str(int(line["time_origin"]) + shift))
    print(json.dumps(line | {name: int(line[name]) - shift for name in ("time", "start") if name in line}))' "$@"
}

@test "hosts are merged: records by the wall clock, and aggregations by key" {
	start_target "$FIXTURES/ticker"
	first=$target
	start_tracer -p "$target" --format json -o a -n 'ticker:::tick { printf("a%d", arg0); @mean = avg(arg0); @n["a"] = count(); }'
	first_tracer=$tracer
	start_target "$FIXTURES/ticker"
	start_tracer -p "$target" --format json -o b -n 'ticker:::tick { printf("b%d", arg0); @mean = avg(100); @n["a"] = count(); }'
	step 1 "$first"
	step 1
	step 3 "$first"
	stop_tracer
	stop_tracer "$first_tracer"
	move_to web -1000 <a >web.jsonl
	move_to db 1 <b >db.jsonl

	trace --replay db.jsonl web.jsonl
	assert_equal "$(awk 'NF { print $1 == $NF ? $1 : $1 " " $NF }' <<<"$output" | xargs)" \
		'HOST FUNCTION:NAME web a0 db b0 web a0 web a1 web a2 20 a 5'
	trace --replay db.jsonl web.jsonl --format trace
	assert_equal "$(jq -c '[.traceEvents[] | select(.name == "process_name").args.name]' <<<"$output")" \
		"[\"ticker on web, pid $first\",\"ticker on db, pid $target\"]"

	# A merge is itself a recording, and so are files put one after another.
	trace --replay db.jsonl web.jsonl --format json -o both.jsonl
	for merged in both.jsonl <(cat db.jsonl web.jsonl); do
		trace --replay "$merged" --format folded
		assert_output $'@mean;[all] 20\n@n;a 5'
		assert_stderr ""
	done
}

@test "runs that normalize() by different numbers add up as they printed" {
	record a.jsonl -qn 'BEGIN { @ = sum(100); normalize(@, 10); exit(0); }'
	record b.jsonl -qn 'BEGIN { @ = sum(100); normalize(@, 50); exit(0); }'
	trace --replay a.jsonl b.jsonl
	assert_fields 12
}

has_counted() {
	[[ $(jq -s 'map(select(.start and .name == "n").value) | add' run.jsonl 2>/dev/null) == "$1" ]]
}

# Leaves a tracer running, whose recording has 100, 20 and 3 ticks in three different intervals.
record_intervals() {
	start_target "$FIXTURES/ticker"
	start_tracer -p "$target" --format json -o run.jsonl --interval 30ms \
		-qn 'ticker:::tick { @n = count(); @mean = avg(arg0); } ticker:::tick /arg0 == 0/ { printf("first\n"); }'
	for counts in 100:100 20:120 3:123; do
		step "${counts%:*}"
		wait_until has_counted "${counts#*:}"
	done
}

# The time since the start at which the running count reached N.
time_of() {
	jq -rs --argjson n "$1" '(.[0].time | tonumber) as $start | map(select(.start and .name == "n"))
		| first(foreach .[] as $row (0; . + $row.value; select(. == $n) | ($row.time | tonumber) - $start)) | "\(.)ns"' run.jsonl
}

@test "--from and --to pick intervals, and stretches that meet add up to the run" {
	record_intervals
	stop_tracer
	for stretch in "--to $(time_of 100)=100 49" "--from $(time_of 100) --to $(time_of 120)=20 9" "--from $(time_of 120)=3 1" \
		"--from $(date -d yesterday '+%FT%T') --to $(date -d tomorrow '+%FT%R')=123 41"; do
		read -ra options <<<"${stretch%=*}"
		trace --replay run.jsonl --format folded "${options[@]}"
		assert_equal "$(awk '{ print $2 }' <<<"$output" | xargs)" "${stretch#*=}"
	done
	trace --replay run.jsonl --from "$(time_of 120)" --expect '@n == 3'
	assert_status 0
	assert_equal "$(grep -c first <<<"$output") $(sed -n '/== total/,$p' <<<"$output" | xargs)" '1 == total @n 3 @mean 1'

	echo kept >old.html
	trace --replay run.jsonl --from 1h --format flamegraph -o old.html
	assert_status 1
	assert_matches "$stderr" 'the range is empty: .*the recording runs from 0s to [0-9.]+s, which is 20'
	assert_equal "$(<old.html)" kept
}

@test "after kill -9, a recording with intervals has all of them, and says that it is cut" {
	record_intervals
	stop_tracer "$tracer" KILL
	trace --replay run.jsonl --format folded --expect '@n == 123'
	assert_status 3
	assert_output $'@n;[all] 123\n@mean;[all] 41'
	assert_matches "$stderr" 'run.jsonl (has no closing summary|is cut off).*@n is 123; but the trace has 1 gap'
}

@test "drops, faults and gaps are carried into every format, and fail --strict" {
	record run.jsonl -qn 'BEGIN { @["x"] = count(); } BEGIN { trace(copyinstr(0)); } BEGIN { exit(0); }'
	sed -i -e '$i {"type":"drop","time":1,"kind":"record","count":7,"option":"bufsize"}' \
		-e '$i {"type":"gap","time":1,"kind":"late_attach","file":null,"pid":9,"cause":"too late","remedy":"hurry"}' \
		-e '$s/"drops":0/"drops":7/; $s/"gaps":0/"gaps":1/' run.jsonl
	trace --replay run.jsonl --format json --strict
	assert_status 3
	assert_equal "$(jq -sc 'map(.kind // empty), (last | [.drops, .faults, .gaps])' <<<"$output" | xargs)" \
		'[bad_address,record,late_attach] [7,1,1]'
	assert_stderr <<-'END'
		sdttrace: error in <description>:1 for probe ID 1 (dtrace:::BEGIN): invalid address (0x0)
		sdttrace: too late
		  hurry
		sdttrace: run.jsonl is incomplete (drops: 7, faults: 1, gaps: 1; next time raise -x bufsize)
		sdttrace: --strict: the trace is incomplete (drops: 7, faults: 1, gaps: 1)
	END
	for shown in 'prometheus=gaps_total{file=""} 1' 'flamegraph=too late; hurry' 'trace="cause":"too late"'; do
		trace --replay run.jsonl --format "${shown%%=*}"
		grep -qF "${shown#*=}" <<<"$output"
	done
	trace --replay run.jsonl --format pprof -o profile
	zgrep -qa 'Incomplete: drops: 7, faults: 1, gaps: 1' profile
	trace --diff run.jsonl run.jsonl
	assert_contains "$output" 'incomplete (drops: 7, faults: 1, gaps: 1)'
}

@test "a recording as users keep it: gzipped, with a BOM and CRLF, with no last newline, or piped, and with no root" {
	record run.jsonl -qn "$WORDS" -- "$FIXTURES/echo_args" a b a
	trace --replay run.jsonl
	expected=$output
	for copy in <(gzip <run.jsonl) <(sed '1s/^/\xef\xbb\xbf/; s/$/\r\n/' run.jsonl) <(head -c -1 run.jsonl); do
		trace --replay "$copy"
		assert_output "$expected"
		assert_stderr ""
	done
	run setpriv --reuid 65534 --regid 65534 --clear-groups /dev/fd/4 --replay - 4<"$SDTTRACE" <run.jsonl
	assert_output "$expected"
}

@test "a cut or damaged recording gives the rest, and says where" {
	record run.jsonl -qn "$WORDS" -- "$FIXTURES/echo_args" a b a
	head -n 3 run.jsonl | head -c -9 >cut.jsonl
	trace --replay cut.jsonl
	assert_status 0
	assert_fields 'b 1'
	assert_stderr $'sdttrace: cut.jsonl is cut off in line 3; using what came before\n  aggregations are written at the end; with --interval, a cut recording has them too'
	sed '2s/"value":1/"value":"one"/; 5s/"low":1,/"low":0,/' run.jsonl >damaged.jsonl
	trace --replay damaged.jsonl --strict
	assert_status 3
	assert_fields $'a 2\n2'
	assert_contains "$stderr" 'damaged.jsonl: left out 2 damaged lines, from line 2 on'
}

# refuses STATUS MESSAGE ARGUMENT...
refuses() {
	trace "${@:3}"
	assert_status "$1"
	assert_output ""
	assert_contains "$stderr" "$2"
}

@test "what cannot be replayed is refused with the cause" {
	record run.jsonl -qn "$WORDS" -- "$FIXTURES/echo_args" a
	record other.jsonl -qn 'BEGIN { @words = sum(1); exit(0); }'
	refuses 1 'cannot open the recording absent: No such file' --replay absent
	refuses 1 '/dev/null is not a recording: it is empty' --replay /dev/null
	refuses 1 'is not a recording: it does not start with a header' --replay "$SDTTRACE"
	refuses 1 'is in format version 2, and this sdttrace reads 1' --replay <(sed 's/"version":1/"version":2/' run.jsonl)
	refuses 1 'run.jsonl was recorded without --interval' --replay run.jsonl --from 1s
	refuses 1 'the range is empty: --to 1s is not after --from 2s' --replay <(sed '1s/{/{"interval":1,/' run.jsonl) --from 2s --to 1s
	refuses 1 '@words has another function, other keys or other buckets in other.jsonl' --replay run.jsonl other.jsonl
	refuses 1 'run.jsonl is one of the recordings' --replay run.jsonl -o run.jsonl
	refuses 1 'run.jsonl is one of the recordings' --replay run.jsonl --strict --report junit=run.jsonl
	refuses 1 'the script has no aggregation @absent' --replay run.jsonl --expect '@absent > 0'
	refuses 1 'cannot write to /dev/full' --replay run.jsonl -o /dev/full
	refuses 2 '--replay needs recordings' --replay
	refuses 2 "--from needs a time since the start" --replay run.jsonl --from noon
	refuses 2 'add --replay FILE' --to 1s -n BEGIN
	refuses 2 '--diff needs two recordings' --diff run.jsonl
	refuses 2 "--diff has no format 'pprof'; it has text, json, folded, flamegraph" --diff run.jsonl run.jsonl --format pprof
}

@test "options that would be ignored get a notice" {
	trace -qn 'BEGIN { @ = count(); exit(0); }' -o first -o cpu.html
	assert_status 0
	assert_stderr <<-'END'
		sdttrace: -o first is ignored, since -o cpu.html comes after it
		  for several outputs, record with --format json and --replay that
		sdttrace: writing text to cpu.html; its name suggests --format flamegraph
	END
	trace -qn 'BEGIN { @ = count(); exit(0); }' --format folded --interval 1s -F
	assert_matches "$stderr" '--interval has no effect with --format folded.*-F has no effect'
	trace --replay "$RELEASED/run.jsonl" --duration 1s -n BEGIN --baseline "$RELEASED/run.jsonl"
	assert_matches "$stderr" '--duration has no effect with --replay.*-n has no effect.*--baseline has no effect unless'
}

@test "memory follows the number of keys, not of records" {
	record run.jsonl -qn 'ticker:::tick { @[arg0] = count(); printf("%d\n", arg0); printa(@); clear(@); }' -- "$FIXTURES/ticker" 10
	# Far more records and rows than the limit on memory could hold.
	long_recording() {
		head -n 1 run.jsonl
		yes "$(sed '1d; $d' run.jsonl)" | head -n $((1500 * ($(wc -l <run.jsonl) - 2)))
		tail -n 1 run.jsonl
	}
	for format in folded trace; do
		long_recording | prlimit --data=$((4 << 20)) "$SDTTRACE" --replay - --format "$format" -o "$format"
	done
	assert_equal "$(awk '{ total += $2 } END { print NR, total }' folded)" '10 15000'
	assert_equal "$(grep -c '"ph":"i"' trace)" 15000
}
