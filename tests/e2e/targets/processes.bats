# -p: running processes are followed wherever they go, and no other process is touched.

load ../helpers
load ../lifecycle

# bats test_tags=kernels,arm64
@test "every thread counts, and no sibling or vfork child does" {
	start_target ./lifecycle
	local sibling=$target
	start_target ./lifecycle
	start_tracer -qp "$target" -n "$COUNT_HITS"
	step 'threads 1000'
	step 'vfork 5'
	step 'fire 7' "$sibling"
	assert_untouched "$sibling"
	finish_target
	wait_tracer
	assert_fields 4000
}

@test "-p can be repeated, and each process keeps its own name" {
	start_target ./lifecycle
	local first=$target
	start_target ./lifecycle
	start_tracer -qp "$first" -p "$target" -p "$first" -n 'lifecycle:::hit { @[probeprov] = count(); }' \
		-n "lifecycle$target:::hit { @second = count(); }"
	step 'fire 2' "$first"
	finish_target "$first"
	step 'fire 30'
	finish_target
	wait_tracer
	assert_fields "lifecycle$first 2"$'\n'"lifecycle$target 30"$'\n30'
}

@test "a pid in the provider needs no -p, and patches no other process" {
	start_target ./lifecycle
	local sibling=$target
	start_target ./lifecycle
	start_tracer -qn "lifecycle$target:::hit { @ = count(); }"
	step 'fire 3'
	assert_untouched "$sibling"
	stop_tracer
	assert_fields 3
}

@test "a later dlopen is picked up, and the gap is stated" {
	start_target ./lifecycle
	start_tracer -qZp "$target" -n "$COUNT_LIBRARY"
	step 'memfd liblifecycle.so'
	wait_for_text "$tracer_err" 'joined late'
	step 'call 4'
	finish_target
	wait_tracer
	assert_contains "$(xargs <<<"$output")" 'call 4'
}

call_prints() {
	step 'call 1'
	grep -qF "$1" "$tracer_out"
}

@test "a library that replaces one of the same size is picked up, under its own name" {
	cp liblifecycle.so rebuilt.so
	start_target ./lifecycle load=./liblifecycle.so serve
	start_tracer -qZp "$target" -n 'lifecyclelib:rebuilt::call { ustack(1); }'
	tell_target $'unload\nload ./rebuilt.so'
	wait_for_text "$tracer_err" 'joined late'
	await_target
	await_target
	wait_until call_prints "rebuilt.so\`lifecyclelib_call"
}

@test "--file closes that gap" {
	start_target ./lifecycle
	start_tracer -qp "$target" --file liblifecycle.so -n "$COUNT_LIBRARY"
	step 'load ./liblifecycle.so'
	step 'call 4'
	finish_target
	wait_tracer
	assert_fields $'loaded 1\ncall 4'
}

@test "an exec is followed, by whichever thread" {
	cp lifecycle second
	start_target ./lifecycle
	start_tracer -qp "$target" -n 'lifecycle:::hit { @[probemod] = count(); }'
	step 'exec ./second'
	await_enabled
	step 'fire 2'
	step 'thread-exec ./lifecycle'
	await_enabled
	step 'fire 30'
	finish_target
	wait_tracer
	assert_fields $'second 2\nlifecycle 30'
}

@test "a forked child is not traced, and gets its code back" {
	start_target ./lifecycle
	start_tracer -qp "$target" -n "$COUNT_HITS"
	step 'child serve'
	step 'fire 5'
	wait_until state_is 'semaphore 0, clean'
	stop_tracer
	assert_fields ''
	assert_contains "$stderr" 'lifecycle:::hit was attached, but never fired'
	assert_contains "$stderr" '--children adds them'
}

# bats test_tags=kernels
@test "--children covers old and new descendants, and no stranger" {
	start_target ./lifecycle
	local stranger=$target
	start_target ./lifecycle child=serve
	start_tracer -qp "$target" --children -n "$COUNT_HITS" -n 'syscall::exit_group:entry { @exits = count(); }'
	step 'fire 1'
	step 'child child fire 20'
	step 'child fire 300' "$stranger"
	finish_target
	wait_tracer
	assert_fields $'21\n4'
}

@test "-p limits system calls and samples to its process" {
	start_target ./lifecycle
	start_tracer -qp "$target" -n 'syscall:::entry, profile-4999 { @[pid == $target] = max(1); }'
	step 'threads 1000'
	finish_target
	wait_tracer
	assert_fields '1 1'
}

@test "a program in another mount namespace is told from the one at its path here" {
	cp "$FIXTURES/ticker" decoy
	start_target unshare --mount sh -c 'mount --bind lifecycle decoy && exec ./decoy'
	start_tracer -qp "$target" -n "$COUNT_HITS"
	step 'fire 6'
	finish_target
	wait_tracer
	assert_fields 6
}

@test "a deleted program with a space in its name is traced" {
	mv lifecycle 'two words'
	start_target './two words'
	rm 'two words'
	start_tracer -qp "$target" -n 'lifecycle:::hit { @[probemod] = count(); }'
	step 'fire 6'
	finish_target
	wait_tracer
	assert_fields 'two words 6'
}

# Either capability opens /proc/PID/map_files.
list_without_map_files() {
	run --separate-stderr setpriv --bounding-set=-checkpoint_restore,-sys_admin "$SDTTRACE" -lp "$target"
	output=$(awk '$NF == "hit" || $NF == "call" { print $3 }' <<<"$output" | sort -u)
}

@test "without map_files, files are found under the process's root and by its descriptors, and never a namesake" {
	cp "$FIXTURES/ticker" decoy
	cp liblifecycle.so held.so
	start_target unshare --mount sh -c \
		'mount --bind liblifecycle.so decoy && exec ./lifecycle load=./decoy load=./held.so serve 7<held.so'
	list_without_map_files
	assert_output $'decoy\nheld.so\nlifecycle'
	rm lifecycle held.so
	cp "$FIXTURES/ticker" lifecycle
	cp "$FIXTURES/ticker" held.so
	list_without_map_files
	assert_output $'decoy\nheld.so\nlifecycle'
}

# bats test_tags=needs-multi
@test "without map_files, a deleted library is out of reach, and that is said" {
	start_target ./lifecycle load=./liblifecycle.so serve
	rm liblifecycle.so
	run --separate-stderr setpriv --bounding-set=-checkpoint_restore,-sys_admin \
		"$SDTTRACE" -x uprobe_multi=on -qp "$target" -n 'lifecycle*::: {} BEGIN { exit(0); }'
	assert_status 0
	assert_contains "$stderr" "liblifecycle.so (deleted): Operation not permitted"
}

@test "a thread's id is refused with its process's" {
	start_target ./lifecycle leave
	local threads=(/proc/"$target"/task/*)
	[[ ${threads[1]##*/} != "$target" ]] || threads[1]=${threads[0]}
	trace -p "${threads[1]##*/}" -n "$COUNT_HITS"
	assert_status 1
	assert_contains "$stderr" "is a thread of the process with pid $target"
}

@test "two tracers share an lld program, and leave it as it was" {
	start_target "$VARIANTS/lld"
	start_tracer -qp "$target" -n 'lifecycle:::other { @ = count(); }'
	local first=$tracer
	start_tracer -qp "$target" -n 'lifecycle::: { @ = count(); }'
	step other
	stop_tracer "$first"
	assert_fields 1
	step 'fire 10'
	step other
	stop_tracer
	assert_fields 12
	assert_untouched
}

@test "a descendant that starts an lld program gets its semaphores afterwards, and loses them again" {
	cp "$VARIANTS/lld" .
	start_target ./lifecycle
	start_tracer -qp "$target" --children --file lld -n "$COUNT_HITS"
	step 'child exec ./lld'
	await_enabled
	step 'fire 1000'
	stop_tracer
	assert_fields 1000
	assert_contains "$stderr" 'the start is missed'
	assert_untouched
}

# bats test_tags=needs-multi
@test "hundreds of sites need one descriptor" {
	start_target "$FIXTURES/many_sites"
	start_tracer -x uprobe_multi=on -qp "$target" -n 'many_sites::: { @ = count(); }'
	step
	assert_equal "$(grep -l uprobe_multi /proc/"$tracer"/fdinfo/* | wc -l)" 2 # the other is for the hooks on libc
	stop_tracer
	assert_fields 256
}

@test "a kernel provider is refused as such" {
	trace -p $$ -n 'lockstat:::adaptive-block {}'
	assert_status 1
	assert_contains "$stderr" 'the kernel probe lockstat:::adaptive-block is not supported'
}

@test "-i takes the id that -l shows" {
	start_target ./lifecycle
	trace -lp "$target"
	start_tracer -qp "$target" -i "$(awk '$NF == "hit" { print $1; exit }' <<<"$output") { @[probename] = count(); }"
	step 'fire 2'
	finish_target
	wait_tracer
	assert_fields 'hit 2'
}

# The ring for such reports holds 2,730.
# bats test_tags=host-only
@test "execs that overflow a suspended tracer's ring are a gap, and the last program is traced" {
	local chain
	mapfile -t chain < <(yes /usr/bin/env | head -n 3000)
	start_target sh -c 'echo ready && read -r _ && exec "$@"' - "${chain[@]}" ./lifecycle
	start_tracer --strict -qZp "$target" -n "$COUNT_HITS"
	kill -STOP "$tracer"
	step
	kill -CONT "$tracer"
	await_enabled
	step 'fire 4'
	stop_tracer
	assert_status 3
	assert_fields 4
	assert_matches "$stderr" '[0-9]+ reports of execs and library loads were lost'
}
