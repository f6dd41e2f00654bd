%% The NIFs that hold the provider `erlang': an erl_tracer, and the probes of dyntrace.
-module(sdttrace_vm).
-export([has_own_probes/0, enabled/3, trace/5, wanted/0, survey/2, user_enabled/2, user_fire/4, user_fire_s1/1]).
-export_type([need/0, user_probe/0]).
-nifs([enabled/3, trace/5, wanted/0, survey/2, user_enabled/2, user_fire/4, user_fire_s1/1]).
-on_load(load/0).

-type need() :: sdttrace_flags:flag() | call | return | seq_trace | survey.
-type user_probe() :: integer() | i4s4.

-spec has_own_probes() -> boolean().
has_own_probes() ->
    lists:member(erlang:system_info(dynamic_trace), [dtrace, systemtap]).

-spec load() -> ok | {error, term()}.
load() ->
    case has_own_probes() of
        true -> ok;
        false -> erlang:load_nif(filename:join(code:priv_dir(sdttrace), ?MODULE_STRING), 0)
    end.

-spec enabled(atom(), term(), term()) -> trace | discard.
enabled(_, _, _) -> erlang:nif_error(not_loaded).

-spec trace(atom(), term(), term(), term(), map()) -> ok.
trace(_, _, _, _, _) -> erlang:nif_error(not_loaded).

-spec wanted() -> [need()].
wanted() -> erlang:nif_error(not_loaded).

-spec survey('begin' | token | alias | size | 'end', term()) -> boolean().
survey(_, _) -> erlang:nif_error(not_loaded).

-spec user_enabled(user_probe(), Key :: term()) -> boolean() | error | badarg.
user_enabled(_, _) -> erlang:nif_error(not_loaded).

-spec user_fire(user_probe(), term(), [term()], [term()]) -> true | error | badarg.
user_fire(_, _, _, _) -> erlang:nif_error(not_loaded).

-spec user_fire_s1(term()) -> boolean() | badarg.
user_fire_s1(_) -> erlang:nif_error(not_loaded).
