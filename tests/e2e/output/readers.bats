#!/usr/bin/env bats
# The formats that are made for other people's tools, read by those tools.
# bats file_tags=host-only
# shellcheck disable=SC2016,SC2154 # frames have backquotes; the helpers set the variables

load ../helpers

BY_WORD='echo_args:::word { @words[copyinstr(arg0)] = count(); }'

read_with() {
	run --separate-stderr "$ROOT/tests/tools/run-reader" "$@" 3>&-
	assert_status 0
}

pprof() {
	output=$(HOME=$PWD go tool pprof "$@")
}

@test "pprof: go tool pprof finds the right totals, units, stacks and modules" {
	trace --format pprof -o profile.pb.gz -qn "$BY_WORD"' echo_args:::word { @read_bytes[ustack()] = sum(1024 * arg1); }' \
		-- "$FIXTURES/echo_args" 'main;parse;lex' 'main;parse' 'main;parse' $'main;\xff'
	assert_status 0
	pprof -top profile.pb.gz
	assert_contains "$output" 'Type: words'
	assert_equal "$(sed '1,/flat%/d' <<<"$output" | awk '{ print $1, $4, $6 }' | xargs -d '\n')" '2 3 parse 1 1 \xff 1 1 lex 0 4 main'
	pprof -sample_index=read_bytes -traces profile.pb.gz
	assert_matches "$output" $' 10kB +say[^\n]*\n +main\n'
	pprof -raw profile.pb.gz
	assert_matches "$output" 'Mappings.* echo_args '

	trace --format pprof -o profile.pb.gz -qn 'BEGIN { exit(0); }'
	pprof -raw profile.pb.gz
	assert_contains "$output" 'samples/count'
}

@test "pprof: it is not written to a terminal" {
	run script -qec "$SDTTRACE --format pprof -n BEGIN" /dev/null </dev/null
	assert_status 1
	assert_contains "$output" 'this format is binary, and would garble the terminal; name a file with -o'
}

@test "folded: flamegraph.pl draws a run, and a comparison" {
	flamegraph=/usr/share/perl5/Devel/NYTProf/flamegraph.pl
	trace --format json -o before.jsonl -qn "$BY_WORD" -- "$FIXTURES/echo_args" 'main;parse' 'main;print'
	trace --format json -o after.jsonl -qn "$BY_WORD" -- "$FIXTURES/echo_args" 'main;parse' 'main;parse' 'main;parse' 'main;print'
	trace --replay after.jsonl --format folded
	assert_contains "$(/usr/bin/perl "$flamegraph" <<<"$output")" '<title>parse (3 samples, 75.00%)</title>'
	trace --diff before.jsonl after.jsonl --format folded
	assert_output $'main;print 1 1\nmain;parse 1 3'
	assert_contains "$(/usr/bin/perl "$flamegraph" <<<"$output")" '<title>parse (3 samples, 75.00%; +50.00%)</title>'
}

@test "trace: DevTools and speedscope name and nest Perl's subs, and keep a task's touching slices apart" {
	trace --format trace -o perl.json -qn 'perl:::sub-entry, perl:::sub-return' \
		-- "$PERL" -e 'package Shop { sub query {} } sub page { Shop::query(); Shop::query() } page()'
	trace --tasks "$ROOT"/tests/fixtures/recordings/{web,store}.jsonl --task 1 --format trace -o task.json
	read_with timeline perl.json task.json
	assert_output <<-'END'
		devtools: perl / perl: sub: main::page {sub: Shop::query, sub: Shop::query}
		speedscope: perl: sub: main::page {sub: Shop::query, sub: Shop::query}
		devtools: web:100 / task 1: web:100: ask, ask, join, join, done
		devtools: store:200 / task 1: store:200/cache: look up, hit
		devtools: store:200 / task 1: store:200/disk: read, gc, read, rows
		speedscope: store:200: look up
		speedscope: store:200: read, gc, read
		speedscope: web:100: ask, join
	END
}

@test "otlp: each program is a service, and a server's span nests under the traceparent's parent" {
	cp "$FIXTURES/traceparent_rpc" backend
	cp "$FIXTURES/traceparent_rpc" frontend
	start_tracer traceparent/tasks --format json -o server.jsonl -- ./backend serve socket 1
	trace traceparent/tasks --format json -o client.jsonl -- ./frontend call socket 1
	wait_tracer
	trace --tasks client.jsonl server.jsonl --format otlp -o spans.json
	read_with otlp spans.json
	output=$(sort <<<"$output")
	assert_output <<-'END'
		CLIENT frontend greet < frontend greet
		INTERNAL backend access < backend look up
		INTERNAL backend write < backend look up
		INTERNAL frontend greet < nothing
		INTERNAL frontend read < frontend greet
		INTERNAL frontend write < frontend greet
		SERVER backend look up < frontend greet
	END
	assert_equal "$(jq -r '.. | objects | select(.kind == 3).spanId, select(.kind == 2).parentSpanId' spans.json | xargs)" \
		'0000000000000101 0000000000000101'

	# The caller was not traced, as when it has spans of its own.
	trace --tasks server.jsonl --format otlp -o spans.json
	read_with otlp spans.json
	assert_equal "${lines[0]}" 'SERVER backend look up < 0000000000000101'
}
