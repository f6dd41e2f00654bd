# shellcheck shell=bash
# shellcheck disable=SC2034 # the tests read what is set here
# What every bats file shares: paths, background tracers and targets, and exact assertions.
#
# A test runs in an empty folder of its own. Whatever it starts through these
# helpers is ended afterwards, by pid. A file with its own setup or teardown
# calls common_setup or common_teardown from it.

bats_require_minimum_version 1.5.0

unset DEBUGINFOD_URLS # no test asks a server that it has not started

ROOT=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
BUILD=${SDTTRACE_BUILD:-$ROOT/build}
SDTTRACE=${SDTTRACE:-$BUILD/sdttrace}
FIXTURES=$BUILD/fixtures
CACHE=${SDTTRACE_CACHE:-$HOME/.cache/sdttrace}
ERL=$CACHE/otp/bin/erl
ERLC=$CACHE/otp/bin/erlc
PERL=$CACHE/perl/bin/perl
PERL_UNTHREADED=$CACHE/perl-unthreaded/bin/perl
# Seconds that any one wait may take. Only a failing test ever waits this long.
PATIENCE=${SDTTRACE_PATIENCE:-60}
# Seconds between two looks of a wait. Under emulation a look takes as long as the shorter pause.
PAUSE=0.02
[[ ! ${SDTTRACE_GUEST:-} ]] || PAUSE=0.15

# bats notes the call stack before every command, which under emulation takes a third of a test's time.
note_only_failures() {
	trap - DEBUG
	trap 'bats_debug_trap "$BASH_SOURCE"; BATS_DEBUG_LAST_STACK_TRACE_IS_VALID=1' ERR
}

common_setup() {
	[[ ! ${SDTTRACE_GUEST:-} ]] || note_only_failures
	started_pids=()
	held_descriptors=()
	declare -gA tracer_files=() target_input=() target_output=()
	cd "$BATS_TEST_TMPDIR" || return
}

common_teardown() {
	local pid
	for pid in "${started_pids[@]}"; do
		# A pid that is no longer our child may be somebody else's by now.
		[[ $(process_field "$pid" 4) == "$BASHPID" ]] || continue
		kill_tree "$pid"
		wait "$pid" 2>/dev/null || true
	done
	for pid in "${!tracer_files[@]}"; do
		sed "s/^/tracer $pid: /" "${tracer_files[$pid]}.err" | tail -n 20
	done
}

setup() { common_setup; }
teardown() { common_teardown; }

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# Processes

# process_field PID N: field N of /proc/PID/stat, from 3 (the state) on. Empty when the process is gone.
process_field() {
	local stat fields
	{ read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 0
	read -ra fields <<<"${stat##*) }"
	echo "${fields[$2 - 3]}"
}

has_exited() {
	local stat
	{ read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 0
	[[ ${stat##*) } == Z* ]]
}

kill_tree() {
	local child children
	children=$(cat /proc/"$1"/task/*/children 2>/dev/null) || true
	kill -KILL "$1" 2>/dev/null || true
	for child in $children; do
		kill_tree "$child"
	done
}

# wait_until COMMAND...: retries until it succeeds.
wait_until() {
	local deadline=$((SECONDS + PATIENCE))
	until "$@"; do
		((SECONDS < deadline)) || fail "still false after $PATIENCE s: $*" || return
		sleep "$PAUSE"
	done
}

# wait_for_text FILE TEXT
wait_for_text() {
	wait_until grep -qsF -- "$2" "$1"
}

# Replaces a background subshell. It must not keep bats' descriptor 3 or another target's input open, and the shell
# would have it ignore SIGINT, as nohup would SIGHUP.
exec_detached() {
	local descriptor
	for descriptor in "${held_descriptors[@]}"; do
		exec {descriptor}>&-
	done
	exec env --default-signal "$@" 3>&-
}

# spawn COMMAND...: runs it in the background, with the caller's redirections. Sets $spawned to its pid.
spawn() {
	exec_detached "$@" <&0 &
	spawned=$!
	started_pids+=("$spawned")
}

# reap PID: waits for something that was started here to exit. Sets $status.
reap() {
	wait_until has_exited "$1" || return
	status=0
	wait "$1" || status=$?
}

# Tracers

# trace ARGUMENT...: runs sdttrace to its end. Sets $status, $output, $lines and $stderr.
trace() {
	run --separate-stderr timeout -k 5 "$PATIENCE" "$SDTTRACE" "$@"
}

ready_or_exited() {
	[[ -e $1 ]] || has_exited "$2"
}

# start_tracer ARGUMENT...: returns once its probes are live. Sets $tracer (the pid), $tracer_out and $tracer_err (files).
start_tracer() {
	local files=$BATS_TEST_TMPDIR/tracer${#started_pids[@]}
	tracer_out=$files.out tracer_err=$files.err
	spawn "$SDTTRACE" --ready-file "$files.ready" "$@" </dev/null >"$tracer_out" 2>"$tracer_err"
	tracer=$spawned
	tracer_files[$tracer]=$files
	wait_until ready_or_exited "$files.ready" "$tracer" || return
	[[ -e $files.ready ]] || fail "sdttrace ended before it was ready"
}

# wait_tracer [PID]: waits for the last tracer, or that one, to end by itself. Sets what `trace` sets.
wait_tracer() {
	local pid=${1:-$tracer}
	reap "$pid" || return
	output=$(<"${tracer_files[$pid]}.out")
	stderr=$(<"${tracer_files[$pid]}.err")
	mapfile -t lines < <(grep -a . "${tracer_files[$pid]}.out")
}

# stop_tracer [PID [SIGNAL]]: Ctrl-C, then as wait_tracer.
stop_tracer() {
	kill -"${2:-INT}" "${1:-$tracer}"
	wait_tracer "${1:-$tracer}"
}

# Targets. One prints the line "ready" whenever it waits for a line on its input: see tests/fixtures/step.h.

# start_target COMMAND...: returns at its first "ready". Sets $target (the pid) and $reply (what it printed before).
start_target() {
	local files=$BATS_TEST_TMPDIR/target${#started_pids[@]} to from
	mkfifo "$files.in" "$files.out"
	exec_detached "$@" <"$files.in" >"$files.out" &
	target=$!
	started_pids+=("$target")
	exec {to}>"$files.in" {from}<"$files.out"
	held_descriptors+=("$to" "$from")
	target_input[$target]=$to target_output[$target]=$from
	await_target "$target" || return
	((target_waits)) || fail "$1 ended before it was ready" "$reply"
}

# await_target [PID]: reads up to the next "ready", or the end of its output, into $reply.
await_target() {
	local pid=${1:-$target} line result
	reply='' target_waits=0
	while result=0 && IFS= read -r -t "$PATIENCE" -u "${target_output[$pid]}" line || ! result=$?; do
		((result == 0)) || break
		if [[ $line == ready ]]; then
			target_waits=1
			break
		fi
		reply+=${reply:+$'\n'}$line
	done
	((result <= 128)) || fail "target $pid said nothing for $PATIENCE s"
}

# tell_target LINE [PID]: sends the line and returns at once.
tell_target() {
	printf '%s\n' "$1" >&"${target_input[${2:-$target}]}"
}

# step [LINE [PID]]: sends the line to the last target, or that one, and waits until it has done the work. Sets $reply.
step() {
	tell_target "${1:-}" "${2:-$target}"
	await_target "${2:-$target}"
}

# finish_target [PID]: closes its input, and fails unless it then exits with status 0. Sets $reply.
finish_target() {
	local pid=${1:-$target} status
	local to=${target_input[$pid]}
	exec {to}>&-
	await_target "$pid" && reap "$pid" || return
	((status == 0)) || fail "target $pid exited with status $status"
}

# Assertions

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[[ $1 == "$2" ]] && return
	diff -au --label expected --label actual <(printf '%s\n' "$2") <(printf '%s\n' "$1") | head -n 60 >&2
	return 1
}

assert_status() {
	[[ $status == "$1" ]] || fail "status $status, not $1" "stdout: ${output:0:2000}" "stderr: ${stderr:0:2000}"
}

# assert_output [TEXT]: stdout is exactly TEXT, or the here-document, but for newlines at the end.
assert_output() {
	assert_equal "$output" "${1-$(cat)}" || fail "stderr: ${stderr:0:2000}"
}

# assert_fields [TEXT]: as assert_output, ignoring empty lines and the width of columns.
assert_fields() {
	assert_equal "$(awk 'NF { $1 = $1; print }' <<<"$output")" "${1-$(cat)}" || fail "stderr: ${stderr:0:2000}"
}

# assert_stderr [TEXT]
assert_stderr() {
	assert_equal "$stderr" "${1-$(cat)}"
}

# assert_contains TEXT PART
assert_contains() {
	[[ $1 == *"$2"* ]] || fail "missing: $2" "in: ${1:0:2000}"
}

# refute_contains TEXT PART
refute_contains() {
	[[ $1 != *"$2"* ]] || fail "unwanted: $2" "in: ${1:0:2000}"
}

# assert_matches TEXT EXTENDED-REGEX
assert_matches() {
	[[ $1 =~ $2 ]] || fail "no match for: $2" "in: ${1:0:2000}"
}
