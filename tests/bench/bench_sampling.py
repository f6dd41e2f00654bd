"""What it costs to sample the stacks of stock runtimes, twenty calls deep. The measure is CPU time."""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench_processes import ROOT, SDTTRACE, Session, Target, Tracer, WrongAnswer, cpu_seconds, output_of
from bench_result import Result, interleave

DEPTH = 20
FAST_RATE = 4999
PYTHON = """import sys
def f0(turns):
    while turns: turns -= 1
CHAIN
while not print("ready", flush=True): TOP(int(sys.stdin.readline()))
"""
PERL = """$| = 1;
sub f0 { my $turns = shift; $turns-- while $turns }
CHAIN
TOP(scalar <STDIN>) while print "ready\\n";
"""
ERLANG = """-module(work). -export([main/0]).
f0(0) -> 0; f0(Turns) -> f0(Turns - 1).
CHAIN
main() -> case io:fread("ready\\n", "~d") of {ok, [Turns]} -> TOP(Turns), main(); eof -> halt() end.
"""
# For each language: the program, a link of its chain, and the turns that take some 50 ms.
PROGRAMS = {
    "Erlang": (ERLANG, "f{0}(Turns) -> 1 + f{1}(Turns).", 20_000_000),
    "Perl": (PERL, "sub f{0} {{ f{1}(shift) }}", 2_000_000),
    "Python": (PYTHON, "def f{0}(turns): f{1}(turns)", 2_000_000),
}


def start(session: Session, language: str) -> Target:
    program, link, _ = PROGRAMS[language]
    chain = "\n".join(link.format(i, i - 1) for i in range(1, DEPTH))
    source = session.folder() / ("work.erl" if language == "Erlang" else "work")
    source.write_text(program.replace("CHAIN", chain).replace("TOP", f"f{DEPTH - 1}"))
    command = ["/usr/bin/perl" if language == "Perl" else "/usr/bin/python3", str(source)]
    if language == "Erlang":
        output_of("/usr/bin/erlc", "-o", source.parent, source)
        command = ["/usr/bin/erl", "+sbwt", "none", "-noshell", "-pa", str(source.parent), "-s", "work", "main"]
    return session.target(command, Path(command[0]), cwd=source.parent)


def check(tool: str, profile: str) -> None:
    if not re.search(rf"f{DEPTH - 1}\b.*f0\b", profile):
        raise WrongAnswer(f"{tool} did not see the chain: {profile[:200]}")


def of_language(session: Session, language: str) -> Iterator[Result]:
    target, turns = start(session, language), PROGRAMS[language][2]

    def one_turn() -> float:
        before = cpu_seconds(target.process.pid)
        target.ask(str(turns))
        return (cpu_seconds(target.process.pid) - before) * 1e9 / turns

    def measure(rate: str) -> float:
        if rate == "untraced":
            return median(one_turn() for _ in range(5))
        script = f"profile-{rate.split()[0]} {{ @[entityname, jstack()] = count(); }}"
        tracer = session.attach("sdttrace", target, script, "--format", "folded")
        result = median(one_turn() for _ in range(5))
        tracer.stop()
        check("sdttrace", tracer.output.read_text())
        return result

    samples = interleave(["untraced", "99 Hz", f"{FAST_RATE} Hz"], 4 * session.long_rounds, measure)
    slowed = Result(f"A turn of a loop in {language}, while jstack() samples it", "ns", samples, "untraced")
    # What 99 Hz costs is less than the noise, so it is also worked out from a high rate.
    share = 1 - 1 / (slowed.ratio(f"{FAST_RATE} Hz") or 1)
    slowed.note = f"a sample takes {share / FAST_RATE * 1e6:.1f} us, which at 99 Hz is {share / FAST_RATE * 99:.2%}"
    yield slowed

    def first_sample(_: str) -> float:
        began = time.monotonic_ns()
        script = "profile-997 { trace(timestamp); jstack(); exit(0); }"
        tracer = session.launch("sdttrace", [SDTTRACE, "-qp", str(target.process.pid), "-n", script])
        work_during(tracer, target, turns)
        return (int(tracer.output.read_text().split()[0]) - began) / 1e6

    yield Result("The first sample comes after", "ms", interleave(["sdttrace"], session.long_rounds, first_sample))


def work_during(tracer: Tracer, target: Target, turns: int) -> float:
    """Keeps the target busy until the tracer ends, and returns the tracer's CPU seconds."""
    while not (ended := os.wait4(tracer.process.pid, os.WNOHANG))[0]:
        target.ask(str(turns))
    tracer.process.returncode = os.waitstatus_to_exitcode(ended[1])
    tracer.wait()
    return ended[2].ru_utime + ended[2].ru_stime


def beside_py_spy(session: Session) -> Result:
    target, seconds = start(session, "Python"), max(1, int(10 * session.scale))
    pid, profile = str(target.process.pid), session.folder() / "profile"
    commands = {"sdttrace": [SDTTRACE, "-s", "python/cpu", "--duration", f"{seconds}s", "--format", "folded"]}
    if session.peers:
        py_spy = output_of(ROOT / "tests/tools/unpack", "conda-py-spy-0").strip() + "/bin/py-spy"
        commands["py-spy"] = [py_spy, *f"record --nonblocking -r 997 -d {seconds} -f raw".split()]

    def measure(tool: str) -> float:
        tracer = session.launch(tool, [*commands[tool], "-p", pid, "-o", str(profile)])
        used = work_during(tracer, target, PROGRAMS["Python"][2])
        check(tool, profile.read_text())
        return used * 1000

    samples = interleave(commands, session.long_rounds, measure)
    return Result(f"The profiler's own CPU time, for {seconds} s at 997 Hz", "ms", samples, "py-spy")


def sampling(session: Session) -> Iterator[Result]:
    for language in PROGRAMS:
        yield from of_language(session, language)
    yield beside_py_spy(session)
