%% The application and its supervisor.
-module(sdttrace_app).
-behaviour(application).
-behaviour(supervisor).
-export([start/2, stop/1, init/1]).

-spec start(application:start_type(), []) -> {ok, pid()} | {error, term()}.
start(_, []) ->
    case supervisor:start_link({local, ?MODULE}, ?MODULE, []) of
        ignore -> {error, ignore};
        Result -> Result
    end.

-spec stop(term()) -> ok.
stop(_) ->
    ok.

%% A VM that has probes of its own gets none from here, or it would fire each twice.
-spec init([]) -> {ok, {supervisor:sup_flags(), [supervisor:child_spec()]}}.
init([]) ->
    true = ets:insert(ets:new(?MODULE, [named_table, public]), {in_force, {[], #{}}}),
    Server = #{id => sdttrace_server, start => {sdttrace_server, start_link, []}, shutdown => 30000},
    {ok, {#{intensity => 100, period => 1}, [Server || not sdttrace_vm:has_own_probes()]}}.
