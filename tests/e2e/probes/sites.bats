#!/usr/bin/env bats
# Sites and their arguments: the output of many toolchains, notes written by hand, and bad files.
# shellcheck disable=SC2016 # $target is D's

load ../helpers

TOOLCHAINS=$FIXTURES/toolchains

PORTABLE='
operands:::narrow { printf("%s %d %d %d %d %d %d\n", probefunc, arg0, arg1, arg2, arg3, arg4, arg5); }
operands:::wide { printf("%d %u\n", arg0, arg1); }
operands:::twelve { printf("%d %d %d %d %d %d %d %d %d %d %d %d\n",
	arg0, arg1, arg2, arg3, arg4, arg5, arg6, arg7, arg8, arg9, arg10, arg11); }
operands:::indexed { printf("%d %d %s\n", arg0, arg1, copyinstr(arg2)); }
operands:::exported { printf("%d %d %d\n", arg0, arg1, arg2); }'
PORTABLE_VALUES='in_registers -128 255 -32768 65535 -2147483648 4294967295
in_memory -128 255 -32768 65535 -2147483648 4294967295
-9223372036854775808 18446744073709551615
as_constants -128 255 -32768 65535 -2147483648 4294967295
1 -2 3 -4 5 -6 7 -8 9 -10 11 -12
16 9 text
0 25 -32768'
PRIVATE='operands:::private { printf("%d\n", arg0); }'
THREAD='operands:::local-to-thread { printf("%d %d\n", arg0, arg1); }'

# check_builds SCRIPT EXPECTED VARIANT...: one tracer runs them all, and each one's lines must be as expected.
check_builds() {
	local variant commands=()
	for variant in "${@:3}"; do
		commands+=(-c "$TOOLCHAINS/$variant")
	done
	trace -q "${commands[@]}" -n "${1//printf(\"/printf(\"%s: \", probemod); printf(\"}"
	assert_status 0
	for variant in "${@:3}"; do
		assert_equal "$(sed -n "s/^$variant: //p" <<<"$output")" "$2" || fail "in $variant" "$stderr"
	done
}

check_all_values() {
	check_builds "$PORTABLE $PRIVATE $THREAD" "$PORTABLE_VALUES"$'\n-60\n-70 71' "$@"
}

@test "gcc and clang give the same values at every level of optimisation" {
	check_all_values {gcc,clang}-O{0,1,2,3}
}

@test "gold, lld and mold, with semaphores" {
	check_all_values gcc-gold gcc-lld gcc-mold clang-lld
}

@test "not PIE, static, static PIE, LTO, kept labels and musl" {
	check_all_values gcc-labels gcc-fixed clang-fixed gcc-static gcc-staticpie gcc-lto clang-lto-lld musl musl-static
}

@test "sites that --gc-sections discarded are skipped, and the others fire" {
	check_all_values gcc-collected gcc-collected-lld gcc-collected-mold
	assert_contains "$stderr" 'the linker discarded its function'
}

# bats test_tags=kernels
@test "32-bit x86" {
	check_builds "$PORTABLE $PRIVATE" "$PORTABLE_VALUES"$'\n-60' gcc-i386 gcc-i386-fixed clang-i386
	trace -qn 'operands:::wide { trace(arg0); }' -c "$TOOLCHAINS/gcc-i386-O0"
	assert_status 1
	assert_contains "$stderr" 'a pair of registers'
}

# bats test_tags=kernels,arm64
@test "values of every width, in registers, in memory and as constants" {
	trace -qn "${PORTABLE%%operands:::indexed*}" -c "$FIXTURES/operands"
	assert_output "$(head -n 5 <<<"$PORTABLE_VALUES")"
}

@test "a stripped program's exported variables are read, and its static ones refused" {
	check_builds "$PORTABLE" "$PORTABLE_VALUES" gcc-stripped
	trace -qn "$PRIVATE" -c "$TOOLCHAINS/gcc-stripped"
	assert_status 1
	assert_contains "$stderr" 'the symbol private_value was stripped'
}

@test "a stripped lld program has fewer spare instructions than semaphores, and misses nothing" {
	strip -o stripped "$TOOLCHAINS/gcc-lld"
	trace -qn "${PORTABLE%operands:::exported*}" -c ./stripped
	assert_output "$(sed -E '$d; s/^[a-z_]+ / /' <<<"$PORTABLE_VALUES")"
}

# bats test_tags=host-only
@test "a debug file gives back functions and static variables, but only its own program's" {
	for build_id in sha1 none; do
		gcc -O2 -Wl,--build-id="$build_id" -o program "$ROOT/tests/fixtures/operands.c"
		objcopy --only-keep-debug program program.debug
		objcopy --strip-all --add-gnu-debuglink=program.debug program
		trace -qn 'operands:::private { printf("%s %d\n", probefunc, arg0); }' -c ./program
		assert_output 'by_symbol -60'
		objcopy --only-keep-debug "$TOOLCHAINS/gcc-O0" program.debug
		trace -qn 'operands:::private { printf("[%s]\n", probefunc); }' -c ./program
		assert_output '[]'
	done
}

# bats test_tags=host-only
@test "a debug file is found by build id, under the process's own root" {
	local folder=root/usr/lib/debug/.build-id/12
	mkdir -p "$folder"
	gcc -O2 -static -Wl,--build-id=0x12345678 -o whole "$ROOT/tests/fixtures/operands.c"
	objcopy --only-keep-debug whole "$folder/345678.debug"
	strip -o root/program whole
	start_target chroot root /program wait
	start_tracer -qp "$target" -n 'operands:::private { printf("%s %d\n", probefunc, arg0); }'
	step
	stop_tracer
	assert_output 'by_symbol -60'
}

@test "two static variables of one name are never guessed between" {
	trace -qn "$PRIVATE" -c "$TOOLCHAINS/gcc-namesake"
	assert_status 1
	assert_contains "$stderr" 'private_value is ambiguous'
}

@test "high bytes, operands with no size, thread-local data, floats and wide structs" {
	trace -qc "$FIXTURES/odd_sites" -n '
		odd:::registers { printf("%x %d %x %d %d\n", arg0, arg1, arg2, arg3, arg4); }
		odd:::thread { printf("%d\n", arg0); }
		odd:::triple { printf("%d %d %d\n", *(long *)copyin(arg0, 8), arg1, arg2); }
		odd:::real { printf("%x %x\n", arg0, arg1); }
		odd:::constant { printf("%d %u %d %d\n", arg0, arg1, arg2, arg3); }'
	assert_output <<-EOF
		88 -120 55668899 -30567 -5
		-77
		11 22 33
		4004000000000000 bfd0000000000000
		-9223372036854775808 18446744073709551615 -1 255
	EOF
}

@test "an unreadable operand fails only a script that reads it" {
	trace -qn 'odd:::mixed { printf("%d %d\n", arg0, arg5); }' -c "$FIXTURES/odd_sites"
	assert_output '1 6'
	trace -qn 'odd:::mixed { trace(arg1); }' -c "$FIXTURES/odd_sites"
	assert_status 1
	assert_contains "$stderr" '%xmm0 is a floating-point or vector register'
}

@test "each site has its own semaphore, wherever prelink or the linker left it" {
	trace -qn 'odd:::twin, odd:::prelinked, odd:::baseless { printf("%d ", arg0); }' -c "$FIXTURES/odd_sites"
	assert_fields '1 2 3 4'
}

# bats test_tags=kernels
@test "only a plain nop in executable code is attached to" {
	trace -qn 'odd:::on_*, odd:::discarded, odd:::in_bss, odd:::before_* { printf("%s %d\n", probename, arg0); }' -Z \
		-c "$FIXTURES/odd_sites"
	assert_output $'before_nop5 5\nbefore_nop10 11'
	assert_contains "$stderr" '5-byte nop'
	assert_contains "$stderr" 'is not a nop'
	assert_contains "$stderr" 'not in executable code'
	assert_contains "$stderr" 'not in writable bytes'
}

@test "a program that was replaced while running is traced as it was" {
	cp "$TOOLCHAINS/gcc-O2" 'old build'
	start_target './old build' wait
	cp "$FIXTURES/ticker" new && mv new 'old build'
	start_tracer -qp "$target" -n 'operands:::private { printf("%s %d\n", probemod, arg0); }'
	step
	stop_tracer
	assert_output 'old build -60'
}

make_bad_files() {
	mkfifo fifo
	ln -s loop loop
	mkdir folder
	: >empty
	echo '#!/bin/sh' >script
	head -c 3000 "$FIXTURES/ticker" >truncated
	head -c 64 "$FIXTURES/ticker" >huge
	# A count of 0 sections means that the real one is too large for the header.
	printf '\0\0' | dd of=huge bs=1 seek=60 conv=notrunc status=none
	truncate -s 1T huge
	gcc -c -o unlinked "$ROOT/tests/fixtures/ticker.c"
}

# bats test_tags=host-only
@test "a bad file gets an error that says what it is" {
	make_bad_files
	while read -r file message; do
		trace -l --file "$file"
		assert_status 1
		assert_contains "$stderr" "$message"
	done <<-EOF
		fifo not a regular file
		folder not a regular file
		/dev/zero not a regular file
		loop Too many levels of symbolic links
		absent No such file
		empty not an ELF file
		script not an ELF file
		truncated is truncated
		huge is damaged
		unlinked link it first
	EOF
}

@test "a search of the machine skips bad files" {
	make_bad_files
	cp "$FIXTURES/odd_sites" good
	PATH=$PWD:$PATH trace -l -n 'odd:good::plain'
	assert_status 0
	assert_matches "$output" 'odd +good +main +plain'
}
