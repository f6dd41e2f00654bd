#!/usr/bin/env bats
# Providers of one's own: -h, -G, <sdttrace/probe.h>, and the declarations that travel in the binary.
# bats file_tags=host-only

load ../helpers

SOURCES=$ROOT/tests/fixtures/provider
STRICT=(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Werror -I. "-I$ROOT/include")
ORDERS='store:::order-start { self->item = copyinstr(arg1) }
	store:::order-done { printf("%s %d %s\n", self->item, args[1]->cents, copyinstr((uintptr_t)args[1]->item)) }'

# build NAME [COMPILER...]: leaves only the stripped program.
build() {
	local name=$1
	shift
	(($#)) || set -- gcc -O2
	"$SDTTRACE" -h -s "$SOURCES/store.d"
	"$@" "${STRICT[@]}" "$SOURCES/$name.c" -s -o "$name"
	rm store.h
}

assert_orders() {
	trace -q -o out -n "$ORDERS" "$@"
	assert_status 0
	assert_stderr ''
	assert_equal "$(<out)" $'tea 250 one tea\ncake -400 no cake'
	rm out
}

# with_note BYTES: a copy of the ticker whose note holds what printf makes of BYTES.
with_note() {
	python3 -c 'import struct, sys
contents = sys.stdin.buffer.read()
header = struct.pack("<III12s", 9, len(contents), 1, b"sdttrace")
sys.stdout.buffer.write(header + contents + bytes(-len(contents) % 4))' < <(printf %b "$1") >note
	objcopy --add-section .note.sdttrace=note "$FIXTURES/ticker" noted
}

@test "a stripped program types args[] and follows its entity, from each compiler and language" {
	local compiler
	for compiler in 'gcc -std=c99 -O0' 'gcc -O2 -flto -Wl,--gc-sections' 'clang -O2' 'g++ -xc++ -O2' 'clang++ -xc++'; do
		# shellcheck disable=SC2086 # a command with its options
		build store $compiler
		assert_orders -c ./store
	done
}

@test "-lv documents the probes, and a bare description prints names and strings" {
	build store
	trace -lv --file store -n 'order-*'
	assert_matches "$output" 'order_t id.*char \*item.*enum size size'
	assert_contains "$output" 'struct receipt *receipt'
	assert_contains "$output" 'Evolving/Stable/Common'
	trace -n store:::order-start -n store:::narrow -c ./store
	assert_matches "$output" 'id=1 item="tea".*id=2 item="cake".*-1 .*65535 .*0\.5'
	run ! grep -q 'This comment' store
}

@test "guarded arguments are evaluated only while the probe is traced" {
	build store
	trace -q 'store:::open {}' -- ./store
	assert_fields 'evaluated 0'
	trace -q 'store:::costly { @ = sum(arg0) }' -- ./store
	assert_fields $'evaluated 1\n1'
}

@test "declarations are found with no target, and through --file for a program behind a shell" {
	local name=store${BASHPID}x
	mkdir bin
	sed "s/\bstore\b/$name/" "$SOURCES/store.d" >store.d
	sed "s/STORE_/${name^^}_/" "$SOURCES/store.c" >store.c
	"$SDTTRACE" -h -s store.d
	gcc -O2 store.c -o bin/store
	PATH=$PWD/bin:$PATH start_tracer -q "${ORDERS//store/$name}"
	local typed=$tracer
	PATH=$PWD/bin:$PATH start_tracer "$name:::order-start"
	bin/store
	stop_tracer
	assert_contains "$output" 'item="cake"'
	stop_tracer "$typed"
	assert_output $'tea 250 one tea\ncake -400 no cake'
	ORDERS=${ORDERS//store/$name} assert_orders --file bin/store -- sh -c 'exec bin/store'
}

@test "a site fires wherever in a page its nops lie" {
	local gap
	{
		echo '#include <sdttrace/probe.h>'
		echo 'int main(void) {'
		for gap in {4083..4096}; do
			echo "__asm__ volatile(\".balign 4096, 0x90; .skip $gap, 0x90\"); SDTTRACE_PROBE(edge, site);"
		done
		echo '}'
	} >edge.c
	gcc -O2 "-I$ROOT/include" edge.c -o edge
	trace --strict -qn 'edge:::site { @ = count(); }' -c ./edge
	assert_fields 14
}

@test "a script may declare the provider again" {
	build store
	assert_orders -s "$SOURCES/store.d" -c ./store
}

@test "readelf and gdb see ordinary probes, and two files leave one copy of the declarations" {
	"$SDTTRACE" -h -s "$SOURCES/store.d"
	printf '#include "store.h"\n#include "store.h"\nint other(void) { return STORE_COSTLY_ENABLED(); }\n' >other.c
	gcc -O2 -I. "$SOURCES/store.c" other.c -o store
	assert_equal "$(readelf -n store | grep -c '^ *sdttrace ')" 1
	assert_equal "$(readelf -n store | awk '/Name:/ { print $2 }' | sort -u | xargs)" \
		'costly narrow open order__done order__start'
	run -0 gdb -batch -nx -ex 'break -probe-stap store:order__start' -ex run -ex 'print (char *)$_probe_arg1' ./store
	assert_contains "$output" '"tea"'
}

@test "under -C, D and C share a header, and DTrace's translated arguments are accepted" {
	printf '#include <stdio.h>\n#include <sys/types.h>\ntypedef struct { pid_t owner; off_t size; } file_t;\n' >shared.h
	cat >files.d <<-'EOF'
		#include "shared.h"
		#define Oid unsigned int
		provider files {
			probe opened(file_t *file, Oid id, char **names, void *cookie);
			probe Closed(file_t *file) : (file_t *file);
		};
	EOF
	cat >files.c <<-'EOF'
		#include "files.h"
		#include "shared.h"
		int main(int argc, char **argv) { file_t file = {argc, 1L << 40}; FILES_OPENED(&file, 7, argv, 0); FILES_CLOSED(&file); }
	EOF
	"$SDTTRACE" -C -h -s files.d
	clang -O2 "${STRICT[@]}" files.c -s -o files
	trace -q 'files:::opened { printf("%d %d %d", args[0]->owner, args[0]->size, arg1) } files:::Closed { trace("!") }' -- ./files
	assert_stderr ''
	assert_output '1 1099511627776 7!'
}

@test "with SDTTRACE_CHECK_TYPES, the macros check their arguments' types" {
	"$SDTTRACE" -h -s "$SOURCES/store.d" -o probes.h
	printf '#include "probes.h"\nvoid f(double *d) { STORE_ORDER_START(1, d, 1); }\n' >wrong.c
	run -1 gcc -DSDTTRACE_CHECK_TYPES -Werror -c wrong.c
	assert_contains "$output" 'incompatible pointer type'
	run -1 g++ -DSDTTRACE_CHECK_TYPES -c wrong.c
	assert_contains "$output" 'cannot convert'
}

@test "a bool argument is converted as one" {
	echo 'provider flags { probe set(bool is_set, bool *result); };' >flags.d
	"$SDTTRACE" -h -s flags.d
	printf '#include <stdbool.h>\n#include "flags.h"\nint main(void) { bool b = true; FLAGS_SET(256, &b); }\n' >flags.c
	for language in c c++; do
		gcc -x "$language" -Werror flags.c -o flags
		trace -q 'flags:::set { printf("%d %d", arg0, *args[1]) }' -- ./flags
		assert_output '1 1'
	done
}

@test "-G writes an object that links, and keeps the stack from being executable" {
	"$SDTTRACE" -h -xnolibs -s "$SOURCES/store.d"
	gcc -O2 -I. -c "$SOURCES/store.c" -o main.o
	cp main.o before.o
	"$SDTTRACE" -G -64 -s "$SOURCES/store.d" main.o
	cmp main.o before.o
	gcc -Wl,--fatal-warnings main.o store.o -o store
	assert_matches "$(readelf -lW store | grep GNU_STACK)" ' RW '
	assert_orders -c ./store
}

@test "a mistake in a provider file is located, and leaves the old output as it was" {
	local text place
	echo old >p.h
	while IFS='|' read -r place text; do
		printf '%b\n' "$text" >p.d
		trace -h -s p.d
		assert_status 1
		assert_contains "$stderr" "sdttrace: p.d$place"
		trace -G -s p.d
		assert_status 1
		assert_equal "$(echo p.*) $(<p.h)" 'p.d p.h old'
	done <<-'EOF'
		:2:|provider p {\nprobe a(int x;\n};
		:3:|provider p {\nprobe a(nosuch_t x);\nentity y about a;\n};
		:2:|provider p { probe a(); };\n/* never closed
		:2:7: |provider p { probe a_b();\nprobe a__b(); };
		:1:20: |provider p { probe "a*"(); };
		:1:25: |provider p { probe a(); gate a by a; };
	EOF
}

@test "the header without a generator gives the same, with every width and sign" {
	local compiler
	for compiler in 'gcc -std=c99 -O2' 'clang -O0' 'g++ -xc++ -O0' 'clang++ -xc++ -O2'; do
		# shellcheck disable=SC2086 # a command with its options
		build plain $compiler
		trace -q -c ./plain -o /dev/stderr -n 'plain:::job-start { self->path = copyinstr(arg1) }
			plain:::job-done { printf("%s %d %s\n", self->path, args[1]->status, args[1]->reason) }
			plain:::widths { printf("%d %d %d %d %d %d %d %u %d %d %.2f %.2f", arg0, arg1, arg2, arg3, arg4, arg5,
				arg6, arg7, arg8, arg9, args[10], args[11]) }'
		assert_output 'evaluated 0'
		assert_stderr "/a b 404 gone
-128 255 -32768 65535 -2147483648 4294967295 -9223372036854775808 18446744073709551615 -1 -1 1.50 -0.25"
	done
}

# bats test_tags=kernels
@test "data in the red zone survives a traced probe" {
	trace -q 'red_zone:::leaf { @ = sum(arg0) }' -- "$FIXTURES/red_zone"
	assert_fields $'survived 1000\n499500'
}

# bats test_tags=kernels
@test "the long nop is used exactly where --check says that it is safe" {
	local expected=0 option
	trace --check
	[[ ! $output =~ ok\ +wide\ nops ]] || expected=1
	for option in on off; do
		trace -q -x wide_nop="$option" 'red_zone:::leaf { @[uregs[R_PC] & 0xfff] = count() }' -- "$FIXTURES/red_zone"
		assert_fields "survived 1000
$((($(readelf -n "$FIXTURES/red_zone" | awk -F'[ ,]+' '/Location/ { print $3 }') + expected) & 0xfff)) 1000"
		expected=0
	done
}

@test "a note can only declare: anything else is reported, and the file is traced without it" {
	local note
	echo 'provider ticker { probe tick(long i, string label); };' >included.d
	for note in '\1\0BEGIN { trace("ran") }' '\1\0provider ticker { gate tick by tick; };' \
		'\1\0#pragma D option destructive' '\1\0#include "included.d"' '\1\0inline int pid = 1;' \
		'\1\0struct s { int a[$target]; };' '\1\0provider ticker {' '\2\0provider ticker { };' '\1\7x' '\1\0a\0b' ''; do
		with_note "${note//\\/\\00}"
		trace -q 'ticker:::tick { @ = count() }' -- ./noted 2
		assert_status 0
		assert_fields $'fired 2\n2'
		assert_matches "$stderr" '^sdttrace: .*noted'
	done
}

@test "the demo accounts for every request, across threads" {
	trace -s "$ROOT/demo/requests.d" --strict -- "$BUILD/demo/shop" 100
	assert_status 0
	assert_equal "$(awk '/^\// { print $1, $2, $3 } /price-list/ { print $1, $3 }' <<<"$output" | LC_ALL=C sort)" \
		$'/ 200 40\n/admin 404 10\n/cart 200 20\n/search 10\n/search 200 30'
}
