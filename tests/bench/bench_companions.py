"""What a companion costs a program that nobody traces. The measure is CPU time, which bears a busy machine."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from bench_processes import BUILD, CACHE, Session, Target, cpu_seconds
from bench_result import Result, interleave

COMPANIONS = BUILD / "lib/sdttrace"
# A process is a little faster or slower for life, by where its memory lies.
PROCESSES = 6
PERL_WORK = """
    $| = 1;
    sub add { $_[0] + $_[1] }
    while (print("ready\\n") && (my (undef, $count) = split " ", <STDIN>)) {
        my $sum;
        $sum = add($sum, 1) for 1 .. $count;
    }
"""


def compare(session: Session, commands: dict[str, list[str]], job: str, count: int) -> dict[str, list[float]]:
    """Nanoseconds of all the target's threads, for each of `count` operations."""
    samples: dict[str, list[float]] = {name: [] for name in commands}
    targets: dict[str, Target] = {}

    def measure(name: str) -> float:
        before = cpu_seconds(targets[name].process.pid)
        targets[name].ask(f"{job} {count}")
        return (cpu_seconds(targets[name].process.pid) - before) * 1e9 / count

    for _ in range(min(PROCESSES, session.rounds)):
        for name, command in commands.items():
            targets[name] = start(session, command)
            measure(name)
        for name, values in interleave(commands, max(1, session.rounds // PROCESSES), measure).items():
            samples[name] += values
            targets[name].process.kill()
    return samples


def start(session: Session, command: list[str]) -> Target:
    paths = {"ERL_LIBS": str(COMPANIONS / "erlang"), "PERL5LIB": str(COMPANIONS / "perl")}
    return session.target(command, Path(command[0]), env=os.environ | paths, cwd=session.folder())


def erlang(session: Session) -> Iterator[Result]:
    def node(erl: str, *options: str) -> list[str]:
        return [erl, "-noshell", "-pa", str(BUILD / "bench"), *options, "-s", "companion_work", "main"]

    no_spinning = "+sbwt none +sbwtdcpu none +sbwtdio none".split()
    plain, loaded = node("/usr/bin/erl", *no_spinning), node("/usr/bin/erl", *no_spinning, "-s", "sdttrace")
    messages = compare(session, {"plain": plain, "companion": loaded}, "messages", session.sized(100_000))
    yield Result("An Erlang message, untraced", "ns", messages, "plain")

    with_probes = node(str(CACHE / "otp/bin/erl"), *no_spinning)
    probes = compare(session, {"built-in": with_probes, "companion": loaded}, "probes", session.sized(500_000))
    yield Result("dyntrace:pn, untraced", "ns", probes, "built-in")

    idle = start(session, node("/usr/bin/erl", "-s", "sdttrace")).process.pid

    def percent_of_core(_: str) -> float:
        before = cpu_seconds(idle)
        time.sleep(1)
        return (cpu_seconds(idle) - before) * 100

    yield Result("An idle node", "% core", interleave(["companion"], session.long_rounds, percent_of_core))


def perl(session: Session) -> Iterator[Result]:
    commands = {
        "plain": ["/usr/bin/perl", "-e", PERL_WORK],
        "companion": ["/usr/bin/perl", "-MDevel::Sdttrace", "-e", PERL_WORK],
    }
    yield Result("A Perl call, untraced", "ns", compare(session, commands, "calls", session.sized(200_000)), "plain")
