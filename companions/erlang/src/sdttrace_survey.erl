%% Does things with known results in a process of its own, so that c_src/internals.c can see where the VM keeps them.
-module(sdttrace_survey).
-export([run/0, gaps/1]).

-define(MESSAGES, 40).

%% If it does not find everything, sdttrace_vm:wanted/0 says so once that matters.
-spec run() -> ok.
run() ->
    {Process, Monitor} = spawn_monitor(fun survey/0),
    receive {'DOWN', Monitor, process, Process, _} -> ok end.

-spec gaps([sdttrace_vm:need()]) -> [sdttrace_status:gap()].
gaps(Needs) ->
    [{"the companion cannot read this VM's mailboxes, so messages have no size, queue length or seq_trace token",
      "OTP " ++ erlang:system_info(otp_release) ++ " may need a newer companion"} || lists:member(survey, Needs)].

-spec survey() -> boolean().
survey() ->
    _ = seq_trace:set_token([]),
    [{memory, Bytes}, {total_heap_size, Heap}] = process_info(self(), [memory, total_heap_size]),
    %% Some of the rest is the monitor.
    true = sdttrace_vm:survey('begin', Bytes div erlang:system_info(wordsize) - Heap - 8),
    true = sdttrace_vm:survey(size, list_to_tuple(lists:seq(1, 7))),
    true = sdttrace_vm:survey(alias, alias()),
    tokens(),
    mailbox(),
    sdttrace_vm:survey('end', []).

-spec tokens() -> ok.
tokens() ->
    lists:foreach(fun(Serial) ->
        _ = seq_trace:set_token(label, 1),
        _ = seq_trace:set_token(serial, Serial),
        true = sdttrace_vm:survey(token, Serial),
        _ = seq_trace:set_token([]),
        true = sdttrace_vm:survey(token, [])
    end, [{70001, 70003}, {90007, 90011}]).

-spec mailbox() -> ok.
mailbox() ->
    Session = sdttrace_session:open(survey),
    %% It may have been born with another tool's tracer.
    _ = sdttrace_session:is_shared(Session) andalso erlang:trace(self(), false, [all]),
    ok = sdttrace_session:process(Session, self(), true, ['receive']),
    lists:foreach(fun(Length) ->
        self() ! Length,
        receive never -> ok after 0 -> ok end
    end, lists:seq(1, ?MESSAGES)),
    ok = sdttrace_session:process(Session, self(), false, ['receive']),
    sdttrace_session:close(Session).
