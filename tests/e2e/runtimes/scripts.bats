#!/usr/bin/env bats
# The ready-made scripts, each on its real runtime, where a planted hot spot must come out on top.

load ../helpers
load ../runtimes

# Each of these has `outer` call `quick` 20 times, and then `slow`, which sleeps, twice.
PERL_SLOW='sub quick { } sub slow { select undef, undef, undef, 0.1 } sub outer { quick() for 1 .. 20; slow(); slow() } outer()'
PYTHON_SLOW='
import time
def quick(): pass
def slow(): time.sleep(0.1)
def outer():
    for _ in range(20): quick()
    slow(); slow()
outer()'
RUBY_SLOW='TracePoint.new {}.enable; def quick; end; def slow = sleep(0.1); def outer; 20.times { quick; raise rescue nil }; slow; slow; end; outer'
PHP_SLOW='function quick() {} function outer() { for ($i = 0; $i < 20; $i++) quick(); Shop::slow(); Shop::slow(); }
	class Shop { static function slow() { usleep(100000); } } outer();'

# assert_call_times SLOW OUTER QUICK: the names of the three functions.
assert_call_times() {
	assert_equal "$(top_row 3-)" "2 $1"
	assert_equal "$(fields " $3\$" | cut -d' ' -f3)" 20
	local own whole
	read -r own whole _ <<<"$(fields " $2\$")"
	((whole >= 200000 && own + $(top_row 1) <= whole)) || fail "wrong times for $2" "$output"
}

heaviest_stack() {
	awk '$NF > most { most = $NF; stack = $0 } END { sub(/ [0-9]+$/, "", stack); print stack }' <<<"$output"
}

# trace_hot_spots ARGUMENT...: sets $role, the pid of each process that stands out.
trace_hot_spots() {
	local name process
	declare -gA role=()
	start_erlang jit
	trace_step hot_spots "$@"
	assert_stderr ''
	while read -r name process; do
		role[$name]=$process
	done <<<"$reply"
}

@test "erlang/messages" {
	trace_hot_spots -s erlang/messages
	assert_equal "$(top_row)" "5000 ${role[chatterer]} ${role[hoarder]}"
}

@test "erlang/mailboxes" {
	trace_hot_spots -s erlang/mailboxes
	assert_equal "$(top_row)" "5001 ${role[hoarder]}"
}

@test "erlang/gc" {
	trace_hot_spots -s erlang/gc
	assert_equal "$(top_row 2)" "${role[collector]}"
}

@test "erlang/latency" {
	trace_hot_spots -s erlang/latency 10 11
	assert_equal "$(fields '(slow|quick)$' | cut -d' ' -f3- | xargs)" '3 slow 20 quick'
	(($(top_row 1) >= 50000)) || fail "less than the sleep" "$output"
}

@test "erlang/scheduler" {
	start_erlang interpreter
	trace_step 'spin 500' -s erlang/scheduler
	assert_equal "$(top_row 2)" "$reply"
}

@test "erlang/processes" {
	start_erlang jit
	trace_step 'churn 3000' -s erlang/processes
	assert_equal "$(top_row)" '3000 workload:mayfly/0'
	assert_matches "$output" '3000 in all, [1-9][0-9]* a second'
	assert_equal "$(histogram_total)" 3000
}

# bats test_tags=kernels
@test "perl/calltime" {
	trace_command -s perl/calltime -- "$PERL" -e "$PERL_SLOW"
	assert_call_times main::slow main::outer main::quick
}

@test "perl/calltime: recursion, die and a wild file pointer leave calls paired" {
	trace_command --strict -s perl/calltime -- "$PERL" -e 'use Socket;
		sub down { $_[0] ? down($_[0] - 1) : (select(undef, undef, undef, 0.1), die) } eval { down(9) }'
	local own whole calls
	read -r own whole calls _ <<<"$(fields main::down)"
	assert_equal "$calls $whole" "10 $own"
}

@test "perl/flame" {
	trace_command -s perl/flame --format folded -- "$PERL" -e "$PERL_SLOW"
	assert_equal "$(heaviest_stack)" 'main::outer;main::slow'
}

@test "perl/flame: gotos and calls with no return do not pile up" {
	trace_command -s perl/flame --format folded -- "$PERL" -e 'sub encode { goto &utf8::encode } sub jump { goto &land }
		sub land { } sub odd { encode(my $text = "a"); jump(); "a" =~ /a(?{ 1 })/ for 1, 2 } sub caller_of_odd { odd() }
		sub nap { select undef, undef, undef, 0.1 } sub top { caller_of_odd() for 1 .. 3; nap() } top()'
	assert_equal "$(heaviest_stack)" 'main::top;main::nap'
}

@test "perl/phases" {
	trace_command -s perl/phases -- "$PERL" -e 'INIT { getppid for 1 .. 500; select undef, undef, undef, 0.3 }'
	assert_equal "$(top_row 2-)" '501 INIT'
	assert_equal "$(fields getppid)" '500 INIT getppid'
	assert_matches "$output" '[0-9] +DESTRUCT'
}

@test "perl/use" {
	echo 'use strict; use Heavy; 1' >Light.pm
	echo 'select undef, undef, undef, 0.2; 1' >Heavy.pm
	trace_command -s perl/use -- "$PERL" -I. -e 'use Light; use Heavy'
	assert_equal "$(top_row 3)" Heavy.pm
	local own whole
	read -r own whole _ <<<"$(fields Light.pm)"
	((own + $(top_row 1) <= whole)) || fail "Light.pm does not include Heavy.pm" "$output"
}

@test "perl/cleanup" {
	trace_command -s perl/cleanup -- "$PERL" -e 'sub early { } early(); sub Item::DESTROY { 1 } END { early() }
		our @items = map { bless [], "Item" } 1 .. 30'
	assert_equal "$(top_row 1,2)" '30 DESTRUCT'
	assert_equal "$(fields early)" '1 END main::early'
}

@test "python/calltime" {
	trace_command -s python/calltime -- "$PYTHON" -IS -c "$PYTHON_SLOW"
	assert_call_times '<string>:slow' '<string>:outer' '<string>:quick'
}

@test "python/flame" {
	trace_command -s python/flame --format folded -- "$PYTHON" -IS -c "$PYTHON_SLOW"
	assert_equal "$(heaviest_stack)" '<string>:<module>;<string>:outer;<string>:slow'
}

@test "ruby/calltime" {
	trace_command -s ruby/calltime -- "$RUBY" --disable-gems -e "$RUBY_SLOW"
	assert_call_times 'Kernel#sleep' 'Object#outer' 'Object#quick'
}

@test "ruby/flame" {
	trace_command -s ruby/flame --format folded -- "$RUBY" --disable-gems -e "$RUBY_SLOW"
	assert_equal "$(heaviest_stack)" 'Object#outer;Object#slow;Kernel#sleep'
}

@test "php/calltime" {
	USE_ZEND_DTRACE=1 trace_command -s php/calltime -- "$PHP" -n -r "$PHP_SLOW"
	assert_call_times Shop::slow outer quick
}

@test "php/flame" {
	USE_ZEND_DTRACE=1 trace_command -s php/flame --format folded -- "$PHP" -n -r "$PHP_SLOW"
	assert_equal "$(heaviest_stack)" 'outer;Shop::slow'
}

@test "jvm/gc" {
	trace_command -s jvm/gc -- "$JAVA" "${JAVA_WORKLOAD[@]}"
	assert_equal "$(top_row 3-)" '3 full'
}

@test "any/syscalls" {
	trace_command -s any/syscalls -- "$PERL" -e 'getppid for 1 .. 100; rmdir "absent" for 1 .. 7; sleep 1'
	assert_equal "$(top_row 2-)" '1 0 clock_nanosleep'
	assert_equal "$(fields 'getppid$' | cut -d' ' -f2,3)" '100 0'
	assert_equal "$(fields 'rmdir$' | cut -d' ' -f2,3)" '7 7'
}

@test "cxx/throws" {
	trace_command -s cxx/throws -- "$FIXTURES/thrower"
	assert_equal "${lines[0]}" '30 of type St12out_of_range'
	assert_contains "${lines[2]}" 'parse_often()'
}

@test "any/cpu" {
	trace_command -s any/cpu --format folded -- "$PERL" -e 'my $text = "ab" x 5000; $text =~ /^(?:a|b|cd)*$/ for 1 .. 1500'
	assert_matches "$(heaviest_stack)" '^perl;.*`main;.*`Perl_pp_match;.*`S_regmatch'
}

@test "any/locks" {
	trace_command -s any/locks -- "$FIXTURES/locks"
	# Each waiter is kept for 20 ms at least, and which waits longer is chance.
	assert_equal "$(awk -F'[ `+]+' '/ us waiting/ && $1 >= 20000 { lock = $NF; getline; print lock, $3 }' <<<"$output" | sort -u)" "\
contended want_mutex
table want_to_write"
}
