#!/usr/bin/env bats
# Erlang's profile on the real VM: arguments, hazards, hints, and the example scripts that come with OTP.

load ../helpers
load ../runtimes

EXAMPLES=$CACHE/src/erlang/lib/runtime_tools/examples
# No driver that a stock VM loads while it runs has these callbacks.
NEED_OTHER_DRIVERS='dist-output driver-call driver-init'

# Enables all that a wildcard may, runs fixtures/erlang/tour.erl, and sets $silent to the probes that did not fire.
take_tour() {
	start_erlang "$1"
	trace_command -l -p "$target" -n 'erlang:::'
	local probes
	(($(otp_release "$ERL") < 27)) || NEED_OTHER_DRIVERS+=' driver-ready_async'
	probes=$(fields erlang | awk '$NF !~ /^user_trace-n/ { print $NF }' | sort -u)

	trace_step tour -qn 'erlang::: { @[probename] = count(); }'
	assert_contains "$reply" toured
	refute_contains "$stderr" drop
	silent=$(comm -23 <(echo "$probes") <(fields | cut -d' ' -f1 | sort) | xargs)
	finish_target
}

@test "-lv names and types the arguments" {
	start_erlang interpreter
	trace_command -lv -p "$target" -n 'erlang:::process-spawn'
	assert_matches "$output" 'string process.*string mfa'
}

@test "args[] is typed" {
	start_erlang jit
	trace_step greet -qn 'user_trace-i4s4 { printf("%s %d %d %s %d\n", args[0], args[3], args[4], args[7], args[8] == NULL); }'
	assert_output "$reply -2 1099511627776 two 1"
}

@test "jit: a wildcard skips the hazards, and the VM survives all the rest" {
	take_tour jit
	assert_contains "$stderr" global-function-entry
	assert_contains "$stderr" process-port_unblocked
	assert_equal "$silent" "$NEED_OTHER_DRIVERS global-function-entry local-function-entry process-port_unblocked"
}

@test "interpreter: a wildcard enables the call probes too" {
	take_tour interpreter
	refute_contains "$stderr" global-function-entry
	assert_equal "$silent" "$NEED_OTHER_DRIVERS process-port_unblocked"
}

@test "jit: global-function-entry is refused without -w" {
	start_erlang jit
	trace -p "$target" -n 'erlang:::global-function-entry'
	assert_status 1
	assert_contains "$stderr" 'crashes a VM that has the JIT'
	assert_contains "$stderr" -w
	step 'churn 10'
}

@test "process-port_unblocked needs -w, and does loop for ever" {
	start_erlang jit
	trace -p "$target" -n 'erlang:::process-port_unblocked'
	assert_status 1
	assert_contains "$stderr" 'endless loop'

	# One process is unblocked, at most four times.
	start_tracer -w -p "$target" -qn 'erlang:::process-port_unblocked /++firings == 10000/ { exit(7); }'
	tell_target block_on_port
	wait_tracer
	assert_status 7
}

@test "silence is explained: dyntrace:p where pn was meant" {
	start_erlang jit
	trace_step greet -qn 'erlang:user_trace-2'
	assert_contains "$stderr" 'only dyntrace:pn(N, ...) fires user_trace-N'
}

@test "silence is explained: the probes that the JIT lacks" {
	start_erlang jit
	trace_step 'churn 10' -qn 'erlang:::local-function-entry { @ = count(); }'
	assert_contains "$stderr" 'erl -emu_flavor emu'

	trace -p "$target" -n 'erlang:::function-return'
	assert_status 1
	assert_contains "$stderr" 'a VM with the JIT has no such probe'
}

@test "a number beyond the last user probe gets the range" {
	start_erlang jit
	trace -p "$target" 'erlang:user_trace-1000'
	assert_status 1
	assert_contains "$stderr" 'user_trace-n0 to user_trace-n950'
}

@test "the distribution's VM has no probes, and the message says how to build one" {
	start_target /usr/bin/erl -noshell -pa "$FIXTURES/erlang" -eval 'io:format("ready~n"), io:get_line(""), halt().'
	trace -p "$target" 'erlang:user_trace-703'
	assert_status 1
	assert_contains "$stderr" --with-dynamic-trace=systemtap
}

@test "every example script of OTP compiles and loads unchanged" {
	local script scripts=("$EXAMPLES"/*.d)
	assert_equal "${#scripts[@]}" 11
	start_erlang interpreter
	for script in "${scripts[@]}"; do
		trace_command -Z -p "$target" -s "$script" -n 'BEGIN { exit(0); }'
	done
}

@test "OTP's messages.d" {
	start_erlang jit
	trace_step converse -qs "$EXAMPLES/messages.d"
	read -r parent child <<<"$reply"
	assert_equal "$(fields "^send: ($parent -> $child|$child -> $parent)|^(queued|receive): $child")" "\
send: $parent -> $child: 3 words
queued: $child: 3 words, queue len $(($(otp_release "$ERL") < 27))
receive: $child: 3 words, queue len 1
send: $child -> $parent: 0 words"
}

@test "OTP's spawn-exit.d" {
	start_erlang jit
	trace_step converse -qs "$EXAMPLES/spawn-exit.d"
	read -r parent child <<<"$reply"
	assert_output <<-EOF
		pid $child mfa workload:sleeper/0
		sender $parent -> pid $child reason enough
		pid $child reason enough
	EOF
}

@test "OTP's garbage-collection.d" {
	start_erlang jit
	trace_step collect -qs "$EXAMPLES/garbage-collection.d"
	# The VM turns the minor collection into a fourth major one.
	assert_equal "$(fields "pid $reply" | cut -d' ' -f2,3 | xargs)" \
		"$(repeated 3 'major start major end' | xargs) minor start minor end major start major end"
}

@test "OTP's port1.d" {
	start_erlang jit
	trace_step use_port -qZs "$EXAMPLES/port1.d"
	read -r process port socket <<<"$reply"
	assert_equal "$(fields "$port")" "\
port open pid $process port name cat port $port
port command pid $process port $port port name cat command type command
port exit pid $process port $port port name cat reason normal"
	# The script's table of names predates the 0x03f1a300 that OTP now adds to each command.
	local name=$((0x03f1a300 + 5))
	assert_equal "$(fields "$socket.*$name")" "port control pid $process port $socket port name udp_inet command $name unknown"
}

@test "OTP's user-probe.d and user-probe-n.d" {
	start_erlang jit
	trace_step greet -qs "$EXAMPLES/user-probe.d" -s "$EXAMPLES/user-probe-n.d"
	assert_output <<-EOF
		hello
		$reply  1 -2 1099511627776 0 'one' 'two' '' ''
		probe n0: $reply tagged 5 0 0 0 'zero' '' '' ''
		probe n1: $reply  0 0 0 0 'first' '' '' ''
	EOF
}
