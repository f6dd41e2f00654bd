"""What one firing costs the target under each tool."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from bench_processes import Session, Tracer, expect, output_of, wait_until
from bench_result import Result, interleave

BURST = 4_000
ROUNDS_PER_SET = 20
WORDS = ("select", "insert_row", "update_index", "commit")
COUNT_IN_SELF = "erlang:::user_trace-n701 { self->n++; } "


@dataclass
class Aggregating:
    title: str
    sdttrace: str
    bpftrace: str
    floor: str = "event"
    job: str = "events"
    threads: int = 1
    firings_per_count: int | None = 1  # None: one firing of each burst is counted
    keys: tuple[str, ...] = ("",)
    cannot: str = ""  # a peer that refuses the script

    def measure(self, session: Session, rounds: int) -> tuple[dict[str, list[float]], int]:
        """Samples from one set of processes, and the bytes in sdttrace's maps."""
        burst = session.sized(BURST) * (10 if self.threads > 1 else 1)
        job = f"{self.job} {burst} {self.threads}"
        tools = [tool for tool in session.all_tools if tool != self.cannot]
        targets = {tool: session.work(self.threads) for tool in ["floor", *tools]}
        programs = {"floor": self.floor, "sdttrace": self.sdttrace, "bpftrace": self.bpftrace, "dtrace": self.sdttrace}
        tracers = {tool: session.attach(tool, target, programs[tool]) for tool, target in targets.items()}
        samples = interleave(targets, rounds, lambda tool: targets[tool].run(job))
        map_bytes = tracers["sdttrace"].map_bytes()
        counted = rounds * self.threads * burst // (self.firings_per_count or burst)
        for tool in tools:
            tracers[tool].stop()
            tracers[tool].check({key: counted // len(self.keys) for key in self.keys})
        return samples, map_bytes

    def __call__(self, session: Session) -> Iterator[Result]:
        # A process can stay a third slower than its twin for its whole life, so no one process may decide a row.
        starts = range(0, session.rounds, ROUNDS_PER_SET)
        sets = [self.measure(session, min(ROUNDS_PER_SET, session.rounds - start)) for start in starts]
        samples = {tool: [value for some, _ in sets for value in some[tool]] for tool in sets[0][0]}
        note = f"sdttrace's maps take {sets[0][1] / 2**20:.1f} MiB"
        yield Result(self.title, "ns", samples, "floor", note=note)


COUNT = ("sdtbench:::event { @ = count(); }", "USDT:sdtbench:event { @ = count(); }")
BY_STRING = ("sdtbench:::event { @[copyinstr(arg1)] = count(); }", "USDT:sdtbench:event { @[str(arg1)] = count(); }")

AGGREGATING = {
    "reject": Aggregating(
        "Predicate rejects the firing",
        "sdtbench:::event /arg0 == 0/ { @ = count(); }",
        "USDT:sdtbench:event /arg0 == 0/ { @ = count(); }",
        firings_per_count=None,
    ),
    "count": Aggregating("count()", *COUNT),
    "quantize": Aggregating(
        "quantize()", "sdtbench:::event { @ = quantize(arg2); }", "USDT:sdtbench:event { @ = hist(arg2); }"
    ),
    "latency": Aggregating(
        "Entry/return latency with self->",
        "sdtbench:::enter { self->t = timestamp; }"
        "sdtbench:::leave /self->t/ { @ = quantize(timestamp - self->t); self->t = 0; }",
        "USDT:sdtbench:enter { @t[tid] = nsecs; }"
        "USDT:sdtbench:leave /@t[tid]/ { @ = hist(nsecs - @t[tid]); delete(@t[tid]); }",
        floor="enter leave",
        job="pairs",
        firings_per_count=2,
    ),
    "string": Aggregating("@[copyinstr(arg1)] = count()", *BY_STRING, keys=WORDS),
    "strsize": Aggregating(
        "The same with strsize=32k",
        f"#pragma D option strsize=32k\n{BY_STRING[0]}",
        BY_STRING[1],
        keys=WORDS,
        cannot="dtrace",
    ),
    "threads": Aggregating("Two threads on one aggregation key", *COUNT, threads=2),
}


def wide_nop(session: Session) -> Iterator[Result]:
    burst = session.sized(BURST)
    settings: dict[str, list[str]] = {"trap": ["-x", "wide_nop=off"], "sdttrace": []}
    targets = {name: session.work() for name in settings}
    program = "sdtwide:::event { @ = count(); }"
    tracers = [session.attach("sdttrace", targets[name], program, *settings[name]) for name in settings]
    samples = interleave(targets, session.rounds, lambda name: targets[name].run(f"wide {burst} 1"))
    for tracer in tracers:
        tracer.stop()
        tracer.check({"": burst * session.rounds})
    yield Result("count() on a probe from sdttrace/probe.h, against -x wide_nop=off", "ns", samples, base="trap")


def await_idle(tracer: Tracer) -> None:
    """A tool that is still printing would slow the next one's round."""

    def idle() -> bool:
        before = tracer.cpu_seconds()
        time.sleep(0.1)
        return tracer.cpu_seconds() - before < 0.01

    wait_until(idle)


def printing(session: Session) -> Iterator[Result]:
    count = session.sized(1_000_000)
    action = 'printf("%d %d %s\\n", arg0, arg2, copyinstr(arg1));'
    runs = {
        "floor": ("floor", "event"),
        "sdttrace": ("sdttrace", f"sdtbench:::event {{ {action} }}"),
        "json": ("sdttrace", f"sdtbench:::event {{ {action} }}", "--format", "json"),
        "dtrace": ("dtrace", f"sdtbench:::event {{ {action} }}"),
        "bpftrace": ("bpftrace", f"USDT:sdtbench:event {{ {action.replace('copyinstr', 'str')} }}"),
    }
    targets = {name: session.work() for name in ["floor", "json", *session.all_tools]}
    tracers = {name: session.attach(runs[name][0], target, *runs[name][1:]) for name, target in targets.items()}

    def measure(name: str) -> float:
        cost = targets[name].run(f"events {count} 1")
        await_idle(tracers[name])
        return cost

    samples = interleave(targets, session.long_rounds, measure)
    lost = {}
    for name in ["json", *session.all_tools]:
        tracers[name].stop()
        printed = int(output_of("grep", "-cE", f"[0-9] ({'|'.join(WORDS)})", tracers[name].output))
        lost[name] = count * session.long_rounds - printed
    expect("sdttrace, in lost records,", (lost["sdttrace"], lost["json"]), (0, 0))
    note = "lost: " + ", ".join(f"{name} {n / count / session.long_rounds:.0%}" for name, n in lost.items())
    as_json = {"floor": samples["floor"], "sdttrace": samples.pop("json")}
    yield Result(f"printf of two integers and a string, {count:,} times", "ns", samples, "floor", note=note)
    yield Result("The same with --format json", "ns", as_json, "floor")


def entity(session: Session) -> Iterator[Result]:
    burst = session.sized(BURST)
    targets = {"floor": session.erlang(), "sdttrace": session.erlang()}
    session.attach("floor", targets["floor"], "user_trace__n701")
    tracer = session.attach(
        "sdttrace", targets["sdttrace"], COUNT_IN_SELF + "erlang:::user_trace-n703 { @ = sum(self->n); }"
    )
    samples = interleave(targets, session.rounds, lambda tool: targets[tool].run(f"events {burst}"))
    targets["sdttrace"].run("rare 1")
    tracer.stop()
    tracer.check({"": burst * session.rounds})
    yield Result("Count in an Erlang process's self->", "ns", samples, "floor")


def million(session: Session) -> Iterator[Result]:
    burst = session.sized(BURST)
    sizes = {"few": session.sized(1000), "many": session.sized(1_000_000)}
    # Only a process's first firing finds its own count at 1, so the sum is the number of processes.
    program = "erlang:::user_trace-n701 { @ = sum(++self->n == 1); }"
    targets = {name: session.erlang() for name in sizes}
    tracers = {name: session.attach("sdttrace", target, program) for name, target in targets.items()}
    for name, size in sizes.items():
        targets[name].run(f"spawn {size}")
        targets[name].run(f"ring {size}")
    samples = interleave(targets, session.rounds, lambda name: targets[name].run(f"ring {burst}"))
    each = tracers["many"].map_bytes() / sizes["many"]
    for name, tracer in tracers.items():
        tracer.stop()
        tracer.check({"": sizes[name]})
        expect("sdttrace, on stderr,", tracer.errors.read_text(), "")
    yield Result(
        f"A firing among {sizes['many']:,} live Erlang processes, and {sizes['few']:,}",
        "ns",
        samples,
        "few",
    )
    yield Result("Kernel memory of all maps, for each of those processes", "bytes", {"sdttrace": [each]})


def unnamed(session: Session) -> Iterator[Result]:
    action = "{ @ = count(); }"
    programs = {
        "named": f"erlang:::user_trace-703 {action}",
        "predicate": f"erlang:::user_trace* /arg2 == 703/ {action}",
    }
    targets = {name: session.erlang() for name in ["untraced", *programs]}
    tracers = [session.attach("sdttrace", targets[name], program) for name, program in programs.items()]
    samples = interleave(targets, session.rounds, lambda name: targets[name].run(f"events {session.sized(5 * BURST)}"))
    for name in programs:
        targets[name].run("rare 10")
    for tracer in tracers:
        tracer.stop()
        tracer.check({"": 10})
    yield Result("Erlang hot on 701, with 703 traced by name or by predicate", "ns", samples, "untraced")


def keyed(session: Session) -> Iterator[Result]:
    targets = {name: session.work() for name in ("floor", "sdttrace", "untraced")}
    session.attach("floor", targets["floor"], "event")
    tracer = session.attach("sdttrace", targets["sdttrace"], "sdtkeyed:::event /arg0 == 703/ { @ = count(); }")
    burst = session.sized(BURST)
    jobs = {name: f"events {burst} 1" if name == "floor" else f"keyed {250 * burst} 1" for name in targets}
    samples = interleave(targets, session.rounds, lambda name: targets[name].run(jobs[name]))
    tracer.stop()
    tracer.check({"": session.rounds})
    yield Result("A firing that its key rejects", "ns", samples, "floor")


def keyed_erlang(session: Session) -> Iterator[Result]:
    targets = {name: session.erlang(has_companion=True) for name in ("untraced", "sdttrace")}
    tracer = session.attach("sdttrace", targets["sdttrace"], "erlang:::user_trace* /arg2 == 703/ { @ = count(); }")
    samples = interleave(targets, session.rounds, lambda name: targets[name].run(f"shared {session.sized(5 * BURST)}"))
    targets["sdttrace"].run("rare 10")
    tracer.stop()
    tracer.check({"": 10})
    yield Result("dyntrace:p(701, ...) under user_trace* /arg2 == 703/, with the companion", "ns", samples, "untraced")
