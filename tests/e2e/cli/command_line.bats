#!/usr/bin/env bats
# How programs, macro arguments and commands are given, and the options that need no target.
# bats file_tags=host-only

load ../helpers

@test "options bundle, and programs run in the order given" {
	echo 'BEGIN { printf("script ") }' >middle.d
	trace -qZn 'BEGIN { printf("first ") }' -s middle.d -n'BEGIN { printf("last"); exit(0) }'
	assert_status 0
	assert_output 'first script last'
	assert_stderr ''
}

@test "-P, -m, -f and -i each fill their own field" {
	trace -q -P 'ticker { @["P"] = count() }' -m 'ticker { @["m"] = count() }' -f 'ticker:fire { @["f"] = count() }' \
		-i '1 { @["i"] = count() }' -c "$FIXTURES/ticker 3"
	assert_status 0
	assert_fields <<-EOF
		fired 3
		i 1
		P 3
		f 3
		m 3
	EOF
}

@test "without -q, each program says how many probes it matched" {
	echo 'BEGIN {} BEGIN {} END {}' >three.d
	trace -s three.d -n 'BEGIN { exit(0) }'
	assert_stderr <<-EOF
		sdttrace: script 'three.d' matched 3 probes
		sdttrace: description 'BEGIN ' matched 1 probe
	EOF
	assert_equal "${lines[0]}" 'CPU     ID                    FUNCTION:NAME'
}

@test "the first operand is the program or the script, and the others are macro arguments" {
	trace -q 'BEGIN { printf("%d %s", $1 + 1, $$2); exit(0) }' 41 word
	assert_output '42 word'
	echo 'BEGIN { printf("%s %d", $$0, $1); exit(0) }' >named.d
	trace named.d 7 -q
	assert_output 'named.d 7'
	trace -qs named.d -- -7
	assert_output 'named.d -7'
}

@test "a script comes from stdin or a pipe" {
	trace -qs - <<<'BEGIN { trace("stdin"); exit(0) }'
	assert_output stdin
	trace -qs <(echo 'BEGIN { trace("pipe"); exit(0) }')
	assert_output pipe
}

@test "a #! script runs, with several options on that line and with CRLF" {
	printf '#!%s -q -x strsize=3 -s\r\nBEGIN { trace($$1); exit(5) }\r\n' "$SDTTRACE" >script
	chmod +x script
	run -5 ./script abcdef
	assert_output abc
}

@test "it works under the name dtrace" {
	ln -s "$SDTTRACE" dtrace
	run -0 ./dtrace -V
	assert_matches "$output" '^sdttrace [0-9]+\.[0-9]+\.[0-9]+ '
	run -0 ./dtrace -qnBEGIN -ctrue
}

@test "-c understands quotes, and -- needs none" {
	trace -qn BEGIN -c "printf '<%s>' 'a b' c\\ d \"'\""
	assert_contains "$output" "<a b><c d><'>"
	trace -qn BEGIN -- printf '<%s>' 'a b' -q
	assert_contains "$output" '<a b><-q>'
}

@test "BEGIN prints before the command does, and \$target is the command" {
	trace -qn 'BEGIN { printf("begin %d\n", $target) }' -- sh -c 'echo command $$'
	assert_matches "$output" '^begin [0-9]+'
	assert_equal "${lines[1]}" "command ${lines[0]#begin }"
}

@test "-C takes -D, -U and -I, and headers beside the script" {
	mkdir include scripts
	echo '#define FAR 1' >include/far.h
	echo '#define NEAR 20' >scripts/near.h
	cat >scripts/sum.d <<-'EOF'
		#!/usr/sbin/dtrace -Cs
		#include <errno.h>
		#include <far.h>
		#include "near.h"
		#ifndef GONE
		BEGIN { linux = FAR + NEAR + GIVEN; printf("%d %d", linux, EBADF); exit(0) }
		#endif
	EOF
	trace -qC -I include -DGIVEN=300 -DGONE -UGONE -s scripts/sum.d
	assert_status 0
	assert_output '321 9'
}

@test "under -C a mistake keeps its file and line" {
	printf '#!/bin/false\n#define A 1\n\nBEGIN { trace(A + nosuch) }\n' >wrong.d
	trace -eCs wrong.d
	assert_status 1
	assert_contains "$stderr" 'wrong.d:4:'
	echo '#include <nosuch.h>' >lost.d
	trace -eCs lost.d
	assert_status 1
	assert_contains "$stderr" 'lost.d:1:'
	assert_contains "$stderr" 'the preprocessor failed on lost.d'
	trace -eCs lost.d -x cpppath=/nosuch
	assert_contains "$stderr" '-C cannot run /nosuch'
}

@test "-L reads the folder's libraries in order of name and of dependency" {
	mkdir library
	printf '#pragma D depends_on library c.d\ninline int BASE = TEN * 4;\n' >library/a.d
	echo 'inline int TEN = 10;' >library/c.d
	echo 'inline int ANSWER = BASE + 2;' >library/d.d
	echo 'not D' >library/notes.txt
	trace -q -L library 'BEGIN { trace(ANSWER); exit(0) }'
	assert_output 42
}

@test "-o appends to a file" {
	trace -q -o out 'BEGIN { trace("one"); exit(0) }'
	trace -q -o out 'BEGIN { trace("two"); exit(0) }'
	assert_output ''
	assert_equal "$(<out)" $'one\ntwo'
}

@test "-e runs neither the script nor the command, and -S shows the code" {
	trace -eSn 'BEGIN { trace("ran"); exit(9) }' -- touch started
	assert_status 0
	assert_output ''
	assert_contains "$stderr" exit
	[[ ! -e started ]]
}

@test "SDTTRACE_OPTIONS presets tunables, and -x overrides them" {
	SDTTRACE_OPTIONS=quiet,strsize=2 trace 'BEGIN { trace("abcdef"); exit(0) }'
	assert_output ab
	SDTTRACE_OPTIONS=quiet,strsize=2 trace -x strsize=4 -b 1m -x switchrate=10hz 'BEGIN { trace("abcdef"); exit(0) }'
	assert_output abcd
	SDTTRACE_OPTIONS=nosuch trace -e BEGIN
	assert_status 1
	assert_contains "$stderr" SDTTRACE_OPTIONS
}

@test "--scripts lists the ready-made scripts, and --show prints each whole" {
	trace --scripts
	local name summary listed=$output
	assert_equal "$(cut -d' ' -f1 <<<"$listed")" \
		"$(cd "$ROOT/scripts" && printf '%s\n' */*.d | grep -v -e ^profiles/ -e ^libraries/ | LC_ALL=C sort | sed 's/\.d$//')"
	while read -r name summary; do
		[[ $summary ]] || fail "$name has no summary"
		"$SDTTRACE" --show "$name" >shown.d
		if grep -q '^#include' "$ROOT/scripts/$name.d"; then
			trace -Ze -s shown.d
			assert_status 0
		else
			cmp shown.d "$ROOT/scripts/$name.d"
		fi
	done <<<"$listed"
}

@test "the manual page has every option and tunable of --help" {
	trace --help
	assert_status 0
	local word manual
	manual=$(sed 's/\\-/-/g' "$ROOT/docs/sdttrace.1")
	for word in $(awk '/^  -/ { print $1 }' <<<"$output") $(sed -n '/^Tunables/,/^$/s/^  //p' <<<"$output"); do
		grep -qE -- "^\.B[IR]? (.* )?\"?$word\b" <<<"$manual" || fail "not in the manual page: $word"
	done
}

@test "the manual page formats without a warning" {
	run -0 groff -man -ww -z "$ROOT/docs/sdttrace.1"
	assert_output ''
}
