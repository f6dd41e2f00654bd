#!/usr/bin/env bats
# Mistakes of the user: each gets its status, its cause and its remedy.

load ../helpers

# refused STATUS TEXT ARGUMENT...
refused() {
	trace "${@:3}"
	assert_status "$1"
	assert_output ''
	assert_contains "$stderr" "$2"
}

# The checkout may lie where only root can look, so the binary is passed as a descriptor.
trace_as_nobody() {
	run --separate-stderr setpriv --reuid 65534 --regid 65534 --clear-groups /proc/self/fd/7 "$@" 7<"$SDTTRACE"
}

@test "bad usage gives status 2" {
	refused 2 'no program was given'
	refused 2 'there is no option -k' -qk
	refused 2 'there is no option --nosuch' --nosuch
	refused 2 '-n needs an argument' -qn
	refused 2 '--strict takes no argument' --strict=yes BEGIN
	refused 2 "-p needs one process id, not '1,2'" -p 1,2 BEGIN
	refused 2 "a ' is not closed" -c "echo 'a" BEGIN
	refused 2 'no command follows --' BEGIN --
	refused 2 'a negative macro argument goes after --' BEGIN -5
	refused 2 "--duration needs a time such as" --duration soon BEGIN
	refused 2 '-l and --check cannot be used together' -l --check
	refused 2 '--children needs a parent' --children BEGIN
	refused 2 'add -c COMMAND' --user nobody BEGIN
	refused 2 'json' --format xml BEGIN
	refused 2 'for help, use --help' -h
}

@test "a bad tunable, script or folder gives status 1" {
	refused 1 "there is no option 'nosuch'" -x nosuch BEGIN
	refused 1 'option bufsize needs a number' -b lots BEGIN
	refused 1 'cannot open script nosuch.d: No such file' nosuch.d
	refused 1 'cannot read script /: Is a directory' -s /
	refused 1 'larger than the limit of 16 MiB' -s /dev/zero
	refused 1 "sdttrace -l --file $FIXTURES/ticker" -l "$FIXTURES/ticker"
	refused 1 'cannot read the library folder nosuch' -L nosuch BEGIN
	refused 1 "no ready-made script 'nosuch'" --show nosuch
	refused 1 'cannot write the ready file nosuch/ready' --ready-file nosuch/ready BEGIN
	refused 1 'nosuch/out' -o nosuch/out BEGIN
}

@test "a mistake in D gets file, line, column and a caret, and the command never runs" {
	printf 'BEGIN\n{\n  trace(1 + nosuch);\n}\n' >wrong.d
	refused 1 'sdttrace: wrong.d:3:13: ' -s wrong.d -- touch started
	assert_equal "$(tail -n 2 <<<"$stderr" | awk '{ print index($0, NR == 1 ? "nosuch" : "^") }' | uniq | wc -l)" 1
	[[ ! -e started ]]
	refused 1 'sdttrace: [D_IDENT_UNDEF] wrong.d:3:13: ' -x errtags -s wrong.d
}

@test "an unmatched probe gets the nearest names, unless -Z is given" {
	refused 1 'no probe matches ticker:::tock' -n ticker:::tock -c "$FIXTURES/ticker 1"
	assert_matches "$stderr" 'nearest: .*tick'
	refused 1 'no probe matches ticker:::tock' -en ticker:::tock --file "$FIXTURES/ticker"
	trace -qZn ticker:::tock -c "$FIXTURES/ticker 1"
	assert_status 0
}

@test "Debian's perl has no probes, and gets the way to build one that has" {
	refused 1 '-Dusedtrace' -n 'perl:::sub-entry' -c '/usr/bin/perl -e 1'
	refused 1 '-Dusedtrace' -l --file /usr/bin/perl
}

@test "a missing process or command is named" {
	local unused
	unused=$(</proc/sys/kernel/pid_max)
	refused 1 "$unused" -p "$unused" BEGIN
	refused 1 'nosuch-command' -c nosuch-command BEGIN
}

@test "missing privilege is named" {
	trace_as_nobody -n BEGIN
	assert_status 2
	assert_contains "$stderr" CAP_BPF
	trace_as_nobody --check
	assert_status 1
	assert_matches "$output" 'FAILED +privilege .*CAP_BPF'
}

@test "compiling and listing need no privilege" {
	trace_as_nobody -en 'syscall::read:entry { @[execname] = count() }'
	assert_status 0
	trace_as_nobody -l --file /proc/self/fd/8 8<"$FIXTURES/ticker"
	assert_status 0
	assert_matches "$output" 'ticker .* fire +tick'
}

@test "a bad pointer abandons its clause with a message, and tracing goes on" {
	trace -q -o out -c "$FIXTURES/ticker 3" -n '
		tick { printf("%d ", arg0); printf("%s\n", copyinstr(arg0 == 1 ? 8 : arg1)) }
		tick { @ = count() }'
	assert_status 0
	assert_equal "$(xargs <out)" '0 tick 2 tick 3'
	assert_contains "$stderr" 'invalid address (0x8)'
}

@test "a full ring is counted and reported" {
	start_target "$FIXTURES/ticker"
	start_tracer -q -b 16k -p "$target" -n 'ticker:::tick { printf("%d\n", arg0) }'
	kill -STOP "$tracer"
	step 5000
	kill -CONT "$tracer"
	stop_tracer
	assert_contains "$stderr" bufsize
	assert_equal "$((${#lines[@]} + $(awk '/ drops?/ { sum += $2 } END { print sum }' <<<"$stderr")))" 5000
}

@test "a full disk is an error, also when not tracing" {
	run -1 bash -c '"$0" --help >/dev/full' "$SDTTRACE"
	assert_output 'sdttrace: cannot write the output: No space left on device'
	refused 1 'No space left on device' -qo /dev/full 'BEGIN { trace(1); exit(0) }'
}
