#!/usr/bin/env bats
# Watching a run as it goes: --interval and --top.
# shellcheck disable=SC2016,SC2154 # jq has its own $names; the helpers set the variables

load ../helpers

teardown() {
	[[ ! -S $BATS_TEST_TMPDIR/tmux ]] || terminal kill-server
	common_teardown
}

@test "no update is lost between intervals, whatever the script clears, and the intervals meet" {
	trace --format json -o run.jsonl --interval 1ms -qn 'ticker:::tick { @n[arg0 % 7] = count(); @h = quantize(arg0); }
		tick-3ms { printa(@n); trunc(@n); clear(@h); }' -- "$FIXTURES/ticker" 200000
	assert_status 0
	assert_equal "$(jq -sc 'map(select(.type == "aggregation" and .start)) | group_by(.name) | map(map(.value // .count) | add)' run.jsonl)" \
		'[200000,200000]'
	assert_equal "$(jq -sc '[.[0].time, (.[] | select(.type == "interval") | .start, .time), last.time] as $times
		| [range(0; $times | length; 2) | $times[.] == $times[. + 1]] | unique' run.jsonl)" '[true]'
}

has_shown() {
	[[ $(awk '/^== total/ { exit } $1 == "tick" { total += $2 } END { print total }' "$tracer_out") == "$1" ]]
}

@test "text shows each interval while the run goes on, and the total at its end" {
	start_target "$FIXTURES/ticker"
	start_tracer -q -p "$target" --interval 20ms -n 'ticker:::tick { @n[copyinstr(arg1)] = count(); @most = max(arg0); }'
	step 100
	wait_until has_shown 100
	step 5
	wait_until has_shown 105
	stop_tracer
	assert_matches "${lines[0]}" '^== [-0-9]+ [:0-9]+, from 0.00s to [.0-9]+s$'
	assert_equal "$(sed -n '/== total/,$p' <<<"$output" | xargs)" '== total @n tick 105 @most 99'
}

terminal() {
	tmux -f /dev/null -S "$BATS_TEST_TMPDIR/tmux" "$@" 3>&-
}

screen_matches() {
	output=$(terminal capture-pane -p)
	[[ $output =~ $1 ]]
}

# Waits until the screen matches, and leaves it in $output.
await_screen() {
	wait_until screen_matches "$1" || fail "$output"
}

@test "--top redraws in place, fits the window as it changes, and gives the screen back" {
	start_target "$FIXTURES/ticker"
	cat >top.d <<-'EOF'
		ticker:::tick { @keys[arg0, "\033[2J a key that is far too long for a narrow window"] = sum(arg0); }
		ticker:::tick { @sizes = quantize(arg0); @most = max(arg0); }
		ticker:::tick /arg0 == 7/ { trace(copyinstr(0)); }
		END { trunc(@keys, 1); trunc(@sizes); }
	EOF
	terminal new-session -d -x 100 -y 14 \
		"echo earlier; '$SDTTRACE' -q -p $target --top --interval 50ms -s top.d; echo status \$?; read -r line"
	await_screen 'nothing has been aggregated yet'
	step 100
	await_screen $'faults: 1.*\n +0.0 +99  99 .* 0.0 +100\n'
	assert_equal "$(sed '1s/^[0-9:]*//' <<<"$output")" "$(
		cat <<-'END'
			  drops: 0, faults: 1, gaps: 0  top.d

			  PER SECOND        TOTAL  @keys = sum(), 5 of 100 keys
			         0.0           99  99  \x1b[2J a key that is far too long for a narrow window
			         0.0           98  98  \x1b[2J a key that is far too long for a narrow window
			         0.0           97  97  \x1b[2J a key that is far too long for a narrow window
			         0.0           96  96  \x1b[2J a key that is far too long for a narrow window
			         0.0           95  95  \x1b[2J a key that is far too long for a narrow window

			  PER SECOND        TOTAL          P50          P99  @sizes = quantize()
			         0.0          100

			         NOW      OVERALL  @most = max()
			                       99
		END
	)"

	terminal resize-window -x 70 -y 6
	await_screen 'no room for 2 aggregations.*, 3 of 100 keys'
	assert_equal "$(tail -n 1 <<<"$output")" '         0.0           97  97  \x1b[2J a key that is far too long for'

	terminal resize-window -x 100 -y 14
	terminal send-keys C-c
	await_screen 'status 0'
	assert_matches "$output" $'^earlier\n.* 99 .*narrow window +99\n +99\n.*error in top.d:3 .*invalid address'
	refute_contains "$output" 'PER SECOND'
}

@test "--top gives an interval's count as a rate, with its percentiles" {
	run script -qec "'$SDTTRACE' --top --interval 1h --duration 200ms -qn 'BEGIN { @ = quantize(5, 1000000); }'" /dev/null </dev/null
	assert_status 0
	assert_matches "$output" ' ([0-9]+)\.[0-9] +1000000 +<= 7 +<= 7 '
	# The only interval lasted at least as long as the run was to.
	((BASH_REMATCH[1] <= 5000000 && BASH_REMATCH[1] > 1000000 / PATIENCE))
}

@test "--top without a terminal names what to use instead" {
	trace --top -n BEGIN
	assert_status 2
	assert_contains "$stderr" 'for a pipe or a log, use --interval 1s'
}
