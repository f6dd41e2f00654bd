%% Work for an untraced VM. Each line of input is a job, and "ready" follows it.
%%   messages N  two processes exchange N messages
%%   probes N    calls dyntrace:pn N times
-module(companion_work).
-export([main/0]).

main() ->
    io:format("ready~n"),
    case io:fread("", "~a ~d") of
        {ok, [messages, Count]} -> ask(spawn(fun echo/0), Count div 2), main();
        {ok, [probes, Count]} -> fire(Count), main();
        eof -> halt()
    end.

ask(Echo, 0) -> Echo ! stop;
ask(Echo, Count) -> Echo ! {self(), Count}, receive Count -> ask(Echo, Count - 1) end.

echo() ->
    receive
        {From, Count} -> From ! Count, echo();
        stop -> ok
    end.

fire(0) -> ok;
fire(Count) -> false = dyntrace:pn(701, Count, "text"), fire(Count - 1).
