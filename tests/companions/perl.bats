#!/usr/bin/env bats
# Devel::Sdttrace on a stock Perl, beside the probe-enabled one.
# shellcheck disable=SC2016,SC2154 # Perl's variables; set by the helpers

load companions

CALLS='perl:Sdttrace.so::sub-entry { printf("+%s ", args[0]); } perl:Sdttrace.so::sub-return { printf("-%s ", args[0]); }'
ALL='perl:::sub-* { printf("%s %s::%s %s:%d\n", probename, args[3], args[0], args[1], args[2]); }
	perl:::load*-file { printf("%s %s\n", probename, args[0]); }
	perl:::phase-change { printf("%s after %s\n", args[0], args[1]); }'

# assert_calls PROGRAM CALLS [PERL-ARGUMENT...]: those after the sub `start`, which the program calls first.
assert_calls() {
	trace_command --strict -Zqn "$CALLS" -- "$PERL" "${@:3}" -e "sub start { } start(); $1"
	assert_equal "$(fields | sed 's/.*-start *//')" "$2"
}

@test "its own tests pass" {
	run timeout "$PATIENCE" "$PERL" "$ROOT/companions/perl/t/named.t"
	assert_status 0
}

@test "subs, files and phases are those of the probe-enabled Perl" {
	printf 'package Shop;\nBEGIN { }\nsub buy { pay() }\nsub pay { }\nbuy();\n' >Shop.pm
	echo 'sub done { } done(); 1' >plain.pl
	cat >program.pl <<-'EOF'
		BEGIN { unshift @INC, '.' }
		CHECK { } INIT { } UNITCHECK { } END { Shop::pay() }
		sub down { $_[0] ? down($_[0] - 1) : die "deep\n" }
		sub AUTOLOAD { 1 }
		sub Item::DESTROY { 1 }
		sub TIESCALAR { bless [] }
		sub FETCH { require './plain.pl'; 'plain.pl' }
		BEGIN { require Shop; 1 }
		require Shop; require 5.006;
		eval { require Absent };
		eval { down(3) };
		tie my $tied, 'main';
		do $tied;
		sub { missing() }->();
		my sub lexical { 1 } lexical();
		Shop->buy; &Shop::buy;
		our $item = bless [], 'Item';
		sub leave { exit 0 } leave();
	EOF
	sed -i 's/^buy();/buy(); 1;/' Shop.pm
	trace_command -Zqn "$ALL" -- "$PERL_WITH_PROBES" program.pl
	# It announces RUN again after each die that an eval catches.
	local expected
	expected=$(grep -v "RUN after RUN" <<<"$output")
	trace_command --strict -Zqn "$ALL" -- "$PERL" program.pl
	assert_output "$expected"
	assert_equal "${#lines[@]}" 69
}

@test "calls pair through goto" {
	assert_calls 'sub a { goto &b } sub b { goto &c } sub c { } a()' '+a -a +b -b +c -c'
	assert_calls 'sub a { goto &utf8::encode } a(my $text = "a")' '+a -a'
	assert_calls 'sub a { TOP: $n++ < 2 and goto +("TOP")[0]; goto END; END: 1 } a()' '+a -a'
	assert_calls 'sub a { b() } sub b { goto OUT } a(); OUT: sub c { last } c() for 1, 2' '+a +b -b -a +c -c'
}

@test "calls pair through sort, and through XS that calls back" {
	assert_calls 'sub by { my $x = $a; inner(); $x <=> $b } sub inner { } @x = sort by 2, 1; @x = sort { inner() } 1, 2' \
		'+by +inner -inner -by +inner -inner'
	assert_calls 'sub by { die } eval { @x = sort by 2, 1 }' '+by -by'
	assert_calls 'sub add { my $sum = $a + $b; $sum } &List::Util::reduce(\&add, 1, 2, 3) == 6 or die' '+add -add +add -add' -MList::Util
	assert_calls 'sub odd { eval { die }; $_ == 2 and die } eval { &List::Util::first(\&odd, 1, 2) }' '+odd -odd +odd -odd' -MList::Util
	assert_calls 'sub a { "a" =~ /a(?{ b() })/ } sub b { } a()' '+a +b -b -a'
}

@test "a child of fork reports no return of its parent's calls" {
	trace_command --strict --children -Zqn 'perl:Sdttrace.so::sub-* { @[pid == $target, args[0], probename] = count(); }' \
		-- "$PERL" -e 'sub split_up { fork } sub later { } split_up() and wait; later()'
	assert_equal "$(fields | sort | xargs)" \
		'0 later sub-entry 1 0 later sub-return 1 1 later sub-entry 1 1 later sub-return 1 1 split_up sub-entry 1 1 split_up sub-return 1'
}

@test "each thread's calls and phases are its own" {
	trace_command --strict -Zqn 'perl:::sub-* /args[0] == "work"/ { @[probename] = count(); } perl:::phase-change { @[args[0]] = count(); }' \
		-- "$PERL" -Mthreads -e 'sub work { } $_->join for map { threads->create(sub { work() for 1 .. 100; threads->create(\&work)->join }) } 1 .. 4'
	assert_equal "$(fields 'sub-|RUN|DESTRUCT' | xargs)" 'RUN 1 DESTRUCT 9 sub-entry 404 sub-return 404'
}

@test "no argument is a wild pointer, with or without threads" {
	local perl program='use Socket; use File::Temp; use Math::BigInt; Math::BigInt->new(7) ** 9;
		my $sub = eval "package Gone; sub lost { 1 } \\&lost"; delete $::{"Gone::"}; $sub->()'
	for perl in "$PERL" "env PERL5LIB=$COMPANIONS/perl $PERL_UNTHREADED -MDevel::Sdttrace"; do
		# shellcheck disable=SC2086 # a command with its arguments
		trace_command --strict -Zqn 'perl:Sdttrace.so::sub-* { this->text = strjoin(args[0], strjoin(args[1], arg3 ? args[3] : ""));
			@open = sum(probename == "sub-entry" ? 1 : -1); @lines = min(args[2] > 0); }' -- $perl -e "$program"
		assert_fields $'0\n1'
	done
}

@test "a tracer that comes in the middle of a call sees whole calls only" {
	start_target "$PERL" -e '$| = 1; sub wait_here { print "ready\n"; <STDIN> } sub work { } work() while wait_here()'
	start_tracer -p "$target" -qn "$CALLS"
	step
	finish_target
	wait_tracer
	assert_fields '+work -work +wait_here -wait_here'
}

@test "named probes pass each type, and have a semaphore each" {
	start_target "$PERL" -e '$| = 1;
		my ($sale, $sizes) = Devel::Sdttrace::declare("shop:::sale(string user, int64_t cents); shop:::sizes(int8_t a, uint64_t b, double c, string d)");
		print 0 + $sale->fire("ada", "-1250"), 0 + $sizes->fire(-128, ~0, 0.5, undef), "\n" while print("ready\n") && <STDIN>'
	trace_step '' -n 'shop:::sale'
	assert_equal "$reply $(arguments_of sale)" '10 user="ada" cents=-1250'
	trace_step '' -n 'shop:::sizes'
	assert_equal "$reply $(arguments_of sizes)" '01 a=-128 b=18446744073709551615 c=0.5 d=NULL'
	trace_step '' -qn 'shop:::sizes { ustack(); }'
	assert_contains "$output" Perl_runops_standard
}

@test "subs are keyed on their name" {
	trace_command -x debug -qn 'perl:::sub-* /args[0] == "rare"/ { printf("%s ", probename); }' \
		-- "$PERL" -e 'sub hot { } sub rare { hot() } hot() for 1 .. 100; rare()'
	assert_output 'sub-entry sub-return '
	assert_contains "$stderr" 'pushed down to perl:::sub-return in Sdttrace.so: arg0 is "rare"'
}
