#!/usr/bin/env bats
# py-spy as a second opinion on Python's frames. tests/tools/run-languages fetches it.
# shellcheck disable=SC2154

load ../e2e/helpers
load ../e2e/languages

# The function's own name, its file and its line, for each frame in $output.
plain_frames() {
	sed -nE 's/^ +([^ ]+) \((.*\/)?([^/]*:[0-9]+)\)$/\1 \3/p; s/^ +[^ `]*\.([^ .`]+) at (.*\/)?/\1 /p' <<<"$output" | sort
}

@test "both see the same frames and lines in two waiting threads" {
	local theirs
	start_planted python
	step park
	wait_until threads_sleep
	run -0 "$PY_SPY" dump --nonblocking -p "$target"
	theirs=$(plain_frames)
	assert_contains "$theirs" "nap $(at nap)"
	trace --stacks -p "$target"
	assert_status 0
	assert_equal "$(plain_frames)" "$theirs"
}

@test "both measure the same split" {
	local spy
	start_planted python
	spawn "$PY_SPY" record --nonblocking --rate 200 --function --format raw -o theirs -p "$target" >spy.out
	spy=$spawned
	wait_for_text spy.out Sampling
	during shares -s python/cpu
	kill -INT "$spy"
	reap "$spy"
	assert_share planted.heavy "$(awk '/heavy|light/ { all += $NF } /heavy/ { part += $NF } END { print 100 * part / all }' theirs)"
}
