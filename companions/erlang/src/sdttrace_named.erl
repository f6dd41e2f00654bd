%% The NIFs behind sdttrace:declare/1, enabled/2 and fire/3.
-module(sdttrace_named).
-export([declare/1, enabled/2, fire/3]).
-nifs([declare/1, enabled/2, fire/3]).
-on_load(load/0).

-spec load() -> ok | {error, term()}.
load() ->
    erlang:load_nif(filename:join(code:priv_dir(sdttrace), ?MODULE_STRING), 0).

-spec declare(iodata()) -> ok | {error, string()}.
declare(_) -> erlang:nif_error(not_loaded).

-spec enabled(atom(), atom()) -> boolean().
enabled(_, _) -> erlang:nif_error(not_loaded).

-spec fire(atom(), atom(), [sdttrace:value()]) -> boolean().
fire(_, _, _) -> erlang:nif_error(not_loaded).
