# shellcheck shell=bash
# Counts tests across runners. Source this file.

# tally NAME PASSED FAILED: prints the count, adds it to the file $SDTTRACE_TALLY if that is set, and fails unless
# something passed and nothing failed.
tally() {
	echo "$1: $2 passed, $3 failed"
	[[ -z ${SDTTRACE_TALLY:-} ]] || echo "$2 $3 $1" >>"$SDTTRACE_TALLY"
	(($2 > 0 && $3 == 0))
}

# tally_tap NAME FILE: the same for TAP output. A test that was skipped, or planned and never run, has failed.
tally_tap() {
	local passed failed
	read -r passed failed < <(awk '
		/^1\.\.[0-9]+/ { planned += substr($1, 4) }
		/^ok / && tolower($0) !~ /# skip/ { passed++; next }
		/^(not )?ok / { failed++ }
		END { print passed + 0, (planned > passed + failed ? planned - passed : failed + 0) }' "$2")
	tally "$1" "$passed" "$failed"
}
