%% The benchmark's Erlang target. Each line of input is a job; the reply is the nanoseconds that one firing took.
%%   events N  one process fires user probe 701 N times
%%   shared N  the same with dyntrace:p(701, ...)
%%   spawn N   makes a ring of N processes, which stay alive
%%   ring N    the next N processes of the ring each fire 701 once, and time only that
%%   rare N    fires 703 N times, and the shared probe not at all
-module(erlang_work).
-export([main/0]).

main() ->
    dyntrace:available(),
    serve(none).

serve(Next) ->
    io:format("ready~n"),
    case io:fread("", "~a ~d") of
        {ok, [Job, Count]} ->
            {Nanoseconds, After} = run(Job, Count, Next),
            io:format("~.1f~n", [Nanoseconds / Count]),
            serve(After);
        eof ->
            halt()
    end.

run(events, Count, Next) ->
    {timed(fun() -> fire(701, Count) end), Next};
run(shared, Count, Next) ->
    {timed(fun() -> fire_shared(Count) end), Next};
run(rare, Count, Next) ->
    {timed(fun() -> fire(703, Count) end), Next};
run(spawn, Count, _) ->
    Last = spawn(fun() -> receive {first, Pid} -> member(Pid) end end),
    First = lists:foldl(fun(_, Pid) -> spawn(fun() -> member(Pid) end) end, Last, lists:seq(2, Count)),
    Last ! {first, First},
    {0, First};
run(ring, Count, Next) ->
    Next ! {Count, 0, self()},
    receive {done, Nanoseconds, After} -> {Nanoseconds, After} end.

member(Next) ->
    receive
        {0, Sum, Owner} -> Owner ! {done, Sum, self()};
        {Left, Sum, Owner} -> Next ! {Left - 1, Sum + timed(fun() -> fire(701, 1) end), Owner}
    end,
    member(Next).

fire(_, 0) ->
    ok;
fire(Probe, Count) ->
    dyntrace:pn(Probe, Probe, "text"),
    fire(Probe, Count - 1).

fire_shared(0) ->
    ok;
fire_shared(Count) ->
    dyntrace:p(701, "text"),
    fire_shared(Count - 1).

timed(Work) ->
    Start = erlang:monotonic_time(nanosecond),
    Work(),
    erlang:monotonic_time(nanosecond) - Start.
