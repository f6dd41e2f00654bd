# -c: a command is held for each piece of code that it loads, so that nothing is missed.

load ../helpers
load ../lifecycle

# bats test_tags=kernels
@test "a linked library's constructor is seen" {
	trace -qn "$COUNT_LIBRARY" -- "$VARIANTS/linked" fire=1
	assert_status 0
	assert_fields 'loaded 1'
}

# bats test_tags=kernels,arm64
@test "a library from dlopen is seen from its constructor on, each time that it is loaded" {
	trace -qZn "$COUNT_LIBRARY" -- ./lifecycle load=./liblifecycle.so call=5 unload load=./liblifecycle.so call=2
	assert_fields $'loaded 2\ncall 7'
	assert_stderr ''
}

@test "so it is with each fallback" {
	for option in uprobe_multi=off sleepable=off; do
		trace -x "$option" -qZn "$COUNT_LIBRARY" -- ./lifecycle load=./liblifecycle.so call=5
		assert_fields $'loaded 1\ncall 5'
	done
}

@test "so it is while another tracer closes perf events, which blocks this one in the kernel" {
	start_target "$FIXTURES/many_sites"
	start_tracer -x uprobe_multi=off -qp "$target" -n 'many_sites::: { @ = count(); }'
	start_target "$SDTTRACE" -x uprobe_multi=off -x sleepable=on -o result -qZn "$COUNT_LIBRARY" -- ./lifecycle
	kill -TERM "$tracer"
	wait_for_text "$tracer_err" 'detaching:'
	step 'load ./liblifecycle.so'
	finish_target
	assert_equal "$(xargs <result)" 'loaded 1'
	wait_tracer
}

@test "a provider that is made in a memfd is seen" {
	trace -qZn "$COUNT_LIBRARY" -- ./lifecycle memfd=liblifecycle.so call=3 unload memfd=liblifecycle.so call=3
	assert_fields $'loaded 2\ncall 6'
}

@test "musl's loader holds the command too" {
	trace -qZn "$COUNT_LIBRARY" -n "${COUNT_HITS/@/@hits}" -- \
		"$VARIANTS/musl" fire=9 "load=$VARIANTS/liblifecycle-musl.so" call=5
	assert_fields $'loaded 1\ncall 5\n9'
}

@test "a script is followed through its execs, with no need for -Z" {
	printf '#!/bin/sh\nexec env ./lifecycle "$@"\n' >launch
	chmod +x launch
	trace -qn "$COUNT_HITS" -c './launch fire=7'
	assert_status 0
	assert_fields 7
}

@test "a script that never runs the probes is an error at its end" {
	trace -qn "$COUNT_HITS" -- sh -c './lifecycle fire=7; echo done'
	assert_status 1
	assert_contains "$output" 'done'
	assert_contains "$stderr" 'no probe matches lifecycle:::hit'
	assert_contains "$stderr" '--children adds them'
}

@test "an exec by a second thread is followed" {
	trace -qn "$COUNT_HITS" -- ./lifecycle fire=1 thread-exec=./lifecycle <<<$'fire 10\nload ./liblifecycle.so\nfire 100'
	assert_equal "$(tail -n 1 <<<"$output" | xargs)" 111
}

# bats test_tags=kernels
@test "semaphores that share a page with RELRO are raised in time" {
	for variant in lld mold static-lld stripped-lld; do
		trace -qn 'lifecycle::: { @ = count(); }' -- "$VARIANTS/$variant" fire=1000 other
		assert_fields 1001
		assert_stderr ''
	done
	trace -qZn "$COUNT_LIBRARY" -- ./lifecycle "load=$VARIANTS/liblifecycle-lld.so" call=5 unload \
		"load=$VARIANTS/liblifecycle-lld.so" call=5
	assert_fields $'loaded 2\ncall 10'
}

@test "and again when such a program execs itself" {
	trace -qn "$COUNT_HITS" -- "$VARIANTS/lld" fire=1 "exec=$VARIANTS/lld" <<<'fire 10'
	assert_equal "$(tail -n 1 <<<"$output" | xargs)" 11
}

@test "other threads do not notice that one is held" {
	trace -x sleepable=on -qZn "$COUNT_LIBRARY" -- ./lifecycle churn=./liblifecycle.so
	assert_fields $'sum 38500, interrupted 0\nloaded 100\ncall 1000'
}

@test "several commands run together, and \$target is the first" {
	trace -qn 'lifecycle:::hit { @[pid == $target] = count(); }' -c './lifecycle fire=2' -c './lifecycle fire=30'
	assert_fields $'1 2\n0 30'
}

@test "--user runs the command unprivileged" {
	chmod a+rx "$BATS_RUN_TMPDIR" .
	trace --user nobody -qn 'lifecycle:::hit { @[uid] = count(); }' -- ./lifecycle fire=3
	assert_fields "$(id -u nobody) 3"
	trace --user 54321 -qn 'lifecycle:::hit { @[uid, gid] = count(); }' -- ./lifecycle fire=3
	assert_fields '54321 54321 3'
	trace --user no-such-user -qn "$COUNT_HITS" -- ./lifecycle fire=3
	assert_status 1
	assert_contains "$stderr" "there is no user 'no-such-user'"
}

@test "a command that drops its privileges itself is still held" {
	chmod a+rx "$BATS_RUN_TMPDIR" .
	trace -qn "$COUNT_HITS" -- setpriv --reuid=65534 ./lifecycle fire=3
	assert_fields 3
	cp "$VARIANTS/static-lld" .
	trace -qn "$COUNT_HITS" -- setpriv --reuid=65534 ./static-lld fire=3
	assert_fields 3
}

@test "a command whose library is missing is reported" {
	cp "$VARIANTS/linked" .
	trace -qn "$COUNT_HITS" -- ./linked
	assert_status 1
	assert_contains "$stderr" './linked ended before it could be traced'
}

@test "the command inherits no descriptor, limit or blocked signal of the tracer's" {
	local show='ls /proc/$$/fd; ulimit -n; exec grep -E "Sig(Blk|Ign)" /proc/self/status'
	ulimit -Sn 512
	run --separate-stderr timeout "$PATIENCE" sh -c "$show"
	local expected=$output
	trace -qn 'BEGIN {}' -- sh -c "$show"
	assert_output "$expected"
}

# bats test_tags=needs-multi
@test "CAP_BPF and CAP_PERFMON are enough for uprobe_multi, and a refusal names what more is needed" {
	local caps=-all,+bpf,+perfmon
	cp "$SDTTRACE" .
	chmod a+rx "$BATS_RUN_TMPDIR" .
	local limited=(setpriv --reuid=65534 --regid=65534 --clear-groups --inh-caps="$caps" --ambient-caps="$caps")
	run --separate-stderr "${limited[@]}" ./sdttrace -x uprobe_multi=on -qZn "$COUNT_LIBRARY" -- ./lifecycle load=./liblifecycle.so call=3
	assert_fields $'loaded 1\ncall 3'
	run --separate-stderr "${limited[@]}" ./sdttrace -x uprobe_multi=off -qn "$COUNT_HITS" -- ./lifecycle fire=3
	assert_status 1
	assert_contains "$stderr" 'CAP_SYS_ADMIN'
}

# bats test_tags=host-only
@test "a run leaves its links to the kernel, unless 16 sets are waiting already" {
	local waiting fill_backlog='import socket, subprocess, sys
places = [socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) for _ in range(int(sys.argv[1]))]
for number, place in enumerate(places):
    place.bind(f"\0sdttrace-closing-{number}")
sys.exit(subprocess.call(sys.argv[2:]))'
	for waiting in 15 16; do
		unshare --net python3 -c "$fill_backlog" "$waiting" \
			strace -qq -e trace=sendmsg -o "calls-$waiting" "$SDTTRACE" -qn 'BEGIN {}' -- true
	done
	assert_contains "$(<calls-15)" SCM_RIGHTS
	refute_contains "$(<calls-16)" SCM_RIGHTS
}
