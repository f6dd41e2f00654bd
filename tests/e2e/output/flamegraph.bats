#!/usr/bin/env bats
# The flame graph's page, used in Chromium with a mouse and a keyboard.
# bats file_tags=host-only
# shellcheck disable=SC2016,SC2154 # frames have backquotes; the helpers set the variables

load ../helpers

BY_WORD='echo_args:::word { @words[copyinstr(arg0)] = count(); }'

# Reads the commands of tests/readers/page.cjs, each followed by "> what it must print" if it prints.
use_page() {
	local script
	script=$(cat)
	run --separate-stderr "$ROOT/tests/tools/run-reader" page <<<"$(grep -v '^[>#]' <<<"$script")" 3>&-
	assert_status 0
	assert_output "$(sed -n 's/^> \?//p' <<<"$script")"
}

@test "zoom, search, inversion, the table, callers and callees, recursion, hiding, and the keys for each" {
	trace --format flamegraph -o graph.html -qn "$BY_WORD" -- "$FIXTURES/echo_args" \
		main 'main;print;alloc' 'main;print;alloc' 'main;parse' 'main;parse;lex' 'main;parse;lex' 'main;parse;lex;alloc' \
		'main;parse;parse;parse' 'main;parse;lex;parse;lex' 'main;parse;lex;parse;lex'
	use_page <<-'END'
		open graph.html
		drawn
		> lex=20 / parse=20 alloc=10 parse=10 / lex=50 parse=10 alloc=20 / parse=70 print=20 / main=100 / all=100
		hover main
		text #tooltip
		> main total 10 (100.00%) self 1 (10.00%)
		click print
		drawn
		> alloc=100 / [print=100] / (main=100) / (all=100)
		keys Escape / ^ p r
		text #matched, .row
		> Matched: 2 (20.00%) | 0 0.0% 2 20.0% print
		keys Escape i
		drawn
		> all=100 / lex=40 alloc=30 parse=20 main=10 / parse=40 print=20 lex=10 main=10 parse=10 / lex=20 main=20 main=20 parse=10 parse=10 / parse=20 main=10 main=10 / main=20
		keys i r
		drawn
		> alloc=10 / lex=50 alloc=20 / parse=70 print=20 / main=100 / all=100

		# The table, sorted by self, by total and by name.
		text .row
		> 4 40.0% 5 50.0% lex | 3 30.0% 3 30.0% alloc | 2 20.0% 7 70.0% parse | 1 10.0% 10 100.0% main | 0 0.0% 2 20.0% print
		press #columns :nth-child(2) button
		text .row .name
		> main | parse | lex | alloc | print
		press #columns :nth-child(3) button
		text .row .name
		> alloc | lex | main | parse | print
		press .row:nth-child(2)
		press #focus
		drawn
		> alloc=20 / [lex=100] [lex=100] / parse=100 / main=100
		press .row:nth-child(1)
		drawn
		> [alloc=100] [alloc=100] / print=67 lex=33 / main=67 parse=33 / main=33
		keys ArrowDown
		text #caption
		> Callees above, and callers below, of lex

		# With the keyboard alone.
		keys Escape ArrowUp ArrowUp ArrowRight ArrowLeft
		text #selection
		> total 7 (70.00%) · self 2 (20.00%) · parse
		keys Enter
		drawn
		> alloc=14 / lex=71 / [parse=100] / (main=100) / (all=100)
		keys Backspace ArrowUp ArrowUp h
		drawn
		> alloc=10 alloc=20 / parse=70 print=20 / main=100 / all=100
		text .chip, .row:nth-child(3)
		> × lex | 6 60.0% 7 70.0% parse
		press .chip
		count .row
		> 5
		keys t ?
		count aside[hidden], dialog[open]
		> 2
	END
}

@test "the run's facts, colours, themes, labels, and traced text that stays text" {
	hostile='x</script><img src=x onerror=alert(1)>'
	long='libshop.so`shop::basket::Pricer<std::vector<int>>::total(int, char const*) const'
	trace --format flamegraph -o graph.html -qn "/* </title><b> */ $BY_WORD"' END { @other["one"] = count(); trace(1 / (pid - pid)); }' \
		-- "$FIXTURES/echo_args" 'libc`a' 'libc`a' 'libc`a' 'libc`b' "$long" "$long" "$hostile"
	use_page <<-END
		prefer dark
		open graph.html
		paper
		> rgb(21, 24, 28)
		keys d
		paper
		> rgb(255, 255, 255)
		text #losses summary
		> Incomplete: faults 1
		drawn
		> libc\`a=43 shop::basket::Pricer::total=29 libc\`b=14 x=14 / all=100
		text #legend span
		> libc | libshop.so | (none)
		tints libc\`a libc\`b shop::basket::Pricer::total
		> red red blue
		keys m
		text #legend span
		> C | C++ or Rust | script or label
		click libc\`b
		keys H
		text .chip
		> × all of libc
		keys u / < /
		keys Enter c h
		text .chip
		> × $hostile
		count img, b
		> 0
		keys u Escape
		width 500
		drawn
		> libc\`a=43 Pricer::total=29 libc\`b=14 x=14 / all=100
		choose 1
		drawn
		> one=100 / all=100
	END
	assert_matches "$(grep -o '"facts":"[^"]*' graph.html)" "$(uname -n), [-0-9]+ [:0-9]+, [.0-9]+ s, .*echo_args .?libc"
}

@test "a comparison is red where it grew and blue where it shrank, and shows what has gone" {
	trace --format json -o before.jsonl -qn "$BY_WORD" -- "$FIXTURES/echo_args" gone same more less less
	trace --format json -o after.jsonl -qn "$BY_WORD" -- "$FIXTURES/echo_args" new same less more more more more more more more
	trace --diff before.jsonl after.jsonl --format flamegraph -o graph.html
	trace --format flamegraph -o empty.html -qn 'BEGIN { exit(0); }'
	use_page <<-'END'
		prefer light
		open graph.html
		tints more new same less gone
		> red red grey blue blue
		hover more
		text #tooltip
		> more total 1 → 7 (+6, +600.0%) self 1 → 7 (+6, +600.0%)
		text .row
		> +6 +6 more | +1 +1 new | 0 0 same | -1 -1 gone | -1 -1 less
		press #scale
		tints same
		> blue
		count #runs p
		> 2
		open empty.html
		text #caption
		> Nothing to draw: no aggregation has a positive value.
	END
}

@test "many distinct stacks are all counted, with only a windowful of elements" {
	count=$([[ ${FULL:-} ]] && echo 100000 || echo 10000)
	trace --format flamegraph -o graph.html -x aggsize=64m -qn 'ticker:::tick {
		@[strjoin("main;", lltostr(arg0 % 10)), arg0 % 100, arg0 % 1000, "a;b;c;d;e;f;g;h;i;j;k;l;m;n;o;p", arg0] = count(); }' \
		-- "$FIXTURES/ticker" "$count"
	use_page <<-END
		open graph.html
		keys / ^ m a i n
		text #matched
		> Matched: $((count / 1000)),000 (100.00%)
		keys Escape i r
		count .row:nth-child(40)
		> 0
	END
}
