# Runs that patch or record processes that they did not start: no target, --children with -c, --cgroup, scope=system.

load ../e2e/helpers
load ../e2e/lifecycle

# Under emulation, a search of all the host's programs and libraries takes minutes. The tracer's PATH is bin/.
setup_file() {
	[[ -d /.guest ]] || fail "these tests only run under tests/tools/guest"
	rm -f /etc/ld.so.cache
	printf '#!/bin/sh\nPATH=$PWD/bin exec "%s" "$@"\n' "$SDTTRACE" >"$BATS_FILE_TMPDIR/sdttrace"
	chmod +x "$BATS_FILE_TMPDIR/sdttrace"
	export SDTTRACE=$BATS_FILE_TMPDIR/sdttrace
}

@test "with no target, programs on PATH are traced from their first instruction, as are running ones" {
	mkdir bin
	cp lifecycle bin/later
	start_target ./lifecycle
	start_tracer -qn 'lifecycle:::hit { @[execname] = count(); }'
	bin/later fire=20
	step 'fire 1'
	stop_tracer
	assert_fields $'lifecycle 1\nlater 20'
	assert_untouched
}

@test "a file first seen while tracing is attached then, and so is its replacement" {
	start_tracer -qZn "$COUNT_HITS"
	./lifecycle fire=0
	wait_for_text "$tracer_err" 'joined late'
	./lifecycle fire=20
	cp lifecycle new
	mv new lifecycle
	start_target ./lifecycle
	await_enabled
	step 'fire 300'
	stop_tracer
	assert_fields 320
}

@test "an lld program that starts later gets its semaphores afterwards, and loses them again" {
	cp "$VARIANTS/lld" .
	start_tracer --file lld -qn "$COUNT_HITS"
	start_target ./lld
	await_enabled
	step 'fire 1000'
	stop_tracer
	assert_fields 1000
	assert_contains "$stderr" 'the start is missed'
	assert_untouched
}

@test "Perl's one-liners work with no target, and a perl that starts afterwards" {
	mkdir bin
	ln -s "$PERL" bin/
	start_tracer -qZn '
		:perl::phase-change /copyinstr(arg0) == "END"/ { self->cleaning_up = 1 }
		:perl::sub-entry /self->cleaning_up && copyinstr(arg0) != "END"/ {
			printf("%s::%s at %s line %d\n", copyinstr(arg3), copyinstr(arg0), copyinstr(arg1), arg2) }' -n '
		:perl::phase-change /copyinstr(arg0) == "START"/ { self->interesting = 1 }
		:perl::phase-change /copyinstr(arg0) == "RUN"/ { self->interesting = 0 }
		syscall::: /self->interesting/ { @[probefunc] = count() }
		END { trunc(@, 3) }'
	"$PERL" -Mstrict -Mwarnings -e 'sub foo {} sub bar {} END { foo } bar'
	stop_tracer
	assert_equal "${lines[0]}" 'main::foo at -e line 1'
	assert_equal "${#lines[@]}" 4
	assert_contains "$output" ' lseek '
}

@test "bare -l shows static probes, system calls and timers" {
	mkdir bin
	ln -s /usr/bin/python3 bin/
	start_target ./lifecycle
	trace -l
	output=$(awk '{ print $2, $NF }' <<<"$output")
	for row in 'dtrace BEGIN' 'syscall entry' 'profile tick-1' 'lifecycle hit' 'python gc-start'; do
		assert_contains "$output" "$row"
	done
}

@test "--children holds a command's descendants for files that are new" {
	trace --children -qn "$COUNT_LIBRARY" -n "${COUNT_HITS/@/@hits}" -- \
		/bin/sh -c './lifecycle fire=5 load=./liblifecycle.so call=2; ./lifecycle fire=50 & exit'
	assert_fields $'loaded 1\ncall 2\n55'
	assert_stderr ''
}

@test "--children finds the programs of descendants that end at once" {
	start_target /bin/sh -c 'while echo ready && read -r order; do ./lifecycle "$order"; done'
	start_tracer -qZp "$target" --children -n "$COUNT_HITS"
	step fire=0
	wait_for_text "$tracer_err" 'joined late'
	step fire=5
	finish_target
	wait_tracer
	assert_fields 5
}

@test "-x scope=system lifts the limit, while \$target keeps to one process" {
	start_target ./lifecycle
	local other=$target
	start_target ./lifecycle
	start_tracer -x scope=system -qp "$target" -n "$COUNT_HITS" -n 'lifecycle$target:::hit { @own = count(); }'
	step 'fire 1'
	step 'fire 20' "$other"
	finish_target
	wait_tracer
	assert_fields $'21\n1'
}

@test "--cgroup covers a unit and what is under it, now or later" {
	local unit=/sys/fs/cgroup/system.slice/lifecycle.service
	mkdir -p "$unit/inner"
	start_target ./lifecycle
	local outsider=$target
	start_target ./lifecycle
	echo "$target" >"$unit/cgroup.procs"
	start_tracer --cgroup lifecycle.service -qn "$COUNT_HITS"
	step 'fire 1'
	step 'fire 300' "$outsider"
	sh -c 'echo $$ >"$0/inner/cgroup.procs" && exec ./lifecycle fire=20' "$unit"
	stop_tracer
	assert_fields 21
	trace --cgroup no-such.service -qn "$COUNT_HITS"
	assert_status 1
	assert_contains "$stderr" "'no-such.service' is no cgroup"
}
