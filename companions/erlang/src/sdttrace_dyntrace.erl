%% Puts the companion's dyntrace in the place of OTP's, and back.
-module(sdttrace_dyntrace).
-export([replace/0, restore/0]).

-define(PURGE_TRIES, 100).

%% A VM built for LTTng keeps its own, which is its tracer too.
-spec replace() -> ok | {error, term()}.
replace() ->
    case erlang:system_info(dynamic_trace) =:= none andalso not is_replaced() of
        true -> load(filename:join(code:priv_dir(sdttrace), "dyntrace"));
        false -> ok
    end.

%% Without runtime_tools the companion's stays, as a caller would fail with none.
-spec restore() -> ok | {error, term()}.
restore() ->
    case is_replaced() andalso code:where_is_file("dyntrace.beam") of
        File when is_list(File) -> load(filename:rootname(File));
        _ -> ok
    end.

-spec is_replaced() -> boolean().
is_replaced() ->
    erlang:function_exported(dyntrace, is_companion, 0).

-spec load(file:filename()) -> ok | {error, term()}.
load(File) ->
    case purge(?PURGE_TRIES) andalso code:load_abs(File) of
        {module, dyntrace} -> ok;
        false -> {error, not_purged};
        Error -> Error
    end.

%% Loading would kill a process that is still in the version before last. One leaves it as soon as it runs.
-spec purge(non_neg_integer()) -> boolean().
purge(0) ->
    false;
purge(Tries) ->
    code:soft_purge(dyntrace) orelse receive after 10 -> purge(Tries - 1) end.
