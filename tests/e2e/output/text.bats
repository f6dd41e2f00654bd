#!/usr/bin/env bats
# The text format with real probes, and what happens at the far end of stdout. Pure layout is in tests/language/cases.
# shellcheck disable=SC2016,SC2154 # D and the shell under test have their own $names; the helpers set the variables

load ../helpers

DECLARATION='provider echo_args { probe word(string text, int position); };'

# on_terminal ARGUMENT...: what sdttrace writes when its stdout is a terminal.
on_terminal() {
	timeout "$PATIENCE" python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' "$SDTTRACE" "$@" </dev/null | sed 's/\r$//'
}

@test "a record has DTrace's heading and columns" {
	taskset -c 0 "$SDTTRACE" -n 'BEGIN { trace(1); trace("a"); exit(0); }' >out
	printf '%3s %6s %32s\n%3d %6d %32s  %10d  %-33s\n\n' CPU ID FUNCTION:NAME 0 1 :BEGIN 1 a | cmp - out
}

@test "a clause with no body prints the probe's arguments, by name where they are declared" {
	trace -n "$DECLARATION echo_args:::word" -- "$FIXTURES/echo_args" plain $'two\nlines "é"'
	assert_equal "$(sed -n 's/.* say[a-z.0-9]*:word //p' <<<"$output")" \
		$'text="plain" position=1\ntext="two\\nlines \\"é\\"" position=2'
	trace -n 'echo_args:::word' -- "$FIXTURES/echo_args" plain
	assert_matches "${lines[1]}" ':word arg0=[0-9]+ arg1=1$'
	trace -qn 'echo_args:::word' -- "$FIXTURES/echo_args" plain
	assert_output ''
}

@test "-F indents by entry and return, once for each firing" {
	trace -F -n 'echo_args:::call-*, echo_args:::word {} echo_args:::call-entry /copyinstr(arg0) == "b"/ {}' \
		-- "$FIXTURES/echo_args" '>a' '>b' w '<b' '<a' '<c'
	assert_equal "$(cut -c5- <<<"$output" | sed 's/ *$//')" "$(
		cat <<-'END'
			FUNCTION
			 -> say
			   -> say
			    | say:call-entry
			    | say:word
			   <- say
			 <- say
			 <- say
		END
	)"
}

@test "-F keeps an indent for each entity" {
	trace -F -n 'provider echo_args { probe "call-*"(string name); entity arg0 about "call-*"; }; echo_args:::call-* {}' \
		-- "$FIXTURES/echo_args" '>a' '>a' '>b' '<b' '<a'
	assert_equal "$(tail -n +2 <<<"$output" | cut -c5- | sed 's/ *$//')" $' -> say\n   -> say\n -> say\n <- say\n   <- say'
}

@test "traced control bytes are escaped on a terminal, and only there; the script's own are not" {
	script='echo_args:::word { printf("\033[1m%s\n", copyinstr(arg0)); @[copyinstr(arg0)] = count(); }'
	output=$(on_terminal -qn "$script" -- "$FIXTURES/echo_args" $'\e]0;x\aé\xff')
	assert_fields $'\e[1m\\x1b]0;x\\x07é\\xff\n\\x1b]0;x\\x07é\\xff 1'
	trace -qn "$script" -- "$FIXTURES/echo_args" $'\e]0;x\aé\xff'
	assert_equal "${lines[0]}" $'\e[1m\e]0;x\aé\xff'
}

@test "a reader that leaves ends the tracer cleanly" {
	run --separate-stderr bash -c 'timeout "$1" "$2" -qn "tick-1ms { printf(\"line\n\"); }" | head -n 2
		echo "${PIPESTATUS[0]}"' - "$PATIENCE" "$SDTTRACE"
	assert_output $'line\nline\n0'
	assert_stderr ''
}

@test "a full disk is an error in every format" {
	for format in text json folded flamegraph trace; do
		trace --format "$format" -o /dev/full -qn 'BEGIN { @["a"] = count(); printa(@); exit(0); }'
		assert_status 1
		assert_stderr 'sdttrace: cannot write to /dev/full: No space left on device'
	done
}

@test "an output file that cannot be opened is named" {
	trace -o missing/out -qn 'BEGIN { exit(0); }'
	assert_status 1
	assert_stderr 'sdttrace: cannot open missing/out for output: No such file or directory'
}

@test "-o appends text, and freopen() turns to another file and back" {
	echo before >out
	trace -w -o out -qn 'BEGIN { printf("a\n"); freopen("part%d", 1); printf("b\n"); freopen(""); printf("c\n"); exit(0); }'
	assert_output ''
	assert_equal "$(<out)" $'before\na\nc'
	assert_equal "$(<part1)" b
}

@test "an action that fails is a fault at its line, and tracing goes on" {
	printf '%s\n' 'BEGIN {' 'freopen("missing/x");' 'setopt("strsize", "9");' '@ = sum(4); normalize(@, pid - pid);' \
		'exit(0); }' >script.d
	trace -w --strict -qs script.d
	assert_status 3
	assert_fields 4
	assert_contains "$stderr" 'error in script.d:2 for probe ID 1 (dtrace:::BEGIN): cannot open missing/x'
	assert_contains "$stderr" 'error in script.d:3 for probe ID 1'
	assert_contains "$stderr" 'error in script.d:4 for probe ID 1 (dtrace:::BEGIN): normalize() cannot divide by zero'
}

@test "system() gets a traced string as one word, and its output comes in order" {
	word=$'a  b; touch x $(touch x) `touch x` \' " \\ *'
	trace -w -qn 'echo_args:::word { printf("first\n"); system("printf \"[%%s]\\n\" %s", copyinstr(arg0)); printf("last\n"); }' \
		-- "$FIXTURES/echo_args" "$word"
	assert_output $'first\n['"$word"$']\nlast'
	[[ ! -e x ]]
}

@test "Ctrl-C adds a newline before END and the aggregations" {
	start_tracer -qn 'BEGIN { @ = sum(3); } END { printf("end"); }'
	stop_tracer
	printf '\nend\n %16d\n' 3 | cmp - "$tracer_out"
}
