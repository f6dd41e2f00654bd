%% Reads the probes' semaphores twenty times a second, and keeps the VM's tracing on for just what they ask. The kernel
%% lowers a semaphore however its tracer ends, so nothing stays on.
-module(sdttrace_server).
-behaviour(gen_server).
-export([start_link/0, refresh/0]).
-export([init/1, handle_call/3, handle_cast/2, handle_info/2, terminate/2]).

-define(TICK_MS, 50).
%% Looking for gaps takes longer with more modules or processes. It gets one part in this many of the time.
-define(AUDIT_SHARE, 100).
%% As many as the status holds.
-define(MAX_GAPS, 12).

-record(state, {
    session :: sdttrace_session:session(),
    needs = [] :: [sdttrace_vm:need()],
    calls = #{} :: sdttrace_calls:calls(),
    %% The gaps since the VM's probes were last all off.
    gaps = [] :: [sdttrace_status:gap()],
    is_disturbed = false :: boolean(),
    start = erlang:unique_integer([positive]) :: pos_integer(),
    round = 1 :: non_neg_integer(),
    next_audit :: integer()
}).

-spec start_link() -> {ok, pid()} | ignore | {error, term()}.
start_link() ->
    gen_server:start_link({local, ?MODULE}, ?MODULE, [], [{spawn_opt, [{priority, high}]}]).

%% Returns once a change of the application's environment is in force.
-spec refresh() -> ok.
refresh() ->
    case whereis(?MODULE) of
        undefined -> ok;
        Server -> gen_server:call(Server, refresh, infinity)
    end.

-spec init([]) -> {ok, #state{}} | {stop, term()}.
init([]) ->
    process_flag(trap_exit, true),
    case sdttrace_dyntrace:replace() of
        ok ->
            Session = sdttrace_session:open(probes),
            ok = clear_leftovers(Session),
            ok = sdttrace_survey:run(),
            {ok, tick(#state{session = Session, next_audit = erlang:monotonic_time()})};
        {error, Reason} ->
            {stop, {dyntrace, Reason}}
    end.

-spec handle_call(term(), gen_server:from(), #state{}) -> {reply, ok, #state{}}.
handle_call(_, _, State) ->
    {reply, ok, run_round(State)}.

-spec handle_cast(term(), #state{}) -> {noreply, #state{}}.
handle_cast(_, State) ->
    {noreply, State}.

-spec handle_info(term(), #state{}) -> {noreply, #state{}}.
handle_info(tick, State) ->
    {noreply, tick(State)};
%% Another tool is about to change trace flags. It gets a tick to do so.
handle_info({trace_ts, _, call, {erlang, trace, _}, _}, #state{next_audit = Next} = State) ->
    Soon = erlang:monotonic_time() + erlang:convert_time_unit(?TICK_MS, millisecond, native),
    {noreply, case State#state.is_disturbed of
        true -> State;
        false -> State#state{is_disturbed = true, next_audit = max(Next, Soon)}
    end};
handle_info(_, State) ->
    {noreply, State}.

%% When the whole node stops there is nothing to undo, and no gap to report.
-spec terminate(term(), #state{}) -> ok.
terminate(_, #state{session = Session, gaps = Gaps} = State) ->
    case init:get_status() of
        {stopping, _} ->
            ok;
        _ ->
            _ = put_in_force([], State),
            ok = sdttrace_session:close(Session),
            _ = sdttrace_dyntrace:restore(),
            sdttrace_status:publish(State#state.start, stopped, Gaps)
    end.

%% A server that was killed has left its flags and patterns in a shared session. The supervisor's table lists them.
-spec clear_leftovers(sdttrace_session:session()) -> ok.
clear_leftovers(Session) ->
    {Needs, Calls} = ets:lookup_element(sdttrace_app, in_force, 2),
    [] = sdttrace_flags:change(Session, Needs, []),
    ok = sdttrace_calls:change(Session, Calls, #{}),
    true = ets:insert(sdttrace_app, {in_force, {[], #{}}}),
    ok.

-spec tick(#state{}) -> #state{}.
tick(State) ->
    _ = erlang:send_after(?TICK_MS, self(), tick),
    run_round(State).

%% A failure is a gap and not a crash: in a release this application is permanent, and would take the node with it.
-spec run_round(#state{}) -> #state{}.
run_round(#state{round = Round} = State) ->
    Next = try
        audit(put_in_force(sdttrace_vm:wanted(), State))
    catch
        error:Reason ->
            add_gaps([{lists:flatten(io_lib:format("the companion failed with ~0P", [Reason, 8])),
                       "call sdttrace:stop() and sdttrace:start()"}], State)
    end,
    ok = sdttrace_status:publish(State#state.start, Round, Next#state.gaps),
    Next#state{round = Round + 1}.

-spec put_in_force([sdttrace_vm:need()], #state{}) -> #state{}.
put_in_force(Needs, #state{session = Session, needs = OldNeeds, calls = OldCalls} = State) ->
    case {Needs, sdttrace_calls:wanted(Needs)} of
        {OldNeeds, OldCalls} ->
            State;
        {_, Calls} ->
            true = ets:insert(sdttrace_app, {in_force, {Needs, Calls}}),
            Gaps = sdttrace_flags:change(Session, OldNeeds, Needs),
            ok = sdttrace_calls:change(Session, OldCalls, Calls),
            add_gaps(Gaps, State#state{needs = Needs, calls = Calls, next_audit = erlang:monotonic_time()})
    end.

-spec audit(#state{}) -> #state{}.
audit(#state{needs = []} = State) ->
    State#state{gaps = [], is_disturbed = false};
audit(#state{session = Session, needs = Needs, calls = Calls} = State) ->
    case erlang:monotonic_time() of
        Start when Start >= State#state.next_audit ->
            Found = [Gap || State#state.is_disturbed, Gap <- sdttrace_flags:left_out(Session, Needs)]
                ++ sdttrace_flags:gaps(Session, Needs) ++ sdttrace_calls:mend(Session, Calls)
                ++ sdttrace_survey:gaps(Needs),
            Next = Start + (erlang:monotonic_time() - Start) * ?AUDIT_SHARE,
            add_gaps(Found, State#state{is_disturbed = false, next_audit = Next});
        _ ->
            State
    end.

-spec add_gaps([sdttrace_status:gap()], #state{}) -> #state{}.
add_gaps(Found, #state{gaps = Gaps} = State) ->
    State#state{gaps = lists:sublist(Gaps ++ (Found -- Gaps), ?MAX_GAPS)}.
