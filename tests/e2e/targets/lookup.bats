#!/usr/bin/env bats
# -p with a process's name or a pid file.
# shellcheck disable=SC2154 # the helpers set the variables

load ../helpers

# The name is this test's alone, and longer than the kernel keeps.
setup() {
	common_setup
	name=ticker-of-test-$BASHPID-x
	cp "$FIXTURES/ticker" "$name"
}

# finds PID ARGUMENT...
finds() {
	# shellcheck disable=SC2016 # D's own
	trace "${@:2}" -qn 'BEGIN { trace($target); exit(0); }'
	assert_output "$1"
}

# refuses WORD MESSAGE
refuses() {
	trace -p "$1" -n BEGIN
	assert_status 1
	assert_contains "$stderr" "$2"
}

@test "a name finds its one process, and several are listed" {
	start_target "./$name"
	first=$target
	start_tracer -p "$name" -qn 'ticker:::tick { @ = count(); }'
	step 12
	stop_tracer
	assert_fields 12
	refuses "${name%x}y" "no process is named ${name%x}y"

	start_target "./$name"
	refuses "$name" "2 processes are named $name; give -p the pid of each that you want"$'\n'
	assert_equal "$(tail -n +2 <<<"$stderr" | sort | xargs)" "$(printf '%7d %s\n' "$first" "./$name" "$target" "./$name" | sort | xargs)"
}

@test "with --children, a name stands for the ancestor of all that have it" {
	# shellcheck disable=SC2016 # Perl's own
	start_target perl -e '$0 = shift; $| = 1; print "ready\n" if fork; <STDIN>' "$name"
	refuses "$name" "or add --children for $target and all"
	finds "$target" -p "$name" --children
}

@test "a pid file is read as daemons and editors write it, and a stale one is refused" {
	start_target "./$name"
	for format in '%d' '%10d\n/var/lib/postgresql\n' '\xef\xbb\xbf%d\r\n'; do
		# shellcheck disable=SC2059
		printf "$format" "$target" >server.pid
		finds "$target" -p server.pid
	done
	touch -d '1 hour ago' server.pid
	refuses "$PWD/server.pid" "process $target started after it was written"
	finish_target
	refuses server.pid "stale: process $target has ended"
	refuses "./$name" 'the first line of that file is not a pid'
	refuses /absent/server.pid 'cannot read the pid file /absent/server.pid: No such file'
}
