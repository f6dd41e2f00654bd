#!/usr/bin/env bats
# Profiles of servers that are running already, and what is said when frames cannot be named.
# shellcheck disable=SC2016,SC2154

# bats file_tags=host-only

load ../helpers
load ../runtimes
load ../languages

@test "the slow sub of a Mojolicious pre-fork server comes out on top" {
	local url
	spawn "$STOCK_PERL" -e '$| = 1; do shift; die $@ if $@' "$PLANTED/server.pl" prefork -l http://127.0.0.1 -w 2 \
		-P server.pid >server.out
	wait_for_text server.out 'available at'
	url=$(grep -o 'http://.*' server.out)
	curl -sf --noproxy '*' "$url" >/dev/null
	start_tracer -p "$spawned" --children -s perl/cpu
	curl -sf --noproxy '*' -H 'Connection: close' "$url/?[1-30]" >/dev/null
	stop_tracer
	assert_status 0
	assert_matches "$(fields | sed -n 3p)" '^[0-9.]+% [0-9.]+% Shop::Model::tax /.*/server.pl:8$'
	refute_contains "$stderr" 'are cut'
}

@test "the busy gen_server comes out on top by its name, and an unnamed one by its module" {
	start_target "$STOCK_ERL" +S 2:2 +sbwt none -noshell -pa "$FIXTURES/erlang" -s pricing main
	during 3000 -s erlang/cpu
	assert_equal "$(fields | sed -n '2,3s/.*% //p' | xargs)" 'search pricing:init/1'
	assert_equal "$(top_function)" pricing:lev/2
}

@test "Elixir's names are as its authors write them" {
	trace_command -x nativeframes=off -qn 'syscall::getpid:entry /entityname == "till"/ { jstack(1); }' -- \
		elixir -e 'defmodule Shop.Pricing do
			def score(n), do: n + length(:os.getpid())
		end
		Process.register(self(), :till); Shop.Pricing.score(1)'
	assert_equal "$(frames | head -n 1)" 'Shop.Pricing.score/1 at nofile:2'
}

@test "the middle of an Erlang stack that is 200,000 deep is skipped" {
	trace_command -qn 'syscall::getpid:entry /entityname == "deep"/ { jstack(); }' -- "$STOCK_ERL" -noshell -eval '
		register(deep, self()),
		lists:foldr(fun(_, _) -> os:getpid(), halt() end, 0, lists:seq(1, 200000)).'
	assert_equal "$(frames | sed 's/ at .*//' | grep -C1 skipped)" "\
lists:foldr_1/3
[frames skipped]
lists:foldr_1/3"
	assert_equal "$(frames | tail -n 1)" init:do_boot/3
}

@test "any/cpu shows both kinds of frame" {
	local op=.unknown # a stripped Perl has no names for its ops from 5.38 on
	[[ $(nm -D "$STOCK_PERL") != *Perl_pp_add* ]] || op=Perl_pp_
	start_planted perl
	during shares -s any/cpu --format folded
	assert_matches "$output" '`perl_run;[^ ]*\(main\);main::main;main::shares;main::heavy;main::spin;perl`'"$op"
}

@test "a recording gives the same table, and lines in a profile" {
	start_planted python
	during chain -n 'syscall::getppid:entry { @stacks["key", jstack(), jstack(1)] = sum(4); }' -x nativeframes=off \
		--format json -o run.jsonl
	trace_command --replay run.jsonl -x stacktable -x aggrows=2
	assert_fields "\
4 stacks
100.0% key
SELF TOTAL FUNCTION BUSIEST LINE
100.0% 100.0% planted.Cart.total $PLANTED/$(at total)
0.0% 100.0% planted.<module>
and 6 more"
	trace_command --replay run.jsonl -x lines --format folded
	assert_contains "$output" ";planted.chain at $PLANTED/$(at chain);"
}

@test "a function's probe has the same frames as a system call, also by way of a variable" {
	local direct
	start_planted perl
	stacks_of chain
	direct=$(frames)
	during chain -n 'pid$target:libc:getppid:entry { self->from = jstack(); } syscall::getppid:return { printf("%k", self->from); }'
	assert_contains "$direct" Shop::Model::tax
	assert_equal "$(frames)" "$direct"
}

@test "ustack() has no frames of a language" {
	start_planted perl
	during chain -n 'syscall::getppid:entry { ustack(); @ = count(); jstack(1); }'
	refute_contains "$output" planted.pl
}

@test "another version is named, and gets native frames" {
	local offset
	cp "$PERL_UNTHREADED" perl
	offset=$(gdb -batch -ex 'p/d (long)&PL_version' perl | cut -d' ' -f3)
	printf '\036' | dd of=perl bs=1 seek="$offset" conv=notrunc status=none
	trace_command -qn 'syscall::getppid:entry { jstack(); }' -- ./perl -e 'sub parent { getppid } print parent() < 0'
	assert_contains "$stderr" '/perl is Perl 5.30, which sdttrace cannot read, so its stacks have only native frames'
	assert_contains "$output" '`Perl_pp_getppid'
	refute_contains "$output" parent
}

@test "unnamed frames of a JVM or Node.js get a remedy" {
	trace_command -s any/cpu --format folded -- node -e 'let sum = 0; for (let i = 0; i < 3e8; i++) sum += i;'
	assert_contains "$stderr" --perf-basic-prof
	echo 'class Spin { public static void main(String[] words) {} }' >Spin.java
	trace_command -s any/cpu --format folded -- "$JAVA" -XX:-UsePerfData Spin.java
	assert_contains "$stderr" 'jcmd PID Compiler.perfmap'
}

@test "a command that is held in dlopen gives no samples" {
	local held
	start_tracer -qn 'profile-997 { @[ustack(1)] = count(); } syscall::getppid:entry { printf("%d\n", pid); }' \
		--format text -- "$PYTHON" -c 'import os, time
os.getppid()
while not os.path.exists("go"): time.sleep(0.01)
import _bz2'
	wait_until grep -q . "$tracer_out"
	held=$(head -n 1 "$tracer_out")
	kill -STOP "$tracer"
	touch go
	wait_until has_spun "$held"
	kill -CONT "$tracer"
	wait_tracer
	# A few can fall on the trap itself.
	(($(awk '/_dl_debug_state/ { seen = 1 } seen && $1 + 0 { sum += $1; seen = 0 } END { print sum + 0 }' <<<"$output") < 20))
}

# Whether the process has been in the kernel for 0.3 s, or has been stopped instead.
has_spun() {
	(($(process_field "$1" 15) >= 30)) || [[ $(process_field "$1" 3) == T ]]
}

@test "no sample lies in the kernel's pages for uprobes" {
	local wide
	for wide in on off; do
		trace_command -x wide_nop=$wide -qn 'wide_loop:::turn { @turns = count(); }
			profile-4999 { @[umod(uregs[R_PC])] = count(); }' -- "$FIXTURES/wide_loop"
		assert_contains "$output" wide_loop
		refute_contains "$output" 0x
	done
}

@test "threadname is the thread's, and a script may still have a variable of that name" {
	trace_command -qn 'syscall::getppid:entry { printf("%s %s\n", execname, threadname); }' -- "$PYTHON" -c 'import ctypes, os, threading
threading.Thread(target=lambda: (ctypes.CDLL(None).prctl(15, b"worker"), os.getppid())).start()'
	assert_output 'python3 worker'
	trace_command -qn 'BEGIN { threadname = 7; entityname = 8; printf("%d\n", threadname + entityname); exit(0); }'
	assert_output 15
}
