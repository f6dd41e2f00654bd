#!/usr/bin/env bats
# The Erlang companion on a stock VM, beside the probe-enabled VM and beside other tracers.
# shellcheck disable=SC2154 # set by the helpers

load companions

SENDS='erlang:::message-send { @[args[0], args[1]] = count(); }'

# events_of ERL STEP SCRIPT: sets $events to the step's value, and the script's output. Processes are named in their order
# of appearance, and each one's lines stay in order.
events_of() {
	start_console "$1"
	step 'code:ensure_modules_loaded([dyntrace, seq_trace, unicode, binary])'
	trace_step "$2" -qn "$3"
	events=$reply$'\n'$(perl -pe 's/<0\.\d+\.\d+>/$names{$&} \/\/= "P" . keys %names/ge' <<<"$output" | sort -s -k1,1)
}

# assert_same_events STEP SCRIPT LINES: in the script, UNCOUNTED is 1 where message-queued leaves its own message out.
assert_same_events() {
	events_of "$ERL_WITH_PROBES" "$1" "${2//UNCOUNTED/$(($(otp_release "$ERL_WITH_PROBES") >= 27))}"
	local expected=$events
	events_of "$ERL" "$1" "${2//UNCOUNTED/0}"
	assert_equal "$events" "$expected"
	assert_equal "$(wc -l <<<"$events")" "$3"
}

@test "dyntrace returns and passes what it does in the probe-enabled VM" {
	assert_same_events 'console:user_probes()' '
		user_trace-n0, user_trace-n950, user_trace-i4s4 { printf("%s %s %d %d %d %d %d", args[0], probename, arg1 != 0, arg2, arg3, arg4, arg5);
			printf(" %s %s %s %s\n", arg6 ? args[6] : "-", arg7 ? args[7] : "-", arg8 ? args[8] : "-", arg9 ? args[9] : "-"); }
		user_trace-s1 { printf("%s\n", args[0]); }' 74
}

@test "spawns, messages, tokens, collections and exits are those of the probe-enabled VM" {
	assert_same_events 'console:converse()' '
		erlang:::process-spawn /args[1] == "console:outer/1" || args[1] == "console:echo/0"/ { printf("%s spawn %s\n", args[0], args[1]); }
		erlang:::process-spawn { ours[args[0]] = 1; }
		erlang:::message-send /ours[args[0]]/ { printf("%s send %s %d %d %d %d\n", args[0], args[1], args[2], args[3], args[4], args[5]); }
		erlang:::message-queued /ours[args[0]]/ { printf("%s queued %d %d\n", args[0], args[1], args[2] + UNCOUNTED); }
		erlang:::gc_*-start /ours[args[0]]/ { printf("%s %s %d\n", args[0], probename, args[1]); }
		erlang:::process-exit /ours[args[0]]/ { printf("%s exit %s\n", args[0], args[1]); }' 35
}

@test "a gen_server's replies are counted, exactly, from the moment that the tracer is ready" {
	local client server
	start_console "$ERL"
	step 'console:calls(1)'
	trace_step 'console:calls(2000)' --strict -qn "$SENDS"
	IFS='[,]' read -r _ client server <<<"$reply"
	assert_equal "$(fields "$client" | sort)" "$(printf '%s\n' "$client $server 2000" "$server $client 2000" | sort)"
}

@test "a command's first message is counted" {
	trace_command --strict -Zqn 'erlang:::message-send /args[0] == args[1]/ { @ = count(); }' -- "$ERL" -noshell \
		-eval '[self() ! N || N <- lists:seq(1, 77)], halt().'
	assert_fields 77
}

@test "under the JIT, each process is scheduled and unscheduled in turn" {
	start_console "$ERL"
	trace_step 'workload:churn(2000)' --strict -qn '
		erlang:::process-spawn { ours[args[0]] = 1; }
		erlang:::process-scheduled /ours[args[0]]/ { @turns[args[0]] = sum(1); @seen[args[0]] = min(1); }
		erlang:::process-scheduled /ours[args[0]] == 1/ { ours[args[0]] = 2; @first[args[1]] = count(); }
		erlang:::process-unscheduled /ours[args[0]]/ { @turns[args[0]] = sum(-1); }
		END { printa("%s %@d\n", @first); printa("open %s %@d\n", @turns); trunc(@seen); }'
	assert_equal "$(fields mayfly)" 'workload:mayfly/0 2000'
	assert_equal "$(fields ^open | cut -d' ' -f3 | sort | uniq -c | xargs)" '2000 0'
}

@test "calls fire for the modules that are named, and returns need -w" {
	local script='erlang:::local-function-entry, erlang:::function-return /strstr(args[1], "inner") != NULL/ { @[probename, args[1]] = count(); }'
	start_console "$ERL"
	trace_step 'console:outer(7)' -qn 'local-function-entry { @ = count(); }'
	assert_output ''
	assert_contains "$stderr" 'sdttrace:trace_calls'

	assert_step 'sdttrace:trace_calls([absent])' '{error,{not_loaded,absent}}'
	assert_step 'sdttrace:trace_calls([console])' ok
	trace -p "$target" -qn "$script"
	assert_status 1
	assert_contains "$stderr" 'a process that loops there grows'
	trace_step 'console:outer(7), console:outer(10)' --strict -wqn "$script"
	assert_fields <<-EOF
		function-return console:inner/1 17
		local-function-entry console:inner/1 17
	EOF
}

@test "flags are on only while a tracer wants them, also after kill -9" {
	start_console "$ERL"
	trace_step 'console:flags()' -qn 'user_trace-703'
	assert_equal "$reply" '[]'

	start_tracer -p "$target" -qn "$SENDS"
	local first=$tracer
	start_tracer -p "$target" -qn 'erlang:::seq_trace-receive, erlang:::gc_minor-end { @ = count(); }'
	assert_step '{console:flags(), seq_trace:get_system_tracer()}' \
		'{[exiting,garbage_collection,running,send],{sdttrace_vm,probes}}'
	stop_tracer "$tracer" KILL
	wait_until step_gives '{console:flags(), seq_trace:get_system_tracer()}' '{[send],false}'
	stop_tracer "$first" KILL
	wait_until step_gives 'console:flags()' '[]'
}

@test "stop() undoes it all under a tracer, and start() brings it back" {
	start_console "$ERL" -sdttrace calls '[console]'
	start_tracer -p "$target" -qn 'message-send, local-function-entry { n++; } user_trace-1 { printf("%d ", arg2); }'
	assert_step '{dyntrace:pn(1, 1), sdttrace:stop(), dyntrace:pn(1, 2), console:flags()}' '{true,ok,error,[]}'
	assert_step 'erlang:trace_info({console, outer, 1}, all)' '{all,false}'
	assert_step 'lists:member("priv", filename:split(code:which(dyntrace)))' false
	assert_step '{sdttrace:start(), sdttrace:start(), dyntrace:pn(1, 3), console:flags()}' '{ok,ok,true,[send]}'
	stop_tracer
	assert_fields '1 3'
	assert_contains "$stderr" "the companion in pid $target was started again"
}

@test "another tracer's processes and patterns stay its own" {
	start_console "$ERL" -sdttrace calls '[workload]'
	local theirs='{erlang:trace_info(Taken, flags), erlang:trace_info(new_processes, flags), erlang:trace_info({workload, leaf, 1}, traced), seq_trace:get_system_tracer() == Sink}'
	step 'Sink = spawn(timer, sleep, [infinity]), Taken = spawn(console, echo, []), seq_trace:set_system_tracer(Sink)'
	step 'erlang:trace(Taken, true, [procs, {tracer, Sink}]), erlang:trace(new_processes, true, [running, {tracer, Sink}])'
	step 'erlang:trace_pattern({workload, leaf, 1}, true, [global])'
	trace_step "$theirs" -qn 'message-send, seq_trace-receive, local-function-entry { @ = count(); }'
	assert_equal "$reply" '{{flags,[procs]},{flags,[running]},{traced,global},true}'
	wait_until step_gives 'console:flags()' '[]'
	assert_step "$theirs" '{{flags,[procs]},{flags,[running]},{traced,global},true}'
}

@test "the processes that another tool keeps are a gap before OTP 27, and traced from then on" {
	start_console "$ERL"
	step 'Taken = spawn(console, echo, []), erlang:trace(Taken, true, [procs, {tracer, spawn(timer, sleep, [infinity])}]), Taken'
	local taken=$reply
	start_tracer -p "$target" --strict -qn "$SENDS"
	step 'Taken ! {self(), 1}, receive {Taken, 1} -> list_to_integer(erlang:system_info(otp_release)) end'
	stop_tracer
	if ((reply < 27)); then
		assert_status 3
		assert_contains "$stderr" "in pid $target, $taken is left out"
	else
		assert_status 0
		assert_matches "$(fields "^$taken")" "^$taken <[0-9.]+> 1$"
	fi
}

@test "the VM survives every probe at once, with tokens on all that it does" {
	start_erlang jit -sdttrace calls '[tour,workload]'
	trace_step tour_with_token -wqn 'erlang:::, erlang:::function-return { @[probename] = count(); }'
	assert_contains "$reply" toured
	assert_equal "$(fields | cut -d' ' -f1 | sort | xargs)" "function-return gc_major-end gc_major-start gc_minor-end \
gc_minor-start local-function-entry message-queued message-receive message-send process-exit process-scheduled \
process-spawn process-unscheduled seq_trace-receive user_trace-i4s4 user_trace-n0 user_trace-n1 user_trace-s1"
	finish_target
}

@test "its modules can be loaded again and purged, and its server killed, while probes fire" {
	start_console "$ERL"
	start_tracer -p "$target" -qn 'erlang:::message-*, erlang:::process-*, user_trace-1 { n++; } user_trace-2 { trace(arg2); }'
	step 'sdttrace:declare("shop:::sale(int n)"), {ok, Modules} = application:get_key(sdttrace, modules)'
	step 'Busy = [spawn(workload, repeat, [-1, fun() -> catch {dyntrace:pn(1), sdttrace:fire(shop, sale, [1]), workload:churn(1)} end]) || _ <- [1, 2]]'
	step '[begin code:purge(M), code:load_file(M) end || _ <- [1, 2, 3], M <- Modules]'
	step '[begin code:purge(M), code:delete(M), code:purge(M), code:ensure_loaded(M) end || M <- [sdttrace_vm, sdttrace_named, sdttrace_status]]'
	step '[exit(P, kill) || P <- [whereis(sdttrace_server) | Busy]]'
	wait_until step_gives 'is_pid(whereis(sdttrace_server)) andalso sdttrace:trace_calls([])' ok
	assert_step '{dyntrace:pn(2, 42), sdttrace:fire(shop, sale, [1]), console:flags()}' \
		"{true,false,[exiting,procs,'receive',running,send]}"
	stop_tracer
	assert_fields 42
	wait_until step_gives 'console:flags()' '[]'
	finish_target
}

@test "named probes pass each type, and have a semaphore each" {
	start_console "$ERL"
	assert_step 'sdttrace:declare("shop:::check-out(string user, int64_t cents); shop:::sizes(int8_t a, uint16_t b, uint64_t c, double d, string e)")' ok
	trace_command -lv -p "$target" -n shop:::
	assert_matches "$output" 'check-out.*string user.*int64_t cents.*sizes'

	trace_step "[sdttrace:fire(shop, 'check-out', [[\"a\", <<\"da\">>], -1 bsl 63]), sdttrace:enabled(shop, sizes)]" -n 'shop:::check-out'
	assert_equal "$reply" '[true,false]'
	assert_equal "$(arguments_of check-out)" 'user="ada" cents=-9223372036854775808'
	trace_step 'sdttrace:fire(shop, sizes, [-128, 65535, 1 bsl 64 - 1, 0.5, nil])' -n 'shop:::sizes'
	assert_equal "$(arguments_of sizes)" 'a=-128 b=65535 c=18446744073709551615 d=0.5 e=NULL'
}

@test "bad arguments are badarg, with no tracer too" {
	local values
	start_console "$ERL"
	step 'sdttrace:declare("shop:::sale(string user, uint8_t count)"), Try = fun(F) -> try F() catch error:R -> R end end'
	for values in '[]' '["a"]' '["a", 1, 2]' '["a", 256]' '["a", -1]' '["a", 1.0]' '["a", 1 bsl 64]' '[a, 1]' '[[256], 1]' '["a", 1 | x]' x; do
		assert_step "Try(fun() -> sdttrace:fire(shop, sale, $values) end)" badarg
	done
	assert_step '[Try(fun() -> sdttrace:enabled(P, N) end) || {P, N} <- [{shop, absent}, {"shop", sale}, {shop, sale}]]' '[badarg,badarg,false]'
	assert_step 'Try(fun() -> sdttrace:declare(shop) end)' badarg
	assert_step 'sdttrace:declare("shop:::sale()")' '{error,"shop:::sale is already declared with other arguments"}'
}

@test "user probes are keyed on their first integer" {
	start_console "$ERL"
	trace_step '[dyntrace:p(701, "a"), dyntrace:p(703, "b"), dyntrace:pn(5, 703, "c"), dyntrace:pn(703, 5), dyntrace:p("d")]' \
		--strict -qn 'erlang:::user_trace* /arg2 == 703/ { printf("%s %s ", probename, copyinstr(arg6)); }' \
		-n 'erlang:::user_trace-i4s4 /arg2 == 0/ { printf("%s", args[6]); }'
	assert_equal "$reply" '[false,true,true,false,true]'
	assert_output 'user_trace-i4s4 b user_trace-n5 c d'
}
