# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # shared with helpers.bash and the tests
# What the tests of languages' frames share. Load it after helpers.

# The distribution's builds, which have no probes. tests/tools/run-languages names others.
STOCK_ERL=${STOCK_ERL:-/usr/bin/erl}
STOCK_PERL=${STOCK_PERL:-/usr/bin/perl}
STOCK_PYTHON=${STOCK_PYTHON:-/usr/bin/python3}
PLANTED=$ROOT/tests/fixtures/languages

# start_planted erlang|perl|python [OPTION...]: a process that takes the steps of that language's planted program.
start_planted() {
	case $1 in
	erlang)
		planted=$ROOT/tests/fixtures/erlang/planted.erl mark=getpid
		start_target "$STOCK_ERL" +S 2:2 +sbwt none +sbwtdcpu none +sbwtdio none "${@:2}" -noshell \
			-pa "$FIXTURES/erlang" -s planted main
		;;
	perl) planted=$PLANTED/planted.pl mark=getppid && start_target "$STOCK_PERL" "$planted" ;;
	python) planted=$PLANTED/planted.py mark=getppid && start_target "$STOCK_PYTHON" "$planted" ;;
	esac
}

# during STEP ARGUMENT...: traces the planted program while it takes a step, with no drop and no fault.
during() {
	start_tracer -qp "$target" --strict "${@:2}" && step "$1" && stop_tracer && assert_status 0
}

# stacks_of STEP [ARGUMENT...]: prints the stack at each mark of the step.
stacks_of() {
	during "$1" -n "syscall::$mark:entry { jstack(); }" "${@:2}"
}

# frames [PATTERN]: those of $output, with no offsets and no folders. The pattern picks the native ones to keep.
frames() {
	sed -E 's/^ +//; s/\+0x[0-9a-f]+$//; s, at /?([^ ]*/)?, at ,' <<<"$output" |
		NATIVE=${1:-^$} awk 'NF && (!/`/ || $0 ~ ENVIRON["NATIVE"])'
}

# at NAME: the file and the line of the planted program that ends in the comment "in NAME".
at() {
	echo "${planted##*/}:$(grep -n " in $1\$" "$planted" | cut -d: -f1)"
}

# assert_share NAME PERCENT: in the table of a cpu script, that function's total is within five points.
assert_share() {
	awk -v name="$1" -v wanted="$2" '$3 == name { found = ($2 - wanted) ^ 2 <= 25 } END { exit !found }' <<<"$output" ||
		fail "$1 does not have $2%" "$output"
}

# The name in the first row of the table of functions.
top_function() {
	awk 'seen { print $3; exit } $1 == "SELF" { seen = 1 }' <<<"$output"
}

# Whether every thread of the target is asleep.
threads_sleep() {
	! grep -qv ') S ' /proc/"$target"/task/*/stat
}
