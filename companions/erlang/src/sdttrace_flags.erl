%% Keeps the trace flags of all processes, and the system's seq_trace tracer, as the enabled probes need them.
-module(sdttrace_flags).
-export([change/3, gaps/2, left_out/2]).
-export_type([flag/0]).
%% OTP 25's type for seq_trace:get_system_tracer/0 leaves out a module.
-dialyzer({no_match, [change/3, gaps/2]}).

-type flag() :: send | 'receive' | running | exiting | procs | garbage_collection.

-define(SEQ_TRACER, {sdttrace_vm, probes}).
-define(ONE_TRACER, "before OTP 27 a process has one tracer: stop dbg, recon_trace or the profiler, and trace again").

%% A flag that stays wanted is never off, so a tracer misses nothing when another one comes or goes. Returns the gap for
%% the processes that another tool has.
%%
%% In a shared session the caller gets a trace_ts message whenever anyone else calls erlang:trace/3.
-spec change(sdttrace_session:session(), Old :: [sdttrace_vm:need()], New :: [sdttrace_vm:need()]) ->
    [sdttrace_status:gap()].
change(Session, Old, New) ->
    Gaps = case sdttrace_session:is_shared(Session) andalso {flags(Old), flags(New)} of
        {[], [_ | _]} -> watch(true), gap(find(fun(Process) -> has_other_tracer(Session, Process) end));
        {[_ | _], []} -> watch(false), [];
        _ -> []
    end,
    set(Session, true, flags(New -- Old)),
    set(Session, false, flags(Old -- New)),
    _ = case {lists:member(seq_trace, New), seq_trace:get_system_tracer()} of
        {true, false} -> seq_trace:set_system_tracer(?SEQ_TRACER);
        {false, ?SEQ_TRACER} -> seq_trace:set_system_tracer(false);
        _ -> unchanged
    end,
    Gaps.

%% What another tool keeps from the probes now.
-spec gaps(sdttrace_session:session(), [sdttrace_vm:need()]) -> [sdttrace_status:gap()].
gaps(Session, Needs) ->
    Flags = [Flag || sdttrace_session:is_shared(Session), Flag <- flags(Needs)],
    [{"seq_trace has another system tracer, so seq_trace-receive does not fire",
      "call seq_trace:set_system_tracer(false), and trace again"}
     || lists:member(seq_trace, Needs), seq_trace:get_system_tracer() =/= ?SEQ_TRACER]
    ++ [{"another tool's trace pattern filters the event " ++ atom_to_list(Event), ?ONE_TRACER}
        || Event <- [send, 'receive'], lists:member(Event, Flags),
           not lists:member(sdttrace_session:info(Session, Event, match_spec), [true, []])]
    ++ [{"new processes are left out, as another tool has set or cleared their tracer", ?ONE_TRACER}
        || Flags =/= [], is_left_out(Session, new_processes)].

%% The gap for processes that have lost the companion's flags. Asking wakes each process, so call it only for a reason.
-spec left_out(sdttrace_session:session(), [sdttrace_vm:need()]) -> [sdttrace_status:gap()].
left_out(Session, Needs) ->
    case flags(Needs) of
        [] -> [];
        _ -> watch(true), gap(find(fun(Process) -> is_left_out(Session, Process) end))
    end.

-spec watch(boolean()) -> ok.
watch(true) ->
    _ = erlang:trace_pattern({erlang, trace, 3}, [{'_', [{'=/=', {self}, self()}], []}], [meta]),
    ok;
watch(false) ->
    _ = erlang:trace_pattern({erlang, trace, 3}, false, [meta]),
    ok.

%% It takes seconds for a million processes, which must not wait behind it.
-spec find(fun((pid()) -> boolean())) -> [pid()].
find(Test) ->
    Priority = process_flag(priority, normal),
    try lists:filter(Test, processes()) after process_flag(priority, Priority) end.

-spec flags([sdttrace_vm:need()]) -> [flag()].
flags(Needs) ->
    [Flag || Flag <- [send, 'receive', running, exiting, procs, garbage_collection], lists:member(Flag, Needs)].

%% The VM guards another tool's processes, but not its claim on new ones. Each call here stops all schedulers briefly.
-spec set(sdttrace_session:session(), boolean(), [flag()]) -> ok.
set(_, _, []) ->
    ok;
set(Session, IsOn, Flags) ->
    Which = case sdttrace_session:is_shared(Session) andalso has_other_tracer(Session, new_processes) of
        true -> existing;
        false -> all
    end,
    sdttrace_session:process(Session, Which, IsOn, Flags).

-spec has_other_tracer(sdttrace_session:session(), pid() | new_processes) -> boolean().
has_other_tracer(Session, Which) ->
    Tracer = sdttrace_session:info(Session, Which, tracer),
    not lists:member(Tracer, [[], undefined]) andalso not sdttrace_session:is_own(Session, Tracer).

-spec is_left_out(sdttrace_session:session(), pid() | new_processes) -> boolean().
is_left_out(Session, Which) ->
    Tracer = sdttrace_session:info(Session, Which, tracer),
    Tracer =/= undefined andalso not sdttrace_session:is_own(Session, Tracer).

-spec gap([pid()]) -> [sdttrace_status:gap()].
gap([]) ->
    [];
gap([Process]) ->
    [{pid_to_list(Process) ++ " is left out, as another tool has set or cleared its tracer", ?ONE_TRACER}];
gap([Process | Others]) ->
    [{pid_to_list(Process) ++ " and " ++ integer_to_list(length(Others))
      ++ " more are left out, as another tool has set or cleared their tracer", ?ONE_TRACER}].
