%% Tells tracers how far the companion has got, and what they are missing, in the memfd "sdttrace-status":
%%
%%   version 1
%%   start 3              changes whenever the companion is started
%%   round 17             or "stopped". Each round reads the semaphores, and puts what they ask for in force.
%%   gap CAUSE<tab>REMEDY none or several
-module(sdttrace_status).
-export([publish/3]).
-export_type([gap/0]).
-nifs([write/1]).
-on_load(load/0).

-define(MAX_LINE, 320).

-type gap() :: {Cause :: string(), Remedy :: string()}.

-spec load() -> ok | {error, term()}.
load() ->
    erlang:load_nif(filename:join(code:priv_dir(sdttrace), ?MODULE_STRING), 0).

%% There is room for a dozen gaps.
-spec publish(pos_integer(), non_neg_integer() | stopped, [gap()]) -> ok.
publish(Start, Round, Gaps) ->
    write(["version 1\nstart ", integer_to_list(Start), "\n", progress(Round) | [line(Gap) || Gap <- Gaps]]).

-spec progress(non_neg_integer() | stopped) -> iodata().
progress(stopped) -> "stopped\n";
progress(Round) -> ["round ", integer_to_list(Round), "\n"].

-spec line(gap()) -> iodata().
line({Cause, Remedy}) ->
    [lists:sublist(["gap " | printable(Cause) ++ [$\t | printable(Remedy)]], ?MAX_LINE), "\n"].

-spec printable(string()) -> string().
printable(Text) ->
    [if Character >= $\s, Character =< $~ -> Character; true -> $? end || Character <- Text].

-spec write(iodata()) -> ok.
write(_) -> erlang:nif_error(not_loaded).
