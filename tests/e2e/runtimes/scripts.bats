#!/usr/bin/env bats
# The ready-made scripts, each on its real runtime, where a planted hot spot must come out on top.

load ../helpers
load ../runtimes
use_interpreters_with_probes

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
	assert_equal "$(top_row)" "5000 ${role[chatterer]} ${role[hoarder]} erlang:apply/2 -> hoarder"
}

@test "erlang/messages: replies are counted, or said to be missing" {
	start_erlang jit
	trace_step 'serve_clients 10' -s erlang/messages -x aggrows=0
	if [[ ${RUNTIMES:-} ]]; then
		# One to each client, and one to the supervisor.
		assert_equal "$(fields "^1 $reply " | wc -l)" 11
		refute_contains "$output" Replies
	else
		assert_contains "$output" 'Replies to gen_server:call are missing'
	fi
}

@test "erlang/tasks: one slow server behind a thousand clients is the top row" {
	start_erlang jit
	trace_step 'serve_clients 1000' -s erlang/tasks --format json -o run.jsonl
	trace_command --tasks run.jsonl
	assert_contains "${lines[0]}" '1000 tasks (0 incomplete)'
	assert_matches "$(fields % | head -n 1)" " 1000 transit .* -> [^ ]+ .*$reply"
}

@test "erlang/gc and erlang/latency keep their variables apart" {
	trace_command -s erlang/gc -s erlang/latency 10 11 --format json -o run.jsonl -- "$ERL" -noshell -eval '
		dyntrace:pn(10, "login"), erlang:garbage_collect(), dyntrace:pn(11), halt().'
	trace_command --replay run.jsonl --format prometheus
	assert_equal "$(fields ^sdttrace_erlang_latency_count_total)" 'sdttrace_erlang_latency_count_total{key0="login"} 1'
	assert_contains "$output" 'sdttrace_erlang_gc_total{'
}

@test "erlang/mailboxes" {
	trace_hot_spots -s erlang/mailboxes
	assert_equal "$(top_row)" "5001 ${role[hoarder]} hoarder"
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
	assert_equal "$(fields '^3000 workload:mayfly/0$' | wc -l)" 2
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

@test "perl/calltime: a goto to a sub that is open ends only its own call" {
	trace_command -s perl/calltime -- "$PERL" -e 'sub new { hop() if @_ } sub hop { goto &new } sub jump { goto &land }
		sub land { select undef, undef, undef, 0.1 }
		sub slow { new(1) for 1 .. 3; jump(); select undef, undef, undef, 0.3 } sub innocent { slow() } innocent()'
	assert_equal "$(fields main:: | cut -d' ' -f3- | head -n 2 | xargs)" '1 main::slow 1 main::land'
	assert_equal "$(fields main::new | cut -d' ' -f3)" 6
	refute_contains "$output" UNFINISHED
}

# Has `stuck`, inside `outer`, wait for a line.
PERL_STUCK='$| = 1; sub stuck { print "ready\n"; <STDIN> } sub outer { stuck() } stuck(); outer(); print "ready\n"; <STDIN>'

@test "perl/calltime: calls that are still running are shown" {
	start_target "$PERL" -e "$PERL_STUCK"
	start_tracer -p "$target" -s perl/calltime
	step
	sleep 0.3
	stop_tracer
	assert_equal "$(top_row 4)" main::stuck
	(($(fields main::outer | head -n 1 | cut -d' ' -f2) >= 300000)) || fail "outer lacks the wait" "$output"
	assert_equal "$(sed '1,/UNFINISHED/d' <<<"$output" | xargs)" '1 main::stuck 1 main::outer'
}

@test "perl/calltime: but not beyond the end of their process" {
	start_target "$PERL" -e "$PERL_STUCK"
	local killed=$target began lived
	start_target "$PERL" -e "$PERL_STUCK"
	start_tracer -p "$target" -p "$killed" -s perl/calltime
	began=${EPOCHREALTIME/./}
	step '' "$killed"
	kill -KILL "$killed"
	reap "$killed"
	lived=$((${EPOCHREALTIME/./} - began))
	sleep 0.3
	stop_tracer
	(($(fields main::outer | head -n 1 | cut -d' ' -f2) <= lived)) || fail "outer outlasted $lived us" "$output"
	assert_contains "$output" UNFINISHED
}

@test "perl/flame: running calls are shown, and --show gives a script that runs alone" {
	"$SDTTRACE" --show perl/flame >flame.d
	start_target "$PERL" -e "$PERL_STUCK"
	start_tracer -p "$target" -s flame.d --format folded
	step
	sleep 0.3
	stop_tracer
	assert_matches "$output" 'main::outer;main::stuck ([3-9][0-9]{5}|[0-9]{7,})'
}

@test "perl/calltime: the table stops at twenty rows, and the metrics keep their names and unit" {
	local program='eval "sub f$_ { } f$_()" for 1 .. 30; sub nap { select undef, undef, undef, 0.1 } nap();'
	trace_command -s perl/calltime -- "$PERL" -e "$program"
	assert_equal "$(fields :: | wc -l)" 20
	assert_matches "${lines[-1]}" '^.1[0-9] more; -x aggrows=0 shows all.$'
	trace_command -s perl/calltime -x aggrows=0 -- "$PERL" -e "$program"
	assert_equal "$(fields main::f | wc -l)" 30

	start_target "$PERL" -e '$| = 1; print "ready\n"; <STDIN>;' -e "$program" -e 'print "ready\n"; <STDIN>'
	start_tracer -p "$target" -s perl/calltime --format prometheus -o metrics
	step
	wait_for_text metrics 'sdttrace_calls_total{key0="main::nap"} 1'
	wait_for_text metrics 'sdttrace_inclusive{key0="main::nap"}'
	local meanwhile
	meanwhile=$(grep main::nap metrics)
	stop_tracer
	assert_equal "$(grep main::nap metrics)" "$meanwhile"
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

# Debian's own modules, whose XS parts suit any threaded build of its Perl's version.
trace_store() {
	PERL5LIB=$(/usr/bin/perl -MConfig -e 'print "$Config{vendorlib}:$Config{vendorarch}"') \
		trace_command "$@" -- "$PERL" "$ROOT/tests/fixtures/perl/store.pl"
}

# bats test_tags=host-only
@test "Mojolicious and Moose: perl/calltime, perl/flame and perl/use" {
	trace_store --strict -s perl/calltime -s perl/flame -s perl/use -x aggrows=0 -x aggsize=64m
	assert_equal "$(fields ' (Store::Cart::tax|main::__ANON__.*)$' | cut -d' ' -f3- | head -n 2 | xargs)" \
		'10 Store::Cart::tax 10 main::__ANON__[store.pl:23]'
	refute_contains "$output" UNFINISHED
	local chains
	chains=$(fields ';Store::Cart::tax ')
	assert_equal "$(wc -l <<<"$chains")" 1
	assert_matches "$chains" '^Mojo::EventEmitter::emit;.*;Mojolicious::_action;main::__ANON__.store.pl:22.;.*;Store::Cart::total;'
	assert_matches "$(fields ' Store/Prices.pm$')" '^([3-9][0-9]{5}|[0-9]{7,}) '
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

@test "perl/use: a file is charged to itself, however it is loaded" {
	local program
	echo 'package Slow; eval "1"; select undef, undef, undef, 0.3; 1' >Slow.pm
	echo 'package Base; 1' >Base.pm
	for program in 'require Slow' 'use parent qw(Base Slow)' 'BEGIN { require Base; require Slow }' 'do "./Slow.pm"' \
		'eval { require Absent }; eval "use Slow"' 'sub load { require Slow; require Base } load()'; do
		trace_command -s perl/use -- "$PERL" -I. -e "$program"
		assert_matches "$(top_row 3)" 'Slow.pm$'
		refute_contains "$output" Absent
	done
}

@test "perl/use: the code after a require is not the file's, or the table says that it is" {
	echo 'select undef, undef, undef, 0.2; 1' >Slow.pm
	echo 1 >Base.pm
	trace_command -s perl/use -- "$PERL" -I. -e 'require Slow; require Base; select undef, undef, undef, 0.6'
	if nm -D "$("$PERL" -e 'print $^X')" | grep -q Perl_pp_leaveeval || [[ ! ${RUNTIMES:-} ]]; then
		assert_equal "$(fields . | cut -d' ' -f3 | xargs)" 'MODULE Slow.pm Base.pm'
	else
		assert_contains "$output" 'charged with the code after it'
	fi
}

@test "perl/cleanup" {
	trace_command -s perl/cleanup -- "$PERL" -e 'sub early { } early(); sub Item::DESTROY { 1 } END { early() }
		our @items = map { bless [], "Item" } 1 .. 30'
	assert_equal "$(top_row 1,2)" '30 DESTRUCT'
	assert_equal "$(fields early)" '1 END main::early'
}

@test "python/calltime" {
	trace_command -s python/calltime -x aggrows=0 -- "$PYTHON" -IS -c "$PYTHON_SLOW"
	assert_call_times '<string>:slow' '<string>:outer' '<string>:quick'
}

@test "python/flame" {
	trace_command -s python/flame --format folded -- "$PYTHON" -IS -c "$PYTHON_SLOW"
	assert_equal "$(heaviest_stack)" '<string>:<module>;<string>:outer;<string>:slow'
}

@test "python/calltime: a trace that starts in mid-call" {
	start_target "$PYTHON" -ISuc '
import time
def nap(): time.sleep(0.1)
def wait(): print("ready"); input()
def middle(): wait(); nap(); time.sleep(0.3); nap()
def outer(): middle()
outer(); wait()'
	trace_step '' -s python/calltime
	local own whole calls
	read -r own whole calls _ <<<"$(fields :middle)"
	((own >= 300000 && whole >= own + 200000 && calls == 1)) || fail "wrong times for middle" "$output"
	read -r own _ <<<"$(fields :outer)"
	((own < whole / 2)) || fail "outer has the time of middle" "$output"
	assert_equal "$(fields :nap | cut -d' ' -f3)" 2
}

# slow_stacks: those of $output that took 50 ms or more.
slow_stacks() {
	awk '$NF >= 50000 { print $1 }' <<<"$output" | grep "$1" | LC_ALL=C sort
}

# assert_python_stacks PYTHON
assert_python_stacks() {
	trace_command -s python/flame --format folded -- "$1" -IS -c 'import time
def numbers():
    for n in range(2): time.sleep(0.05); yield n
def down(n): down(n - 1) if n else [][0]
def nap(): time.sleep(0.05)
first = lambda: time.sleep(0.1)
second = lambda: (
    time.sleep(0.1))
try: down(3)
except IndexError: numbers()
for _ in numbers(): nap()
first(); second()'
	assert_equal "$(slow_stacks '^<string>.*;' | sed 's/<string>://g' | xargs)" \
		'<module>;<lambda>:6 <module>;<lambda>:7 <module>;nap <module>;numbers'
}

@test "python/flame: generators, exceptions and lambdas" {
	assert_python_stacks "$PYTHON"
	# In 3.15, making a generator fires no return.
	[[ ! ${FULL:-} || ${SDTTRACE_GUEST:-} ]] || assert_python_stacks "$("$ROOT/tests/tools/unpack" python-3.15)/usr/bin/python3.15"
}

@test "ruby/flame: enumerators, exceptions and throw" {
	trace_command -s ruby/flame --format folded -- "$RUBY" --disable-gems -e 'TracePoint.new {}.enable
		def nap = sleep(0.05); def down(n) = n.zero? ? Integer("x") : down(n - 1)
		def main
			(down(3) rescue nil); catch(:out) { [1].each { throw :out } }
			numbers = Enumerator.new { |out| 1.times { out << 1 }; out << 2 }
			2.times { numbers.next; nap }; nap; nap
		end; main'
	assert_equal "$(slow_stacks sleep | xargs)" \
		'Object#main;Integer#times;Object#nap;Kernel#sleep Object#main;Object#nap;Kernel#sleep'
}

@test "php/flame: generators, exceptions and closures" {
	cat >app.php <<-'EOF'
		<?php function numbers() { for ($n = 0; $n < 2; $n++) { usleep(50000); yield $n; } }
		function down($n) { $n ? down($n - 1) : throw new Exception; } function nap() { usleep(50000); }
		$first = fn() => usleep(100000);
		$second = fn() => usleep(100000);
		try { down(3); } catch (Exception) {}
		foreach (numbers() as $n) nap();
		$first(); $second();
	EOF
	USE_ZEND_DTRACE=1 trace_command -s php/flame --format folded -- "$PHP" -n app.php
	assert_equal "$(slow_stacks ';' | xargs)" 'main;nap main;numbers main;{closure:app.php:3} main;{closure:app.php:4}'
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
