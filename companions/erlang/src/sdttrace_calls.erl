%% Keeps trace patterns on the modules that the user has named, while a call probe is enabled.
-module(sdttrace_calls).
-export([wanted/1, change/3, mend/2]).
-export_type([calls/0]).

-type calls() :: #{module() => true | [tuple()]}.

-spec wanted([sdttrace_vm:need()]) -> calls().
wanted(Needs) ->
    case {lists:member(return, Needs), lists:member(call, Needs)} of
        {true, _} -> maps:from_keys(named(), [{'_', [], [{exception_trace}]}]);
        {false, true} -> maps:from_keys(named(), true);
        {false, false} -> #{}
    end.

-spec change(sdttrace_session:session(), Old :: calls(), New :: calls()) -> ok.
change(Session, Old, New) ->
    _ = [clear(Session, Module) || Module <- maps:keys(Old), not is_map_key(Module, New)],
    _ = [set(Session, Module, Pattern) || {Module, Pattern} <- maps:to_list(New) -- maps:to_list(Old)],
    ok.

%% Loading a module again drops its patterns, and so may another tool. Puts them back where it can, and says so.
-spec mend(sdttrace_session:session(), calls()) -> [sdttrace_status:gap()].
mend(Session, Calls) ->
    [gap(Module, set(Session, Module, Pattern))
     || {Module, Pattern} <- maps:to_list(Calls), owners(Session, Module) =/= [own]].

-spec named() -> [module()].
named() ->
    case application:get_env(sdttrace, calls, []) of
        Modules when length(Modules) >= 0 -> [Module || Module <- Modules, is_atom(Module), Module =/= '_'];
        Module when is_atom(Module), Module =/= '_' -> [Module];
        _ -> []
    end.

-spec gap(module(), ok | not_loaded | taken) -> sdttrace_status:gap().
gap(Module, ok) ->
    {"calls in " ++ atom_to_list(Module) ++ " were missed, as it was loaded again or its trace patterns were cleared",
     "they are traced again now"};
gap(Module, not_loaded) ->
    {"calls in " ++ atom_to_list(Module) ++ " are not traced, as it cannot be loaded",
     "correct the name, or add its folder to the code path"};
gap(Module, taken) ->
    {"calls in " ++ atom_to_list(Module) ++ " are not all traced, as another tool has trace patterns on it",
     "before OTP 27 the two exclude each other: clear those patterns"}.

-spec set(sdttrace_session:session(), module(), true | [tuple()]) -> ok | not_loaded | taken.
set(Session, Module, Pattern) ->
    case code:ensure_loaded(Module) =:= {module, Module} andalso owners(Session, Module) of
        false -> not_loaded;
        [other | _] -> taken;
        _ -> sdttrace_session:functions(Session, {Module, '_', '_'}, Pattern)
    end.

-spec clear(sdttrace_session:session(), module()) -> ok.
clear(Session, Module) ->
    Functions = functions(Module),
    Own = [Function || Function <- Functions, owner(Session, Function) =:= own],
    case Own of
        [] -> ok;
        Functions -> sdttrace_session:functions(Session, {Module, '_', '_'}, false);
        _ -> lists:foreach(fun(Function) -> sdttrace_session:functions(Session, Function, false) end, Own)
    end.

-spec functions(module()) -> [mfa()].
functions(Module) ->
    try erlang:module_loaded(Module) andalso Module:module_info(functions) of
        false -> [];
        Functions -> [{Module, Name, Arity} || {Name, Arity} <- Functions]
    catch
        error:_ -> []
    end.

-spec owners(sdttrace_session:session(), module()) -> [other | own | unclaimed].
owners(Session, Module) ->
    lists:usort([owner(Session, Function) || Function <- functions(Module)]).

%% A meta pattern would replace another tool's, and its global pattern too. A local one can stand beside it.
-spec owner(sdttrace_session:session(), mfa()) -> other | own | unclaimed.
owner(Session, Function) ->
    Tracer = sdttrace_session:info(Session, Function, meta),
    case sdttrace_session:is_own(Session, Tracer) of
        true -> own;
        false when Tracer =/= false, Tracer =/= undefined, Tracer =/= [] -> other;
        false ->
            case sdttrace_session:info(Session, Function, traced) of
                global -> other;
                _ -> unclaimed
            end
    end.
