%% One interface to the VM's tracing. From OTP 27 on the companion has a trace session of its own. Before that it shares
%% one set of flags and patterns with dbg, recon_trace and the like.
-module(sdttrace_session).
-export([open/1, close/1, is_shared/1, is_own/2, process/4, functions/3, info/3]).
-export_type([session/0]).

-opaque session() :: {shared, State :: atom()} | {private, term()}.

%% The state is passed to the callbacks of sdttrace_vm.
-spec open(atom()) -> session().
open(State) ->
    case list_to_integer(erlang:system_info(otp_release)) >= 27 of
        true -> {private, trace(session_create, [sdttrace, {sdttrace_vm, State}, []])};
        false -> {shared, State}
    end.

-spec close(session()) -> ok.
close({shared, _}) -> ok;
close({private, Session}) -> _ = trace(session_destroy, [Session]), ok.

-spec is_shared(session()) -> boolean().
is_shared({Kind, _}) ->
    Kind =:= shared.

%% Whether a tracer, as info/3 gives it, is this session's.
-spec is_own(session(), term()) -> boolean().
is_own({shared, State}, Tracer) -> Tracer =:= {sdttrace_vm, State};
is_own({private, _}, Tracer) -> is_tuple(Tracer).

%% A process that has another tracer keeps it, and its flags.
-spec process(session(), pid() | existing | new | all, boolean(), [sdttrace_flags:flag()]) -> ok.
process({shared, State}, Which, IsOn, Flags) ->
    Processes = maps:get(Which, #{existing => existing_processes, new => new_processes, all => processes}, Which),
    _ = erlang:trace(Processes, IsOn, [{tracer, sdttrace_vm, State} | Flags]),
    ok;
process({private, Session}, Which, IsOn, Flags) ->
    _ = trace(process, [Session, Which, IsOn, Flags]),
    ok.

%% Meta tracing needs no flag on a process, so no other tracer sees these calls.
-spec functions(session(), {module(), atom(), arity() | '_'}, boolean() | [tuple()]) -> ok.
functions({shared, _}, Functions, false) ->
    _ = erlang:trace_pattern(Functions, false, [meta]),
    ok;
functions({shared, State}, Functions, Pattern) ->
    _ = erlang:trace_pattern(Functions, Pattern, [{meta, sdttrace_vm, State}]),
    ok;
functions({private, Session}, Functions, Pattern) ->
    _ = trace(function, [Session, Functions, Pattern, [meta]]),
    ok.

%% As erlang:trace_info/2, without the tag. It is undefined for what no longer exists.
-spec info(session(), pid() | mfa() | new_processes | send | 'receive', tracer | meta | traced | match_spec) -> term().
info({shared, _}, What, Item) -> untag(erlang:trace_info(What, Item));
info({private, Session}, What, Item) -> untag(trace(info, [Session, What, Item])).

-spec untag(undefined | {atom(), term()}) -> term().
untag(undefined) -> undefined;
untag({_, Value}) -> Value.

%% Called so, the module is not missed by the tools of an older release.
-spec trace(atom(), [term()]) -> term().
trace(Function, Arguments) ->
    apply(trace, Function, Arguments).
