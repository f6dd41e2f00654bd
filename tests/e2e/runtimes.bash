# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # shared with helpers.bash and the tests
# What the tests on real runtimes share. Load it after helpers.

# The distribution's own, whatever else is on PATH.
PYTHON=/usr/bin/python3
RUBY=/usr/bin/ruby
PHP=/usr/bin/php
JAVA=/usr/bin/java
JAVA_WORKLOAD=(-XX:+UseSerialGC -XX:-UsePerfData -cp "$FIXTURES/java" Workload)

# From Debian 13 on, Python has no function probes, and Ruby and PHP have none. `make runtimes` then unpacks Debian 12's.
use_interpreters_with_probes() {
	local folder=$CACHE/unpacked/interpreters-12
	[[ ! -d $folder ]] || PYTHON=$folder/python3 RUBY=$folder/ruby PHP=$folder/php
}

# With RUNTIMES set, $ERL and $PERL are stock builds that load the companions: this machine's, this machine's with the
# companions under the sanitizers, or those of Debian 13 or testing.
if [[ ${RUNTIMES:-} ]]; then
	ERL_WITH_PROBES=$ERL PERL_WITH_PROBES=$PERL
	ERL=$BUILD/companions/$RUNTIMES/erl PERL=$BUILD/companions/$RUNTIMES/perl
fi

# otp_release ERL
otp_release() {
	"$1" -noshell -eval 'io:put_chars(erlang:system_info(otp_release)), halt().'
}

# start_erlang jit|interpreter [ARGUMENT...]: a VM with four schedulers that takes steps from fixtures/erlang/workload.erl.
start_erlang() {
	local -A flavors=([jit]=smp [interpreter]=emu)
	# The companion needs no interpreter.
	[[ ! ${RUNTIMES:-} ]] || flavors[interpreter]=smp
	start_target "$ERL" -emu_flavor "${flavors[$1]}" +S 4:4 +sbwt none +sbwtdcpu none +sbwtdio none -noshell \
		-pa "$FIXTURES/erlang" -epmd_module tour -start_epmd false -setcookie "c$SRANDOM$SRANDOM$SRANDOM" \
		-kernel inet_dist_use_interface '{127,0,0,1}' "${@:2}" -s workload main
}

# trace_step LINE ARGUMENT...: traces the last target while it takes one step. Sets $reply and what `trace` sets.
trace_step() {
	start_tracer -p "$target" "${@:2}" && step "$1" && stop_tracer && assert_status 0
}

# trace_command ARGUMENT...: as trace, and it must succeed.
trace_command() {
	trace "$@"
	assert_status 0
}

# repeated COUNT LINE
repeated() {
	local i
	for ((i = 0; i < $1; i++)); do
		printf '%s\n' "$2"
	done
}

# fields [PATTERN]: the lines of $output, or those that match, with single spaces between their words.
fields() {
	PATTERN=${1:-.} awk 'NF { $1 = $1; if ($0 ~ ENVIRON["PATTERN"]) print }' <<<"$output"
}

# arguments_of PROBE: what a clause with no body printed after that probe's name.
arguments_of() {
	fields ":$1" | sed -n "s/^[0-9]* [0-9]* [^ ]*:$1 *//p"
}

# top_row [FIELDS]: those fields of the first line after the heading.
top_row() {
	fields . | sed -n 2p | cut -d' ' -f"${1:-1-}"
}

histogram_total() {
	fields '[|]' | awk '{ total += $NF } END { print total }'
}
