#!/usr/bin/env bats
# Functions of C, C++, Rust and Go: their names, Go's arguments and goroutines, and the scripts that time them.
# shellcheck disable=SC2016 # $target and the backquotes are D's
# bats file_tags=host-only

load ../helpers

DWARF=$FIXTURES/dwarf

# counts VARIANT FUNCTION CALLS
counts() {
	trace -qn "pid\$target:a.out:$2:entry { @ = count(); }" -c "$DWARF/types-$1"
	assert_fields "$3"
}

@test "functions go by the names that people write" {
	counts g++ shop::Cart::add 1000
	counts g++ shop::pay 2
	counts g++ 'shop::pay(char const*)' 1
	counts g++ shop::twice 2
	counts g++ 'shop::twice<long>' 1
	counts g++ 'shop::Cart::a*' 1000
	counts rust types::twice 2
	counts rust-v0 types::twice 2
	counts rust-v0 'types::twice::<u8>' 1
	counts go 'main.(*Cart).Add' 1000
	counts go 'main.*.Add' 1001
	trace -qf 'pid$target:a.out:shop::show { trace(probename); }' -c "$DWARF/types-g++"
	assert_fields entryreturn
}

@test "a copy that the compiler has changed is not passed over in silence" {
	trace -qn 'pid$target:a.out:trimmed:entry {}' -c "$DWARF/types-gcc"
	assert_status 1
	assert_matches "$stderr" 'trimmed\.[a-z.0-9]+:entry: the compiler has made this copy'
	counts gcc 'trimmed.*' 1
	assert_stderr ''
	for name in trimmed.specialized.1 trimmed.argprom; do
		objcopy --redefine-sym "$(nm "$DWARF/types-gcc" | grep -o "trimmed\..*")=$name" "$DWARF/types-gcc" as-by-clang
		trace -qn 'pid$target:a.out:trimmed:entry {}' -c ./as-by-clang
		assert_contains "$stderr" "$name:entry: the compiler has made this copy"
	done
}

@test "whatever -l prints can be typed back" {
	for variant in g++ rust rust-v0 go; do
		trace -ln 'pid$target:a.out::entry' -c "$DWARF/types-$variant"
		# Of each way in which names are punctuated, one function: by its symbol, and as it is written.
		sed -nE 's/^ *[0-9]+ +pid[0-9]+ +[^ ]+ +(.*) entry(  (.*))?$/\1\n\3/p' <<<"$output" |
			awk '{ shape = $0; gsub(/[[:alnum:]_]+/, "", shape) } NF && length < 900 && !seen[shape]++' >names
		sed 's/.*/pid$target:a.out:&:entry {}/' names >all.d
		trace -ls all.d -c "$DWARF/types-$variant"
		assert_status 0
		assert_stderr ''
		(($(wc -l <names) >= 8))
	done
}

@test "Go's argN are its registers, also in a stripped program, and its assembly's are refused" {
	strip -o stripped "$DWARF/types-go"
	trace -qn 'pid$target:a.out:main.(*Cart).Add:entry { @in[copyinstr(arg1, arg2)] = sum(arg3); }
		pid$target:a.out:main.(*Cart).Add:return { @out[copyinstr(arg2, arg3)] = sum(arg1); }' -c ./stripped
	assert_fields $'pear 499500\near 506500'
	trace -qn 'pid$target:a.out:runtime.futex*:entry { trace(arg0); }' -c ./stripped
	assert_status 1
	assert_contains "$stderr" "Go's assembly"
}

# bats test_tags=kernels
@test "self-> follows a goroutine, and a growing stack changes no count" {
	trace -qn 'pid$target:a.out:main.work:entry { self->number = arg0; @goroutines[entity] = count(); }
		pid$target:a.out:main.deep:entry { @deep = sum(self->number); }
		syscall::getppid:entry { @calls = sum(self->number); }
		pid$target:a.out:main.work:return { @kept = sum(self->number == arg1); self->number = 0; }
		END { printa("%@d ", @deep); printa("%@d ", @calls); printa("%@d\n", @kept); printa("%s\n", @goroutines); }' \
		-c "$DWARF/types-go"
	assert_status 0
	assert_equal "${lines[0]}" '101000 5050 100'
	assert_equal "$(grep -cE '^[0-9]{1,3}$' <<<"$output")" 100
}

# Each has 1000 calls, of which one sleeps for 50 ms.
PLANTED=('gcc handle types.c' 'g++ shop::Cart::add types.cc' 'rust *Pay>::pay types.rs' 'go main.(*Cart).Add types.go')

@test "any/latency counts the calls, and finds the planted one" {
	for planted in "${PLANTED[@]}"; do
		read -r variant function _ <<<"$planted"
		trace -s any/latency -c "$DWARF/types-$variant" "$function"
		assert_matches "$output" ': 1000 calls, mean [0-9]+ ns, longest ([0-9]+) ns'
		((BASH_REMATCH[1] >= 50000000))
	done
	trace -s any/latency -c "$DWARF/types-go" main.deep
	assert_contains "$output" ': 2000 calls'
}

@test "any/slow shows the planted call, with its stack and lines" {
	for planted in "${PLANTED[@]}"; do
		read -r variant function source <<<"$planted"
		trace -x lines -s any/slow -c "$DWARF/types-$variant" "$function" 50ms
		line=$(grep -nE '= handle\(|cart\.(add|pay|Add)\(' "$ROOT/tests/fixtures/types/$source" | cut -d: -f1)
		assert_matches "${lines[0]}" ' took [0-9]{5,} us'
		assert_matches "${lines[1]}" "main\\+0x[0-9a-f]+ at .*$source:$line\$"
	done
	trace -s any/slow -c "$DWARF/types-gcc" handle 1000s
	assert_output ''
	for threshold in 5min 0.5s soon; do
		trace -s any/slow -c "$DWARF/types-gcc" handle "$threshold"
		assert_status 2
	done
}

@test "a call is timed from its own entry, though an inner one has thrown" {
	trace -s any/latency -c "$DWARF/types-g++" shop::risky
	assert_status 0
	assert_matches "$output" ': 1 calls, mean ([0-9]+) ns'
	((BASH_REMATCH[1] >= 50000000))
}
