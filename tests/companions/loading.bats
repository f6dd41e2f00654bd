#!/usr/bin/env bats
# Getting a companion into a program: --companion, and a node that is running.
# shellcheck disable=SC2016,SC2154 # Perl's variables; set by the helpers

load companions

LOAD="code:load_abs(\"$COMPANIONS/erlang/sdttrace/ebin/sdttrace\"), sdttrace:start()"

@test "one line loads it into a node that is running, and stop() brings back OTP's dyntrace" {
	start_console /usr/bin/erl
	step 'dyntrace:pn(703, 1)'
	trace -p "$target" 'erlang:user_trace-703'
	assert_status 1
	assert_matches "$stderr" 'built without probes.*sdttrace:start\(\).*--with-dynamic-trace'

	assert_step "$LOAD" ok
	trace_step 'workload:rare_among_hot()' --strict 'erlang:user_trace-703'
	assert_equal "$(arguments_of user_trace-n703)" "$(repeated 10 \
		"process=\"${reply%% *}\" tag=NULL i1=42 i2=0 i3=0 i4=0 s1=\"some stuff\" s2=NULL s3=NULL s4=NULL")"
	assert_contains "$reply" '> 0'

	trace -p "$target" 'erlang:::port-open'
	assert_status 1
	assert_contains "$stderr" 'the companion does not have'
	refute_contains "$stderr" 'sdttrace:start()'

	assert_step '{sdttrace:stop(), dyntrace:available()}' '{ok,false}'
	trace_step 'dyntrace:pn(703, 1)' 'erlang:user_trace-703'
	assert_contains "$stderr" 'is stopped'
}

@test "on a probe-enabled VM or Perl nothing fires twice, and named probes work" {
	ERL_LIBS=$COMPANIONS/erlang start_console "$ERL_WITH_PROBES" -s sdttrace
	step 'code:ensure_loaded(dyntrace), sdttrace:declare("shop:::sale(string user, int cents)")'
	trace_step 'dyntrace:pn(703, 1), sdttrace:fire(shop, sale, ["ada", 5]), workload:churn(1)' --strict -qn "$SALES" \
		-n 'erlang:::process-spawn { printf("%s\n", args[1]); }'
	assert_fields $'rare 1\nada 5\nworkload:mayfly/0'
	trace_command --companion -qn 'perl:::sub-entry { @[args[0]] = count(); }' -- "$PERL_WITH_PROBES" -e 'sub once { } once()'
	assert_equal "$(fields once)" 'once 1'
}

@test "--companion loads the one that the script needs, beside the command's own settings" {
	mkdir lib
	echo 'sub mine { } 1' >lib/Mine.pm
	PERL5LIB=lib PERL5OPT=-MMine trace_command --companion -qn 'perl:::sub-entry /args[0] != "BEGIN"/ { trace(args[0]); }' -- \
		/usr/bin/perl -e 'mine(); print $ENV{ERL_AFLAGS} // ""'
	assert_fields mine
	ERL_AFLAGS='-sdttrace calls [lists]' trace_command --companion --strict \
		-qn 'erlang:::local-function-entry /args[1] == "lists:unzip3/1"/ { @ = count(); }' -- \
		/usr/bin/erl -noshell -eval 'lists:unzip3([]), false = os:getenv("PERL5OPT"), halt().'
	assert_fields 1
	trace --companion -n 'perl:::sub-entry' -p "$BASHPID"
	assert_status 2
}

@test "--companion comes before perl's own -M, and hooks what a child's -M has compiled" {
	local script='perl:::sub-entry /args[3] == "Mine"/ { printf("%s ", args[0]); }'
	echo 'package Mine; sub early { } sub inner { 1 } sub outer { inner(); ($_ = "a") =~ s/a/inner()/e } early(); 1' >Mine.pm
	trace_command --companion --strict -qn "$script" -- /usr/bin/perl -T -I. -MMine -e 'Mine::outer()'
	assert_fields 'early outer inner inner'
	trace_command --companion --strict -qn "$script" -- sh -c 'exec /usr/bin/perl -I. -MMine -e "Mine::outer()"'
	assert_fields 'outer inner inner'
}

@test "a Perl that the companion was not built for says so, and runs" {
	mkdir lib
	cp -R "$COMPANIONS/perl/Devel" lib
	run -0 --separate-stderr /usr/bin/perl -Ilib -MDevel::Sdttrace -e 'print "ran"'
	assert_output ran
	assert_contains "$stderr" 'is not built for this Perl'
}

@test "a named probe that a command declares later has its types" {
	trace_command --companion --strict -n 'shop:::sale' -- /usr/bin/perl -e \
		'Devel::Sdttrace::declare("shop:::sale(string user, int64_t cents)")->fire("ada", 1250)'
	assert_equal "$(arguments_of sale)" 'user="ada" cents=1250'
	trace_command --companion --strict -qn "$SALES" -- /usr/bin/erl -noshell -eval \
		'sdttrace:declare("shop:::sale(string user, int cents)"), sdttrace:fire(shop, sale, ["ada", -5]), dyntrace:pn(703, 1), halt().'
	assert_fields $'ada -5\nrare 1'
}

@test "the one line works in an embedded node" {
	start_target /usr/bin/erl -mode embedded -noshell -eval "ok = begin $LOAD end,
		[begin io:format(\"ready~n\"), io:get_line(\"\"), dyntrace:pn(703, N) end || N <- [1, 2]]."
	trace_step '' --strict -qn 'erlang:user_trace-703 { trace(arg2); }'
	assert_fields 1
}
