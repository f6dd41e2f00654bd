%% Static probes for a VM that was built without them, and probes that a program declares as it runs.
-module(sdttrace).
-export([start/0, stop/0, trace_calls/1, declare/1, enabled/2, fire/3]).
-export_type([value/0]).

%% undefined and nil are NULL strings.
-type value() :: integer() | float() | iodata() | undefined | nil.

%% Gives the node the provider `erlang'. When it returns, the probes of a tracer that is already there are in force.
%% This module is all that needs to be loaded: it finds the others, in an embedded node too.
-spec start() -> ok | {error, term()}.
start() ->
    case load() of
        ok -> ok_if(already_started, application:start(sdttrace));
        Error -> Error
    end.

%% Clears every trace flag and pattern of the companion's, and brings back OTP's dyntrace. Named probes stay.
-spec stop() -> ok | {error, term()}.
stop() ->
    ok_if(not_started, application:stop(sdttrace)).

%% Names the modules whose calls fire probes, in place of those named before.
-spec trace_calls([module()]) -> ok | {error, {not_loaded, module()}}.
trace_calls(Modules) when is_list(Modules) ->
    case [Module || Module <- Modules, code:ensure_loaded(Module) =/= {module, Module}] of
        [] ->
            ok = application:set_env(sdttrace, calls, Modules, [{persistent, true}]),
            sdttrace_server:refresh();
        [Missing | _] ->
            {error, {not_loaded, Missing}}
    end.

%% Declares each "PROVIDER:::NAME(TYPE NAME, ...)" of the text, in which ";" separates them.
-spec declare(iodata()) -> ok | {error, string()}.
declare(Text) ->
    sdttrace_named:declare(Text).

%% Whether a declared probe is being traced.
-spec enabled(atom(), atom()) -> boolean().
enabled(Provider, Name) ->
    sdttrace_named:enabled(Provider, Name).

%% Returns whether the probe is being traced. Values that do not fit its declaration are badarg, traced or not.
-spec fire(atom(), atom(), [value()]) -> boolean().
fire(Provider, Name, Values) ->
    sdttrace_named:fire(Provider, Name, Values).

-spec load() -> ok | {error, term()}.
load() ->
    _ = code:lib_dir(sdttrace) =:= {error, bad_name} andalso code:add_pathz(filename:dirname(code:which(?MODULE))),
    case ok_if(already_loaded, application:load(sdttrace)) of
        ok ->
            %% In the order of the list. A tracer holds a command when it loads sdttrace_vm, and looks for the status.
            {ok, Modules} = application:get_key(sdttrace, modules),
            load(Modules);
        Error ->
            Error
    end.

-spec load([module()]) -> ok | {error, term()}.
load([]) ->
    ok;
load([Module | Modules]) ->
    case erlang:module_loaded(Module) orelse code:load_file(Module) of
        {error, Reason} -> {error, {Module, Reason}};
        _ -> load(Modules)
    end.

-spec ok_if(atom(), ok | {error, term()}) -> ok | {error, term()}.
ok_if(Harmless, {error, {Harmless, sdttrace}}) -> ok;
ok_if(_, Result) -> Result.
