%% Stands in for OTP's dyntrace while the companion runs, with the same functions and results.
-module(dyntrace).
-export([is_companion/0, available/0, user_trace_s1/1, user_trace_i4s4/9]).
-export([p/0, p/1, p/2, p/3, p/4, p/5, p/6, p/7, p/8, pn/1, pn/2, pn/3, pn/4, pn/5, pn/6, pn/7, pn/8, pn/9]).
-export([put_tag/1, get_tag/0, get_tag_data/0, spread_tag/1, restore_tag/1]).
-compile({inline, [number/1]}).

%% Up to four integers, and then up to four strings.
-type arg() :: integer() | iodata().
-type result() :: boolean() | error | badarg.

%% A stock VM has no place for a tag, so it lies in the process dictionary, and messages do not spread it.
-define(TAG, '$sdttrace_tag').

%% Builds no list for a probe that is off, or whose tracers want other first integers.
-define(FIRE(Probe, Key, Arguments),
        case sdttrace_vm:user_enabled(Probe, Key) of
            true -> fire(Probe, [], Arguments);
            Result -> Result
        end).

-spec is_companion() -> true.
is_companion() -> true.

-spec available() -> true.
available() -> true.

-spec user_trace_s1(iodata()) -> result().
user_trace_s1(Message) -> sdttrace_vm:user_fire_s1(Message).

-spec user_trace_i4s4(term(), term(), term(), term(), term(), term(), term(), term(), term()) -> result().
user_trace_i4s4(Tag, I1, I2, I3, I4, S1, S2, S3, S4) ->
    sdttrace_vm:user_enabled(i4s4, I1) andalso sdttrace_vm:user_fire(i4s4, Tag, [I1, I2, I3, I4], [S1, S2, S3, S4]).

-spec p() -> result().
p() -> ?FIRE(i4s4, 0, []).

-spec p(arg()) -> result().
p(A) -> ?FIRE(i4s4, A, [A]).

-spec p(arg(), arg()) -> result().
p(A, B) -> ?FIRE(i4s4, A, [A, B]).

-spec p(arg(), arg(), arg()) -> result().
p(A, B, C) -> ?FIRE(i4s4, A, [A, B, C]).

-spec p(arg(), arg(), arg(), arg()) -> result().
p(A, B, C, D) -> ?FIRE(i4s4, A, [A, B, C, D]).

-spec p(arg(), arg(), arg(), arg(), arg()) -> result().
p(A, B, C, D, E) when is_integer(A) -> ?FIRE(i4s4, A, [A, B, C, D, E]).

-spec p(arg(), arg(), arg(), arg(), arg(), arg()) -> result().
p(A, B, C, D, E, F) when is_integer(A), is_integer(B) -> ?FIRE(i4s4, A, [A, B, C, D, E, F]).

-spec p(arg(), arg(), arg(), arg(), arg(), arg(), arg()) -> result().
p(A, B, C, D, E, F, G) when is_integer(A), is_integer(B), is_integer(C) -> ?FIRE(i4s4, A, [A, B, C, D, E, F, G]).

-spec p(arg(), arg(), arg(), arg(), arg(), arg(), arg(), arg()) -> result().
p(A, B, C, D, E, F, G, H) when is_integer(A), is_integer(B), is_integer(C), is_integer(D) -> ?FIRE(i4s4, A, [A, B, C, D, E, F, G, H]).

-spec pn(integer()) -> result().
pn(N) -> ?FIRE(number(N), 0, []).

-spec pn(integer(), arg()) -> result().
pn(N, A) -> ?FIRE(number(N), A, [A]).

-spec pn(integer(), arg(), arg()) -> result().
pn(N, A, B) -> ?FIRE(number(N), A, [A, B]).

-spec pn(integer(), arg(), arg(), arg()) -> result().
pn(N, A, B, C) -> ?FIRE(number(N), A, [A, B, C]).

-spec pn(integer(), arg(), arg(), arg(), arg()) -> result().
pn(N, A, B, C, D) -> ?FIRE(number(N), A, [A, B, C, D]).

-spec pn(integer(), arg(), arg(), arg(), arg(), arg()) -> result().
pn(N, A, B, C, D, E) when is_integer(A) -> ?FIRE(number(N), A, [A, B, C, D, E]).

-spec pn(integer(), arg(), arg(), arg(), arg(), arg(), arg()) -> result().
pn(N, A, B, C, D, E, F) when is_integer(A), is_integer(B) -> ?FIRE(number(N), A, [A, B, C, D, E, F]).

-spec pn(integer(), arg(), arg(), arg(), arg(), arg(), arg(), arg()) -> result().
pn(N, A, B, C, D, E, F, G) when is_integer(A), is_integer(B), is_integer(C) -> ?FIRE(number(N), A, [A, B, C, D, E, F, G]).

-spec pn(integer(), arg(), arg(), arg(), arg(), arg(), arg(), arg(), arg()) -> result().
pn(N, A, B, C, D, E, F, G, H) when is_integer(A), is_integer(B), is_integer(C), is_integer(D) -> ?FIRE(number(N), A, [A, B, C, D, E, F, G, H]).

-spec put_tag(unicode:chardata() | undefined) -> binary() | undefined.
put_tag(undefined) ->
    erase(?TAG);
put_tag(Data) ->
    case unicode:characters_to_binary(Data) of
        Tag when is_binary(Tag) -> put(?TAG, Tag);
        _ -> error(badarg, [Data])
    end.

-spec get_tag() -> binary() | undefined.
get_tag() -> get(?TAG).

-spec get_tag_data() -> binary() | undefined.
get_tag_data() -> get(?TAG).

-spec spread_tag(boolean()) -> true.
spread_tag(_) -> true.

-spec restore_tag(term()) -> true.
restore_tag(_) -> true.

%% Keeps pn(i4s4, ...) off the shared probe.
-spec number(term()) -> integer().
number(N) when is_integer(N) -> N;
number(_) -> -1.

-spec fire(sdttrace_vm:user_probe(), [integer()], [arg()]) -> result().
fire(Probe, Integers, [Integer | Rest]) when is_integer(Integer), length(Integers) < 4 ->
    fire(Probe, Integers ++ [Integer], Rest);
fire(Probe, Integers, Strings) ->
    sdttrace_vm:user_fire(Probe, get(?TAG), Integers, Strings).
