# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # shared with helpers.bash and the tests
# What the tests of the companions share. `make test-companions` runs them once for each value of RUNTIMES.

RUNTIMES=${RUNTIMES:-stock}
load ../e2e/helpers
load ../e2e/runtimes

COMPANIONS=$BUILD/lib/sdttrace
SALES='shop:::sale { printf("%s %d\n", copyinstr(arg0), arg1); } erlang:user_trace-703 { printf("rare %d\n", arg2); }'

# start_console ERL [ARGUMENT...]: a VM whose steps are Erlang expressions.
start_console() {
	start_target "$1" +S 4:4 +sbwt none +sbwtdcpu none +sbwtdio none -noshell -kernel logger_level warning \
		-pa "$FIXTURES/erlang" "${@:2}" -s console main
}

# assert_step EXPRESSION VALUE
assert_step() {
	step "$1" && assert_equal "$reply" "$2"
}

# step_gives EXPRESSION VALUE: for wait_until.
step_gives() {
	step "$1" && [[ $reply == "$2" ]]
}
