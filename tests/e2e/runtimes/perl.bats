#!/usr/bin/env bats
# Perl's profile on real Perls: gates, the hazard, Perl's own test, and the examples of its perldtrace page.

load ../helpers
load ../runtimes

NESTED='sub outer { inner() } sub inner { } outer(); outer(); END { inner() }'

# Runs t/run/dtrace.t where it lies, as edited by a sed script, with sdttrace as the dtrace that Configure found.
run_perls_own_test() {
	ln -s "$SDTTRACE" dtrace
	cat >WithTracer.pm <<-EOF
		use Config;
		(tied %Config)->{dtrace} = '$PWD/dtrace';
		1;
	EOF
	cd "$CACHE/src/perl/t" || return
	run timeout "$PATIENCE" ../perl -I../lib -I"$BATS_TEST_TMPDIR" -MWithTracer <(sed "$1" run/dtrace.t)
	verdicts=$(grep -Eo '^(not )?ok [0-9]+' <<<"$output")
}

# The first byte of the probe's site in the last target.
first_byte_of() {
	local address base
	address=$(readelf -n "$PERL" | grep -A1 "Name: $1\$" | sed -n 's/.*Location: \(0x[0-9a-f]*\).*/\1/p')
	base=0x$(grep -m1 -F "$PERL" "/proc/$target/maps" | cut -d- -f1)
	[[ $(readelf -h "$PERL") == *DYN* ]] || base=0
	dd if="/proc/$target/mem" bs=1 skip=$((base + address)) count=1 status=none | od -An -tx1
}

@test "t/run/dtrace.t passes all but its two stale assertions" {
	run_perls_own_test ''
	assert_equal "$verdicts" "$(printf 'ok %d\n' {1..7} && printf 'not ok %d\n' 8 9)" || fail "$output"
}

@test "t/run/dtrace.t passes once its stale file name is corrected" {
	run_perls_own_test 's,<run/dtrace,<\\./run/dtrace,'
	assert_equal "$verdicts" "$(printf 'ok %d\n' {1..9})" || fail "$output"
}

@test "a bare description prints names and strings" {
	trace_command -n 'perl:::sub-entry' -- "$PERL" -e 'package Shop; sub buy { } buy()'
	assert_equal "$(arguments_of sub-entry)" 'name="buy" file="-e" line=1 package="Shop"'
}

@test "each gated probe fires when it is enabled alone" {
	trace_command -qn 'perl:::sub-return { printf("%s ", args[0]); }' -- "$PERL" -e "$NESTED"
	assert_fields 'inner outer inner outer inner END'
	trace_command -qn 'perl:::loading-file { printf("%s ", args[0]); }' -- "$PERL" -e 'require strict'
	assert_fields strict.pm
	trace_command -qn 'perl:::loaded-file { printf("%s ", args[0]); }' -- "$PERL" -e 'require strict'
	assert_fields strict.pm
	trace_command -qn 'perl:::phase-change { printf("%s ", args[0]); }' -- "$PERL" -e "$NESTED"
	assert_fields 'START RUN END DESTRUCT'
}

@test "a gate is raised with no trap on its site" {
	start_target "$PERL" -e '$| = 1; print "ready\n"; <STDIN>'
	local nop
	nop=$(first_byte_of op__entry)
	assert_equal "$(first_byte_of phase__change)" "$nop"

	start_tracer -p "$target" -qn 'perl:::phase-change { printf("%s\n", args[0]); }'
	assert_equal "$(first_byte_of op__entry)" "$nop"
	[[ $(first_byte_of phase__change) != "$nop" ]] || fail "phase-change has no trap"
	finish_target
	wait_tracer
	assert_output DESTRUCT
}

@test "without threads, a wildcard skips the four probes behind sub-entry" {
	trace_command --strict -qn 'perl::: { @[probename] = count(); }' -- "$PERL_UNTHREADED" -e 'use Socket'
	assert_equal "$(fields | cut -d' ' -f1 | xargs)" 'phase-change op-entry'
	assert_contains "$stderr" 'can crash a Perl built without threads'
}

@test "without threads, naming one of them needs -w" {
	local probe
	for probe in sub-entry sub-return loading-file loaded-file; do
		trace -qn "perl:::$probe" -- "$PERL_UNTHREADED" -e 'print "ran"'
		assert_status 1
		assert_output ''
		assert_contains "$stderr" -Dusethreads
	done
	trace_command -w -qn 'perl:::sub-entry { @ = count(); }' -- "$PERL_UNTHREADED" -e "$NESTED"
	assert_fields 6
}

@test "the distribution's perl has no probes, and the message says how to build one" {
	trace -n 'perl:::sub-entry' -- /usr/bin/perl -e 1
	assert_status 1
	assert_contains "$stderr" -Dusedtrace
}

@test "perldtrace: the synopsis" {
	trace_command -Zn 'perl::sub-entry, perl::sub-return { trace(copyinstr(arg0)) }' -- "$PERL" -e 'sub outer { inner() } sub inner { } outer()'
	assert_equal "$(fields sub- | sed 's/.*://' | xargs)" 'sub-entry outer sub-entry inner sub-return inner sub-return outer'
}

@test "perldtrace: the most frequently called functions" {
	trace_command -qZn 'sub-entry { @[strjoin(strjoin(copyinstr(arg3),"::"),copyinstr(arg0))] = count() } END {trunc(@, 10)}' \
		-- "$PERL" -e "$NESTED"
	assert_fields <<-EOF
		main::END 1
		main::outer 2
		main::inner 3
	EOF
}

@test "perldtrace: function calls, indented" {
	trace_command -qFZn 'sub-entry, sub-return { trace(copyinstr(arg0)) }' -- "$PERL" -e 'sub outer { inner() } sub inner { } outer()'
	# As in DTrace, -q leaves the records on one line.
	assert_equal "$(grep -Eo '[0-9] +(->|<-) [^ ]+ +[a-z]+' <<<"$output" | sed -E 's/^.  ( *..) [^ ]+ +/\1 /')" "\
-> outer
  -> inner
  <- inner
<- outer"
}

@test "perldtrace: function calls during clean-up" {
	trace_command -Zn 'phase-change /copyinstr(arg0) == "END"/ { self->ending = 1 } sub-entry /self->ending/ { trace(copyinstr(arg0)) }' \
		-- "$PERL" -e "$NESTED"
	assert_equal "$(arguments_of sub-entry | xargs)" 'END inner'
}

@test "perldtrace: system calls at compile time" {
	trace_command -qZn 'phase-change /copyinstr(arg0) == "START"/ { self->interesting = 1 } phase-change /copyinstr(arg0) == "RUN"/ { self->interesting = 0 } syscall::: /self->interesting/ { @[probefunc] = count() } END { trunc(@, 3) }' \
		-- "$PERL" -e 'BEGIN { getppid for 1 .. 500 } getppid for 1 .. 70'
	assert_equal "$(fields | wc -l) $(fields | tail -n 1)" '3 getppid 1000'
}

@test "perldtrace: the functions that execute the most ops" {
	trace_command -qZn 'sub-entry { self->fqn = strjoin(copyinstr(arg3), strjoin("::", copyinstr(arg0))) } op-entry /self->fqn != ""/ { @[self->fqn] = count() } END { trunc(@, 3) }' \
		-- "$PERL" -e 'sub light { } sub heavy { my $x; $x++ for 1 .. 100 } heavy(); light()'
	assert_equal "$(fields | cut -d' ' -f1 | xargs)" 'main::light main::heavy'
}
