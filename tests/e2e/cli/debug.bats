#!/usr/bin/env bats
# What a bug report needs, and the checks on the source's own structure.

load ../helpers

ONCE=(-qn 'once:::fire { exit(0); }' -- "$FIXTURES/once")

@test "-x debug shows libbpf's messages, each fallback and the verifier's log" {
	trace -x debug -x uprobe_multi=off "${ONCE[@]}"
	assert_status 0
	assert_contains "$stderr" 'sdttrace: debug: libbpf: '
	assert_contains "$stderr" 'debug: fallback: a perf event for each site'
	assert_matches "$stderr" "the verifier's log for sdt_probe, inlined.*processed [0-9]+ insns"
}

@test "-x inline chooses the program that is loaded" {
	trace -x debug -x inline=off "${ONCE[@]}"
	assert_contains "$stderr" 'sdt_probe, not inlined'
	refute_contains "$stderr" 'sdt_probe, inlined'
	trace -x debug -x inline=on "${ONCE[@]}"
	assert_contains "$stderr" 'sdt_probe, inlined'
	refute_contains "$stderr" 'sdt_probe, not inlined'
}

# bats test_tags=host-only
@test "an include that goes against the layers is found" {
	cp -r "$ROOT"/{src,docs} .
	"$ROOT/tests/tools/check-layers" .
	echo '#include "session/session.h"' >>src/match/pattern.c
	run -1 "$ROOT/tests/tools/check-layers" .
	assert_matches "$output" '^src/match/pattern.c:[0-9]+: match may not include session, which is above it$'
}
