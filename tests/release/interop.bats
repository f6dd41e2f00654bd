#!/usr/bin/env bats
# The generated probes under other people's tools: bpftrace, and the compilers for arm64.

load ../e2e/helpers

SOURCES=$ROOT/tests/fixtures/provider
BPFTRACE=("$ROOT/tests/tools/peer" "$("$ROOT/tests/tools/unpack" root-bpftrace)" bpftrace)
STRICT=(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Werror -I. "-I$ROOT/include")

@test "both headers build without a warning for arm64" {
	local name language
	"$SDTTRACE" -h -s "$SOURCES/store.d"
	for name in store plain; do
		aarch64-linux-gnu-gcc -O2 "${STRICT[@]}" -c "$SOURCES/$name.c" -o gcc.o
		for language in c c++; do
			clang --target=aarch64-linux-gnu -x "$language" -O2 "${STRICT[@]}" -c "$SOURCES/$name.c" -o clang.o
		done
		assert_matches "$(readelf -n gcc.o clang.o)" 'Arguments: 8@x[0-9]+ 8@x[0-9]+'
	done
}

@test "bpftrace reads the same values, and raises the semaphores" {
	"$SDTTRACE" -h -s "$SOURCES/store.d"
	gcc -O2 -I. "$SOURCES/store.c" -o store
	trace -q -o ours -c ./store -n 'store:::order-start { printf("%d %s %d\n", arg0, copyinstr(arg1), arg2) }
		store:::costly { printf("%d\n", arg0) }'
	assert_equal "$(xargs <ours)" '1 tea 1 2 cake 2 1'
	run -0 timeout "$PATIENCE" "${BPFTRACE[@]}" -q -o "$PWD/theirs" -c "$PWD/store" -e "
		usdt:$PWD/store:store:order__start { printf(\"%d %s %d\\n\", arg0, str(arg1), arg2) }
		usdt:$PWD/store:store:costly { printf(\"%d\\n\", arg0) }"
	assert_equal "$(xargs <theirs)" "$(xargs <ours)"
}

@test "bpftrace sees every key of a keyed probe, beside a tracer that wants one" {
	local peer
	cp "$FIXTURES/keyed" .
	start_target ./keyed
	start_tracer -qp "$target" -n 'keyed:::number /arg1 == 7/ { @ = count(); }'
	spawn env __BPFTRACE_NOTIFY_PROBES_ATTACHED=1 "${BPFTRACE[@]}" -p "$target" \
		-e "usdt:$PWD/keyed:keyed:number { @ = count(); }" >theirs 2>&1
	peer=$spawned
	wait_for_text theirs PROBES_ATTACHED
	step
	kill -INT "$peer"
	reap "$peer"
	assert_contains "$(<theirs)" '@: 100'
	step
	assert_equal "$reply" 'wanted 1'
	stop_tracer
	assert_fields 2
}
