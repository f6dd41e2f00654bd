#!/usr/bin/env bats
# jstack() on stock runtimes that are running already. tests/tools/run-languages repeats this for other versions.
# shellcheck disable=SC2016,SC2154

load ../helpers
load ../languages

# bats test_tags=kernels,arm64
@test "python: a chain through a C callback, frame for frame" {
	start_planted python
	# In ERROR, the calls nest as deep as older kernels allow.
	stacks_of chain -n 'ERROR { jstack(); }'
	assert_equal "$(frames '`(getppid|qsort_r|Py_BytesMain)$' | sed 's/.*`//')" "\
getppid
planted.Cart.total at $(at total)
planted.Cart.__init__ at $(at init)
planted.carts at $(at carts)
planted.compare at $(at compare)
planted.chain.<locals>.<lambda>[$(at lambda)] at $(at lambda)
qsort_r
planted.chain at $(at chain)
planted.main at $(at main)
planted.<module> at $(at module)
Py_BytesMain"
	assert_stderr ''
}

@test "python: recursion is collapsed, and the root is reached" {
	start_planted python
	stacks_of deep
	assert_equal "$(frames | cut -d' ' -f1 | xargs)" \
		'planted.down planted.up planted.down planted.deep planted.main planted.<module>'
}

@test "python: so is a cycle of twelve functions, wherever their code lies" {
	trace --strict -qn 'syscall::getppid:entry { jstack(); }' -- "$STOCK_PYTHON" -c '
import os, random, sys
sys.setrecursionlimit(20000)
random.seed(1)
for _ in range(10):
    for n in range(12):
        padding = "x = 1; " * random.randrange(100)
        exec(f"def f{n}(depth): {padding}return f{(n + 1) % 12}(depth - 1) if depth else os.getppid()")
    f0(12000)'
	assert_status 0
	assert_equal "$(frames | cut -d' ' -f1 | sed 's/.*\.//' | xargs -n 14 | uniq -c | xargs)" "10 f0 $(echo f{11..0}) <module>"
}

@test "python: code that exec() has made and freed keeps its name" {
	start_planted python
	stacks_of evals
	assert_equal "$(frames | grep made)" "\
made.first at made.py:2
made.später at made.py:2
made.третий at made.py:2"
}

@test "python: a thread has its own frames" {
	start_planted python
	stacks_of thread
	assert_equal "$(frames | cut -d' ' -f1 | xargs)" \
		'planted.Cart.total planted.Cart.__init__ threading.Thread.run threading.Thread._bootstrap_inner threading.Thread._bootstrap'
}

@test "python: python/cpu measures a planted split" {
	start_planted python
	during shares -s python/cpu -x aggrows=0
	assert_share planted.heavy 70
	assert_share planted.light 30
	assert_equal "$(top_function)" planted.spin
}

@test "python: a frame that is scribbled on cuts the stack" {
	start_planted python
	during scribble -n 'syscall::getppid:entry { @[jstack()] = count(); }' -x nativeframes=off --format folded
	assert_equal "$(awk '/^\[stack cut\].*planted.victim/ { cut += $NF } END { print cut }' <<<"$output")" 150
	assert_contains "$stderr" '100% of the stacks are cut'
	finish_target
}

@test "perl: a chain through XS and magic, frame for frame" {
	start_planted perl
	stacks_of chain
	assert_equal "$(frames '`(getppid|Perl_mg_get|perl_run)$|^Util.so' | sed 's/^Util.so`.*/XS/; s/.*`//' | uniq)" "\
getppid
Shop::Model::tax at $(at tax)
Shop::Model::FETCH at $(at fetch)
Perl_mg_get
main::price at $(at price)
main::__ANON__[$(at closure)] at $(at closure)
XS
main::chain at $(at chain)
main::main at $(at main)
(main) at $(at file)
perl_run"
	assert_stderr ''
}

@test "perl: recursion is collapsed, and the root is reached" {
	start_planted perl
	stacks_of deep
	assert_equal "$(frames | cut -d' ' -f1 | xargs)" 'main::down main::up main::down main::deep main::main (main)'
}

@test "perl: subs that eval has made and freed keep their names" {
	start_planted perl
	stacks_of evals
	assert_equal "$(frames | grep made)" "$(printf 'main::%s at made.pl:2\n(eval) at made.pl:3\n' first später третий)"
}

@test "perl with threads: a thread has its own frames" {
	start_planted perl
	stacks_of thread
	assert_equal "$(frames)" "Shop::Model::tax at $(at tax)"
}

@test "perl: perl/cpu measures a planted split" {
	start_planted perl
	during shares -s perl/cpu -x aggrows=0
	assert_share main::heavy 70
	assert_share main::light 30
	assert_equal "$(top_function)" main::spin
}

@test "perl: a sub that is scribbled on has no name, or cuts the stack" {
	start_planted perl
	during scribble -n 'syscall::getppid:entry { @[jstack()] = count(); }' -x nativeframes=off --format folded
	assert_equal "$(awk '/^\[stack cut\]/ { cut += $NF } /main::victim.*tax/ { all += $NF } END { print cut, all }' <<<"$output")" '50 150'
	finish_target
}

erlang_chain() {
	stacks_of chain
	assert_equal "$(frames '`getpid$' | sed '/^init:/d; s/ at lists.erl:[0-9]*$//')" "\
libc.so.6\`getpid
planted:mark/0 at $(at mark)
planted:tax/1 at $(at tax)
planted:'-chain/0-fun-0-'/2[$(at fun)] at $(at fun)
lists:foldl/3
planted:chain/0 at $(at chain)
planted:steps/0 at $(at steps)"
	refute_contains "$stderr" 'cannot read'
}

@test "erlang: a chain, frame for frame" {
	start_planted erlang
	erlang_chain
}

@test "erlang: the same with frame pointers" {
	start_planted erlang +JPperf true
	rm -f "/tmp/perf-$target.map" "/tmp/jit-$target.dump"
	step chain # loading a module calls getpid() now
	erlang_chain
}

@test "erlang: a comprehension 5,000 deep reaches its root" {
	start_planted erlang
	stacks_of deep
	assert_equal "$(frames | sed '/^init:/d; s/[[ ].*//')" "\
planted:mark/0
planted:'-deep/0-lc\$^0/1-0-'/1
planted:deep/0
planted:steps/0"
}

@test "erlang: modules that are loaded and purged keep their names" {
	start_planted erlang
	stacks_of reload
	assert_equal "$(frames | grep made)" "\
made:first/0 at made.erl:7
made:other/0 at made.erl:7
Shop.Pricing.score/0 at made.erl:7"
}

@test "erlang: a dirty NIF has the frames and the name of its process" {
	start_planted erlang
	during dirty -n 'syscall::mkdir:entry { printf("%s %s", entityname, threadname); jstack(); }'
	assert_matches "${lines[0]}" '^planted .*(dirty_io|dios)'
	assert_equal "$(frames | sed '1d; /^init:/d; s/ .*//' | xargs)" \
		'prim_file:make_dir_nif/1 prim_file:make_dir/1 planted:dirty/0 planted:steps/0'
}

@test "erlang: a system call knows its process, its name, its mailbox and its self->" {
	local pids
	start_planted erlang
	during names -n 'syscall::getpid:entry {
		printf("%s %s %s %d %d\n", entity, entityname, entitynameof(entity), mailboxlen, ++self->calls); }'
	mapfile -t pids <<<"$reply"
	assert_output "\
${pids[0]} till till 1 1
${pids[1]} lists:foreach/2 lists:foreach/2 2 1
${pids[1]} lists:foreach/2 lists:foreach/2 2 2
${pids[2]} lists:map/2 lists:map/2 3 1
${pids[2]} lists:map/2 lists:map/2 3 2
${pids[2]} lists:map/2 lists:map/2 3 3"
}

@test "erlang: with entities off, a pid can still be named" {
	start_planted erlang
	during chain -x entities=off -n 'syscall::getpid:entry { printf("[%s] %s", entity, entitynameof("<0.0.0>")); }'
	assert_output '[] init'
}

# Under emulation, loading code takes a tenth of the samples.
# bats test_tags=host-only
@test "erlang: erlang/cpu measures a planted split" {
	start_planted erlang
	during shares -s erlang/cpu -x aggrows=0
	assert_share planted:heavy/0 70
	assert_share planted:light/0 30
	assert_equal "$(top_function)" planted:spin/1
	assert_matches "${lines[1]}" '%  planted$'
}

@test "erlang: a collection is marked, under its process and its function" {
	start_planted erlang
	during collect -s erlang/cpu --format folded
	assert_matches "$(awk '{ print $NF, $0 }' <<<"$output" | sort -n | tail -n 1)" \
		'^[0-9]+ planted;.*planted:steps/0.*;\[gc\] [0-9]+$'
}

@test "erlang: erlang/top has the time of a process that collects" {
	start_planted erlang
	during collect -s erlang/top
	awk '$2 == "planted" { cpu += $3; gc += $4 } END { exit !(gc > cpu / 2 && gc <= cpu) }' <<<"$output" || fail "$output"
}

@test "erlang: a process that is scribbled on has a cut stack" {
	start_planted erlang
	during scribble -n 'syscall::getppid:entry { @[entityname, jstack()] = count(); }' --format folded
	assert_equal "$(awk '{ all += $NF } END { print all }' <<<"$output")" 200
	assert_contains "$output" '[stack cut]'
	step chain
}
