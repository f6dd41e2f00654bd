"""What a whole run costs: starting, stopping, idling, growing, and room on the disk."""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench_processes import BUILD, SDTTRACE, Session, output_of, wait_until
from bench_result import Result, interleave

Samples = dict[str, list[tuple[float, float]]]


def column(samples: Samples, index: int) -> dict[str, list[float]]:
    return {name: [pair[index] for pair in pairs] for name, pairs in samples.items()}


def one_shot(session: Session) -> Iterator[Result]:
    work = session.work_binary()
    commands = {
        "sdttrace": [SDTTRACE, "-qn", "sdtbench:::event { @ = count(); }"],
        "bpftrace": [*session.bpftrace, "-e", f"usdt:{work}:sdtbench:event {{ @ = count(); }}"],
    }
    samples = interleave(
        session.tools,
        2 * session.long_rounds,
        lambda tool: session.whole_run(tool, [*commands[tool], "-c", f"{work} events 1 1"], {"": 1}),
    )
    yield Result("One-shot: -c on a program that fires once", "ms", column(samples, 0), "bpftrace")
    yield Result("Its peak memory", "MiB", column(samples, 1), "bpftrace")


def all_probes(session: Session) -> Iterator[Result]:
    programs = {
        "sdttrace": "erlang:::user_trace-n* { @ = count(); }",
        "bpftrace": "config = { max_probes = 2000; max_bpf_progs = 2000 } USDT:erlang:user_trace__n* { @ = count(); }",
    }
    target = session.erlang()

    def measure(tool: str) -> float:
        start = time.monotonic()
        tracer = session.attach(tool, target, programs[tool])
        target.run("rare 10")
        tracer.stop()
        elapsed = time.monotonic() - start
        tracer.check({"": 10})
        return elapsed * 1000

    samples = interleave(["sdttrace"], session.long_rounds, measure)
    # bpftrace takes minutes, so its one run stands for every round.
    if session.bpftrace:
        samples["bpftrace"] = [measure("bpftrace")] * session.long_rounds
    yield Result("All 951 Erlang user probes, start to exit", "ms", samples, "bpftrace")


def many_keys(session: Session) -> Iterator[Result]:
    count = session.sized(100_000)
    programs = {
        "sdttrace": "sdtbench:::key { @[copyinstr(arg0)] = count(); }",
        "bpftrace": f"config = {{ max_map_keys = {2 * count} }} USDT:sdtbench:key {{ @[str(arg0)] = count(); }}",
    }
    target = session.work()

    def measure(tool: str) -> float:
        tracer = session.attach(tool, target, programs[tool])
        target.run(f"keys {count} 1")
        stopped = time.time()
        tracer.stop()
        tracer.check({f"key{i}": 1 for i in range(count)})
        return (tracer.output.stat().st_mtime - stopped) * 1000

    samples = interleave(session.tools, session.long_rounds, measure)
    yield Result(f"{count:,} string keys, from stop to the last byte of output", "ms", samples, "bpftrace")


def size(session: Session) -> Iterator[Result]:
    def megabytes(command: list[str]) -> list[float]:
        listing = output_of(*command[:-1], "--list", command[-1]) if command[1:] else output_of("ldd", *command)
        return [sum(map(os.path.getsize, [command[-1], *re.findall(r"=> (/\S+)", listing)])) / 1e6]

    stripped = str(session.folder() / "sdttrace")
    output_of("strip", "-o", stripped, SDTTRACE)
    commands = {"sdttrace": [stripped]}
    if root := session.peers.get("bpftrace"):
        libraries = f"{root}/usr/lib/x86_64-linux-gnu"
        loader = [f"{libraries}/ld-linux-x86-64.so.2", "--library-path", libraries]
        commands["bpftrace"] = [*loader, f"{root}/usr/bin/bpftrace"]
    yield Result("Stripped size with libraries", "MB", {tool: megabytes(commands[tool]) for tool in session.tools})


def idle(session: Session) -> Iterator[Result]:
    target = session.work()
    tracer = session.attach("sdttrace", target, 'sdtbench:::event { printf("%d\\n", arg0); }')

    def percent_of_core(_: str) -> float:
        before = tracer.cpu_seconds()
        time.sleep(1)
        return (tracer.cpu_seconds() - before) * 100

    def delay(_: str) -> float:
        before, start = tracer.output.stat().st_size, time.monotonic()
        target.run("events 1 1")
        wait_until(lambda: tracer.output.stat().st_size > before)
        return (time.monotonic() - start) * 1000

    yield Result("An idle trace", "% core", interleave(["sdttrace"], session.long_rounds, percent_of_core))
    delays = interleave(["sdttrace"], 10 * session.long_rounds, delay)["sdttrace"]
    yield Result(f"A lone event is printed after, at worst of {len(delays)}", "ms", {"sdttrace": [max(delays)]})


def late_library(session: Session) -> Iterator[Result]:
    def delay(_: str) -> float:
        folder = session.folder()
        program, library = (shutil.copy(BUILD / "fixtures" / name, folder) for name in ("lifecycle", "liblifecycle.so"))
        target = session.target([program], Path(program))
        tracer = session.attach("sdttrace", target, "lifecyclelib:::call { trace(timestamp); exit(0); }", "-Z")
        start = time.monotonic_ns()
        target.ask(f"load {library}")
        wait_until(lambda: not target.ask("call 1") and tracer.process.poll() is not None)
        tracer.wait()
        return (int(tracer.output.read_text()) - start) / 1e6

    delays = interleave(["sdttrace"], 4 * session.long_rounds, delay)["sdttrace"]
    yield Result(f"-p sees a new library after, at worst of {len(delays)}", "ms", {"sdttrace": [max(delays)]})


def program_with_sites(session: Session, count: int) -> list[str]:
    binary = session.folder() / "sites"
    probes = "".join(f"DTRACE_PROBE1(sdtbench, site{i}, {i});\n" for i in range(count))
    binary.with_suffix(".c").write_text(f"#include <sys/sdt.h>\nint main(void) {{\n{probes}}}\n")
    output_of("cc", "-o", binary, binary.with_suffix(".c"))
    return [str(binary)]


def scaling(session: Session) -> Iterator[Result]:
    work = str(session.work_binary())
    counting = "sdtbench::: { self->n++; @ = count(); }\n"
    once = [work, "events", "1", "1"]
    # Each has the usual size, and gives the script and the command whose answer is n.
    dimensions: dict[str, tuple[int, Callable[[int], tuple[str, list[str]]]]] = {
        "sites": (500, lambda n: (counting, program_with_sites(session, n))),
        "clauses": (20, lambda n: (counting * n, once)),
        "statements": (200, lambda n: ("sdtbench:::event {" + "this->n++;\n" * n + "@ = sum(this->n); }", once)),
        "keys": (20_000, lambda n: ("sdtbench:::key { @[copyinstr(arg0)] = count(); }", [work, "keys", str(n), "1"])),
        "threads": (100, lambda n: (counting, [work, "events", "1", str(n)])),
        "processes": (50, lambda n: (counting, [work, "forks", "1", str(n)])),
    }

    def prepare(dimension: str, count: int) -> Callable[[], tuple[float, float]]:
        script, command = dimensions[dimension][1](count)
        path = Path(session.folder() / "script.d")
        path.write_text(script)
        options = ["--children"] if dimension == "processes" else []
        expected = {f"key{i}": 1 for i in range(count)} if dimension == "keys" else {"": count}
        return lambda: session.whole_run("sdttrace", [SDTTRACE, *options, "-qs", str(path), "--", *command], expected)

    def compare(dimension: str, usual: int) -> Iterator[Result]:
        runs = {"usual": prepare(dimension, usual), "tenfold": prepare(dimension, 10 * usual)}
        samples = interleave(runs, session.long_rounds, lambda name: runs[name]())
        yield Result(f"{usual:,} {dimension}, and ten times as many", "ms", column(samples, 0), "usual")
        yield Result("Their peak memory", "MiB", column(samples, 1), "usual")

    for dimension, (usual, _) in dimensions.items():
        yield from compare(dimension, session.sized(usual))
