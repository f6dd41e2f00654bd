#!/usr/bin/env bats
# Lines and inlined calls in stacks, and the places that names come from.
# shellcheck disable=SC2016 # the backquotes are part of frames' names
# bats file_tags=host-only

load ../helpers

DWARF=$FIXTURES/dwarf
SOURCES=$ROOT/tests/fixtures/lines
STACK='syscall::getppid:entry { @[ustack()] = count(); }'

# The frames that have no module of a library, on one line, with no module, offset or folder.
own_frames() {
	grep '`' <<<"$output" | grep -v '\.so' | sed -E 's/^[^`]*`//; s/\+0x[0-9a-f]+//; s/ at .*\// at /' | paste -sd ';'
}

# place SOURCE COMMENT: where the line with that comment is.
place() {
	echo "at $1:$(grep -n "// $2\$" "$SOURCES/$1" | cut -d: -f1)"
}

# assert_lines SOURCE LEAF INNER OUTER MAIN
assert_lines() {
	assert_contains "$(own_frames)" "$2 $(place "$1" leaf);$3 $(place "$1" inner) [inlined];$4 $(place "$1" outer);$5 $(place "$1" main)"
}

assert_c_lines() {
	assert_lines lines.c leaf inner outer main
}

@test "C from gcc, in compressed DWARF 4, and from clang" {
	for compiler in gcc gcc4 clang; do
		trace -x lines -qn "$STACK" -c "$DWARF/lines-$compiler"
		assert_c_lines
	done
	assert_contains "$output" ' at tests/fixtures/lines/lines.c:'
}

@test "C++, Rust and Go" {
	trace -x lines -qn "$STACK" -c "$DWARF/lines-g++"
	assert_lines lines.cc 'app::leaf()' 'app::Job::inner()' 'app::outer()' main
	trace -x lines -qn "$STACK" -c "$DWARF/lines-rust"
	assert_lines lines.rs lines::leaf lines::inner lines::outer lines::main
	trace -x lines -qn "$STACK" -c "$DWARF/lines-go"
	assert_lines lines.go main.leaf main.inner main.outer main.main
}

@test "every format has the lines, and a recording gives the same again" {
	trace -x lines -qn "$STACK" --format json -o run.jsonl -c "$DWARF/lines-gcc"
	for format in text folded; do
		trace -x lines -qn "$STACK" --format "$format" -c "$DWARF/lines-gcc"
		live=$output
		trace --replay run.jsonl --format "$format"
		assert_output "$live"
	done
	assert_contains "$output" "\`inner $(place lines.c inner | sed 's|at |&tests/fixtures/lines/|') [inlined];lines-gcc\`leaf at "
	trace --replay run.jsonl --format flamegraph
	assert_contains "$output" "$(place lines.c inner | cut -c4-) [inlined]"
	trace --replay run.jsonl --format pprof -o profile
	HOME=$PWD run -0 go tool pprof -lines -traces profile
	assert_contains "$output" " inner tests/fixtures/lines/$(place lines.c inner | cut -c4-)"
}

@test "ufunc() merges lines, and uaddr() shows them" {
	trace -x lines -qn 'pid$target:a.out:leaf:entry { ufunc(ucaller); printf("\n"); uaddr(ucaller - 1); }' -c "$DWARF/lines-gcc"
	assert_equal "$(own_frames | tr -d ' ')" "outer;outer$(place lines.c outer | tr -d ' ')"
}

# split PROGRAM: leaves it stripped, beside PROGRAM.debug.
split() {
	objcopy --only-keep-debug --compress-debug-sections "$1" "$1.debug"
	strip "$1"
}

@test "a debug file that is known by its checksum, and one that dwz has shared" {
	gcc -O2 -g -Wl,--build-id=none -o one "$SOURCES/lines.c"
	cp one two
	dwz -m shared.debug -M shared.debug one two
	split one
	objcopy --add-gnu-debuglink=one.debug one
	trace -x lines -qn "$STACK" -c ./one
	assert_c_lines
	rm shared.debug
	trace -x lines -qn "$STACK" -c ./one
	assert_equal "$(own_frames)" 'leaf;outer;main;_start'
	assert_contains "$stderr" 'the part that dwz has moved to another file is missing'
	echo >>one.debug
	trace -x lines -qn "$STACK" -c ./one
	refute_contains "$output" leaf
	assert_contains "$stderr" "$PWD/one has no DWARF, so its frames have no lines"
}

@test "MiniDebugInfo names frames and functions" {
	cp "$DWARF/lines-gcc" mini
	objcopy --only-keep-debug mini symbols
	strip --strip-debug symbols
	xz symbols
	strip mini
	objcopy --add-section .gnu_debugdata=symbols.xz mini
	trace -qn 'pid$target:a.out:leaf:entry { ustack(); }' -c ./mini
	assert_equal "$(own_frames)" 'leaf;outer;main;_start'
}

@test "a stripped Go program has its names, and the right caller at an entry" {
	for program in lines-go lines-go-pie; do
		strip -o stripped "$DWARF/$program"
		trace -qn 'pid$target:a.out:main.leaf:entry { ustack(); }' -c ./stripped
		assert_equal "$(own_frames)" 'main.leaf;main.outer;main.main;runtime.main;runtime.goexit'
		refute_contains "$output" '[stack cut]'
	done
}

@test "debuginfod is asked for what is needed, and for nothing else" {
	cp "$DWARF/lines-gcc" served
	split served
	id=$(readelf -n served | awk '/Build ID/ { print $3 }')
	mkdir -p "buildid/$id"
	mv served.debug "buildid/$id/debuginfo"
	spawn python3 "$ROOT/tests/fixtures/debuginfod.py" "$PWD" >port 2>requests
	wait_until test -s port
	export DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
	DEBUGINFOD_URLS=http://127.0.0.1:$(<port)
	trace -qn 'syscall::getppid:entry { @ = count(); }' -c ./served
	assert_fields 1
	assert_equal "$(<requests)" ''
	trace -x lines -qn 'pid$target:a.out:leaf:entry { @calls = count(); }'"$STACK" -c ./served
	assert_c_lines
	assert_equal "$(grep -c "$id" requests)" 1
}

@test "a frame with no name has its offset in the file, with section headers or without" {
	gcc -O2 -fno-pie -no-pie -o bare "$SOURCES/lines.c"
	after_call=$(objdump -d bare | grep -A1 'call.*<leaf>' | awk 'END { print $1 + 0 ? $1 : "" }' | tr -d :)
	offset=$(printf '0x%x' $((0x$after_call - 0x400000)))
	strip bare
	trace -qn "$STACK" -c ./bare
	whole=$(own_frames)
	assert_matches "$whole" "^0x[0-9a-f]+;$offset;0x[0-9a-f]+;0x[0-9a-f]+\$"
	# e_shoff, e_shnum and e_shstrndx
	head -c 8 /dev/zero | dd of=bare bs=1 seek=40 conv=notrunc status=none
	head -c 4 /dev/zero | dd of=bare bs=1 seek=60 conv=notrunc status=none
	trace -qn "$STACK" -c ./bare
	assert_equal "$(own_frames)" "$whole"
	refute_contains "$output" '[stack cut]'
}

@test "many frames with no name bring the package that would name them" {
	trace -qn 'syscall::getppid:entry, syscall::write:entry { ustack(); }' -- bash -c 'f() { (($1)) && f $(($1 - 1)); echo; }; f 9'
	assert_matches "$stderr" '[0-9]+% of the frames have no name, because /usr/bin/bash is stripped'$'\n''  install bash-dbgsym'
}

@test "a walk passes musl's signal frame" {
	musl-gcc -O2 -D_GNU_SOURCE -static -s -idirafter "/usr/include/$(gcc -print-multiarch)" -o stripped "$ROOT/tests/fixtures/trapper.c"
	musl-gcc -O2 -D_GNU_SOURCE -idirafter "/usr/include/$(gcc -print-multiarch)" -o dynamic "$ROOT/tests/fixtures/trapper.c"
	trace -qn 'trapper:::caught { ustack(); }' -c ./dynamic
	assert_matches "$(own_frames)" '^handler;trap;main'
	trace -qn 'trapper:::caught { trace(ustackdepth >= 4); }' -c ./stripped
	assert_fields 1
}

@test "a walk passes vfork(), which holds its return address in a register" {
	trace -qn 'syscall::vfork:entry { ustack(); }' -c "$FIXTURES/trapper vfork"
	assert_equal "$(own_frames | sed 's/\.isra\.0//')" 'spawn;main;_start'
}

@test "any/leaks names each planted leak, with its exact bytes" {
	trace -s any/leaks -c "$FIXTURES/leaker"
	assert_status 0
	assert_equal "$(grep -A1 'allocated from' <<<"$output" | grep -v '^--' | sed -E 's/,.*//; s/.*`//; s/\+.*//' | paste -d ' ' - - | grep 'lose\|tidy\|main')" \
		'300000 bytes in 1 blocks lose_grown
24000 bytes in 1000 blocks lose_small
1111 bytes in 1 blocks lose_aligned
700 bytes in 1 blocks lose_zeroed
55 bytes in 1 blocks lose_despite_realloc'
	trace -s any/leaks --format folded -c "$FIXTURES/leaker"
	assert_contains "$output" $'leaker`main;leaker`lose_small 24000\n'
}

@test "a function that the kernel cannot probe is skipped, and the others fire" {
	for instruction in 'inb %dx, %al' 'rep insb' 'cli' 'lock addw $1, (%rdi)' '.byte 0xf3, 0x2e, 0x90' 'mov %eax, %ss'; do
		printf '.text\n.type f_bad, @function\nf_bad: %s; ret\n.size f_bad, . - f_bad\n' "$instruction" >bad.s
		gcc -O2 -Wa,--noexecstack -Dleaf=f_leaf -o bad bad.s "$SOURCES/lines.c"
		trace -qn 'pid$target:a.out:f_*:entry { trace(probefunc); }' -c ./bad
		assert_fields f_leaf
		assert_contains "$stderr" 'the kernel cannot probe its first instruction'
	done
}
