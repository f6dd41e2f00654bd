#!/usr/bin/env bats
# Types, prototypes and variables from DWARF.
# shellcheck disable=SC2016 # $target and the backquotes are D's
# bats file_tags=host-only

load ../helpers

DWARF=$FIXTURES/dwarf
C_VARIANTS=(gcc gcc-O0 gcc4 clang clang-O0)

# on VARIANT FUNCTION:NAME REST: runs one clause.
on() {
	trace -qn "pid\$target:a.out:$2 $3" -c "$DWARF/types-$1"
}

# refuses VARIANT FUNCTION:NAME EXPRESSION TEXT
refuses() {
	on "$1" "$2" "{ trace($3); }"
	assert_status 1
	assert_contains "$stderr" "$4"
}

@test "args[] has the prototype's types, and members of every kind are right" {
	for variant in "${C_VARIANTS[@]}" gcc-i386; do
		on "$variant" handle:entry '/args[1] == -5/ { this->r = args[0];
			printf("%s %d %d %d %d %d %.1f %d %s", this->r->path, this->r->method == METHOD_PUT, this->r->urgent,
			    this->r->level, this->r->port, this->r->corners[1].y, this->r->weight, this->r->secret->code,
			    this->r->next->path); }
			pid$target:a.out:handle:return /!n++/ { printf(" %d", args[1]); }'
		assert_fields '/index 1 1 -3 8080 4 2.5 1234 /last -105'
	done
	on gcc handle:entry '/args[1] == 0/ { trace(args[0]->path); }'
	assert_fields /index
}

@test "parameters are found after floats, structs and a hidden result, and on the stack" {
	for variant in "${C_VARIANTS[@]}"; do
		on "$variant" after_floats:entry '{ printf("%d %s\n", args[1], args[3]); }
			pid$target:a.out:by_value:entry { printf("%d %d %d %d\n", args[0].x, args[0].y, args[2].third, args[3]); }
			pid$target:a.out:make_large:entry { printf("%d\n", args[0]); }
			pid$target:a.out:many:entry { printf("%d %d\n", args[6], args[7]); }
			pid$target:a.out:trimmed*:entry { printf("%d\n", args[1]); }'
		assert_fields $'41 text\n-1 2 9 10\n11\n7 8\n99'
	done
}

@test "what cannot be read for certain is refused" {
	for variant in gcc clang-O0; do
		refuses "$variant" after_floats:entry 'args[0]' 'floating-point registers'
		refuses "$variant" by_value:entry 'args[1].count' 'floating-point registers'
	done
	refuses gcc make_large:return 'args[1].first' 'not all of it is in the registers'
	refuses gcc handle:entry 'args[2]' 'declares no such parameter'
	refuses gcc many:return 'args[1]' 'has no such result'
	refuses clang trimmed:entry 'args[0]' 'optimised it out'
	refuses gcc '[hm]an*:entry' 'args[0]' 'narrow the description'
	refuses gcc '_start:entry, pid$target:a.out:[_h][sa][tn]*:entry' 'args[0]' 'DWARF does not describe'
}

@test "a cast names structs, typedefs and enums, and print() shows them" {
	trace -qn 'types:::handled /!n++/ { print(*(struct request *)arg0); trace(sizeof (enum method)); }' -c "$DWARF/types-gcc"
	assert_matches "$(xargs <<<"$output")" '\)METHOD_PUT, .*level = \(int\)-3.*x = \(int\)3.*weight = \(double\)2.5.* 4$'
	on gcc handle:entry '/args[0] == (struct request *)arg0/ { @ = sum(((struct secret *)args[0]->secret)->code); }'
	assert_fields 1234000
	on gcc many:entry '{ printf("%d %d", METHOD_NONE, METHOD_PUT); }'
	assert_fields '-1 200'
	refuses gcc handle:entry '((point_t *)arg0)->x' 'several definitions of point_t'
	on g++ 'shop::Cart::add:entry' '/!n++/ { printf("%d %d", ((Cart *)arg0)->id, ((shop`Base *)arg0)->id); }'
	assert_fields '7 7'
}

@test "-lv shows the prototype" {
	trace -lvn 'pid$target:a.out:after_floats:entry' -c "$DWARF/types-gcc"
	assert_contains "$output" 'void after_floats(double first, int number, float second, char *text)'
	assert_matches "$output" 'args\[0\]: double first +\(unreadable.*args\[3\]: char \*text +arg1'
}

@test "a backquote reads a global variable, and only in its own process" {
	for variant in gcc clang gcc-i386; do
		on "$variant" many:entry '{ printf("%d %s %d", `served, `last.path, (&`last)->method); }'
		assert_fields '1000 /last 1'
	done
	on g++ shop::show:entry '{ trace(shop`orders); }'
	assert_fields 1000
	on go main.mixed:entry '{ trace(main`orders); }'
	assert_fields 1000
	refuses gcc many:entry '`mine' thread-local
	refuses gcc many:entry '`served = 1' 'cannot write'
	trace -qn 'END { trace(`served); }' -c "$DWARF/types-gcc"
	assert_output ''
	assert_contains "$stderr" "variable can be read only when a probe fires in a target"
}

@test "a library's variable is read where the program has copied it" {
	echo '#include <unistd.h>
		int main(void) { optind = 42; return !getppid(); }' | gcc -xc -fno-pie -no-pie -o copier -
	trace -qn 'extern int optind; syscall::getppid:entry { printf("%d %d", `optind, libc`optind); }' -c ./copier
	assert_fields '42 42'
}

# bats test_tags=kernels
@test "each process has its variable at its own address" {
	trace -qn 'pid:a.out:many:entry { @ = sum(`served); }' -c "$DWARF/types-gcc" -c "$DWARF/types-gcc"
	assert_fields 2000
}

@test "types come from a debug file that dwz has shared, and their lack is explained" {
	cp "$DWARF/types-gcc" one
	cp one two
	dwz -m shared.debug -M shared.debug one two
	objcopy --only-keep-debug --compress-debug-sections one one.debug
	strip one
	objcopy --add-gnu-debuglink=one.debug one
	trace -qn 'pid$target:a.out:by_value:entry { printf("%d %d", args[0].x, sizeof (struct large)); }' -c ./one
	assert_fields '-1 24'
	strip --strip-debug two
	for expression in 'args[0]->path' '((struct request *)arg0)->no_such' '`served'; do
		trace -qn "pid\$target:a.out:handle:entry { trace($expression); }" -c ./two
		assert_status 1
		[[ $expression == *no_such ]] || assert_contains "$stderr" "$PWD/two has no DWARF"
	done
	trace -qn 'extern long served; pid$target:a.out:many:entry { printf("%d %d", args[1], `served); }' -c ./two
	assert_fields '2 1000'
}

@test "a script that needs no DWARF reads none" {
	objcopy --only-keep-debug "$DWARF/types-gcc" plain.debug
	objcopy --strip-debug --add-gnu-debuglink=plain.debug "$DWARF/types-gcc" plain
	for expression in arg1 'args[1]'; do
		strace -o "calls-$expression" -e trace=%file "$SDTTRACE" -qn "pid\$target:a.out:many:entry { self->n = $expression; @[ustack()] = sum(self->n); }" -c ./plain
	done
	refute_contains "$(<calls-arg1)" plain.debug
	assert_contains "$(<'calls-args[1]')" plain.debug
}

@test "C++: this, base classes and strings" {
	for variant in g++ clang++; do
		on "$variant" 'shop::Cart::add:entry' '{ @[args[0]->id, *args[1]] = sum(args[2]); }
			pid$target:a.out:shop::show:entry { printf("%s\n", args[0]); }'
		assert_fields $'viewed\n7 pear 499500'
	done
	on g++ 'shop::Cart::add:entry' '/!n++/ { trace(args[0]->owner); }'
	assert_fields 'a name too long to fit inside'
}

@test "Rust: self and strings" {
	for variant in rust rust-O0 rust-v0; do
		on "$variant" '<types::Cart as types::Pay>::pay:entry' '{ @[args[0]->owner, args[0]->id, args[1]] = sum(args[2]); }'
		assert_fields 'ann 7 pear 499500'
	done
}

@test "Go: a receiver, strings, structs, slices and several results" {
	on go 'main.(*Cart).Add:entry' '{ @in[args[0]->Owner, args[1]] = sum(args[2]); }
		pid$target:a.out:main.(*Cart).Add:return { @out[args[2]] = sum(args[1]); }
		pid$target:a.out:main.mixed:entry
		{ printf("%s %d %d %d [%s] %d\n", args[2].Owner, args[2].ID, args[3].len, args[3].array[1], args[4], args[5]); }'
	assert_fields $'ann 7 2 4 [] 200\nann pear 499500\near 506500'
	trace -lvn 'pid$target:a.out:main.blank:entry' -c "$DWARF/types-go"
	assert_matches "$output" ': int number +arg1,'
}

@test "a string that runs to the end of its section is cut there" {
	objcopy --dump-section .debug_str=names "$DWARF/types-gcc" unused
	tr '\0' x <names >endless
	objcopy --update-section .debug_str=endless "$DWARF/types-gcc" damaged
	trace -lvn 'pid$target:a.out:trimmed*:entry' -c ./damaged
	assert_status 0
	# A newer libdw gives no such string at all.
	assert_matches "$output" 'args\[1\]: (.*usedx|int +arg0,)'
}
