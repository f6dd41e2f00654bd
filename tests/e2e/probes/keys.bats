#!/usr/bin/env bats
# Keyed probes: which firings trap, and that no result depends on it.

load ../helpers

KEYED=$FIXTURES/keyed

# wanted PREDICATE [PROBE]: sets $output to how many firings the program let through, and how many were counted.
wanted() {
	trace -q "${@:3}" -n "keyed:::${2:-number} /$1/ { @ = count(); }" -- "$KEYED" once
	output=$(xargs <<<"${output#wanted}")
}

# bats test_tags=kernels,arm64
@test "only the keys that a predicate names trap" {
	wanted 'arg1 == 7'
	assert_output '1 1'
	wanted 'args[1] == -3 || 12 == (int)arg1'
	assert_output '2 2'
	wanted 'copyinstr(arg0) == "alpha" || args[0] == "gamma"' text
	assert_output '8 4' # NULL is always wanted, and "" shares its slot
	assert_contains "$stderr" 'invalid address (0x0)'
}

@test "a condition may stand beside the key, if nothing that it does would be skipped" {
	wanted 'arg0 == 0 && pid != 0 && arg1 == 14'
	assert_output '1 1'
	wanted 'arg1 == 14 && seen++ == 0'
	assert_output '1 1'
	wanted 'seen++ >= 0 && arg1 == 14'
	assert_output '100 1'
	wanted '100 / arg0 && arg1 == 15'
	assert_output '100 1'
}

@test "any other predicate, a second clause and -x pushdown=off all get every key" {
	for predicate in 'arg1 == 7 || arg0 == 99' 'arg1 > 48' '!(arg1 != 7)' '(char)arg1 == 7'; do
		wanted "$predicate"
		assert_output '100 1'
	done
	wanted 'arg1 == 7' number -n 'keyed:::number { n++; }'
	assert_output '100 1'
	wanted 'arg1 == 7' number -x pushdown=off
	assert_output '100 1'
	wanted 'args[0] == "alpha"' text -x strsize=5
	assert_output '12 4'
}

@test "_ENABLED() holds while any key is wanted, and narrow and wide keys are found" {
	wanted 'arg0 == 3 << 20 || args[0] == -1ULL << 20' guarded
	assert_output '0 2'
	wanted 'args[0] == -5' narrow
	assert_output '0 1'
}

@test "a probe that ends an entity fires for every key" {
	trace -qn 'provider keyed { entity category runs number; entity id ends done; };
		keyed:::number { self->n++; } keyed:::done /arg0 == 1/ { @ = count(); }' -x debug -- "$KEYED" once
	refute_contains "$stderr" 'pushed down'
}

@test "-lv shows the key, -x debug what is pushed down, and silence names the keys" {
	trace -lv --file "$KEYED" -n keyed:::number
	assert_matches "$output" 'args\[1\]: int category .*\(the key\)'
	wanted 'arg1 == 1000 || arg1 == 2000' number -x debug
	assert_contains "$stderr" 'debug: pushed down to keyed:::number in keyed: arg1 is 1000 or 2000'
}

# bats test_tags=host-only
@test "seeded predicates give the same results with and without pushdown" {
	local count=40
	[[ ! ${FULL:-} ]] || count=400
	run "$ROOT/tests/tools/compare-pushdown" --count "$count" "$SDTTRACE" "$KEYED"
	assert_status 0
	assert_matches "$output" "^$count scripts agree, and [1-9][0-9]+ of them were pushed down$"
}

# bats test_tags=kernels
@test "tracers with different keys, and with none, share a process and leave it as it was" {
	local first second
	start_target "$KEYED"
	start_tracer -qp "$target" -n 'keyed:::number /arg1 == 1 || arg1 == 2/ { @ = sum(arg1); }'
	first=$tracer
	start_tracer -qp "$target" -n 'keyed:::number /arg1 == 2 || arg1 == 30/ { @ = sum(arg1); }'
	second=$tracer
	step
	assert_equal "$reply" 'wanted 3'
	start_tracer -qp "$target" -n 'keyed:::number { @ = count(); }'
	step
	assert_equal "$reply" 'wanted 100'
	stop_tracer
	assert_fields 100
	stop_tracer "$first" KILL
	step
	assert_equal "$reply" 'wanted 2'
	stop_tracer "$second"
	assert_fields 96
	step
	assert_equal "$reply" 'wanted 0'
}

# bats test_tags=host-only
@test "keys work from each compiler and linker, and in C++ and a library" {
	local build source=$ROOT/tests/fixtures/keyed/keyed.c
	echo 'int run(int, char **); int main(int argc, char **argv) { return run(argc, argv); }' >main.c
	for build in 'gcc -O0' 'gcc -O2 -m32' 'gcc -O2 -s -flto' 'clang -O2 -fuse-ld=lld -ffunction-sections -Wl,--gc-sections,--icf=all' \
		'gcc -O2 -fuse-ld=gold -Wl,--gc-sections,--icf=all' 'gcc -O2 -fuse-ld=mold -Wl,--gc-sections' 'g++ -O2 -x c++' \
		'clang++ -O2 -x c++' 'gcc -O2 -shared -fPIC -Dmain=run'; do
		echo "with $build"
		$build -Wall -Wextra -Werror "-I$FIXTURES" -idirafter "/usr/include/$(gcc -print-multiarch)" "$source" -o program
		[[ $build != *-shared* ]] || { mv program libkeyed.so && gcc main.c "$PWD/libkeyed.so" -o program; }
		trace -qn 'keyed:::number /arg1 == -7/ { @ = count(); } keyed:::text /arg0 && args[0] == "beta"/ { @ = count(); }' \
			--strict -- ./program once
		assert_status 0
		assert_fields $'wanted 7\n3'
	done
}

@test "<sdttrace/probe.h> has keys too" {
	cat >plain.c <<-'EOF'
		#include <sdttrace/probe.h>
		#include <stdio.h>
		int main(void)
		{
			int wanted = 0, enabled = 0;

			for (int i = 0; i < 100; i++) {
				wanted += SDTTRACE_WANTED(plain, event, i);
				enabled += SDTTRACE_ENABLED(plain, event);
				SDTTRACE_KEYED_PROBE(plain, event, kind, (double, share, i / 2.0), (int, kind, i));
			}
			printf("%d %d\n", wanted, enabled);
		}
	EOF
	gcc -O2 -Wall -Wextra -Werror "-I$ROOT/include" plain.c -o plain
	trace -qn 'plain:::event /args[1] == 9/ { @ = sum(args[1]); }' -- ./plain
	assert_fields $'1 100\n9'
}

@test "a binary's declarations leave the key out, which the first release could not read" {
	readelf -p .note.sdttrace "$KEYED" >note
	grep -q 'probe guarded' note
	run -1 grep -E 'key (category|name|arg0)|guarded;' note
}

@test "a key that cannot be one is refused" {
	local member
	for member in 'key nothing for a;' 'key d for a;' 'key text for a;' 'key n for b;' 'key n for a; key m for a;'; do
		echo "provider p { probe a(double d, string text[n], int n, int m); $member };" >p.d
		trace -h -x errtags -s p.d
		assert_status 1
		assert_contains "$stderr" '[D_PROV_KEY]'
	done
}
