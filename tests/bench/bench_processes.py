"""The benchmark's targets and tracers, as child processes that end with the row that started them."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SDTTRACE_BUILD", ROOT / "build"))
CACHE = Path(os.environ.get("SDTTRACE_CACHE", Path.home() / ".cache/sdttrace"))
SDTTRACE = os.environ.get("SDTTRACE", str(BUILD / "sdttrace"))
PATIENCE = 600
BPFTRACE_ATTACHED = "__BPFTRACE_NOTIFY_PROBES_ATTACHED"


class WrongAnswer(Exception):
    """A tool failed or miscounted, so its time means nothing."""


def expect(tool: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise WrongAnswer(f"{tool} answered {str(actual)[:200]}, not {str(expected)[:200]}")


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise WrongAnswer(f"nothing happened for {PATIENCE} s")
        time.sleep(0.001)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def find_peers() -> dict[str, Path]:
    """The unpacked root of each peer, from Debian testing."""
    unpack = ROOT / "tests/tools/unpack"
    return {tool: Path(output_of(unpack, f"root-{tool}").strip()) for tool in ("bpftrace", "dtrace")}


def peer_command(peers: dict[str, Path], tool: str) -> list[str]:
    return [str(ROOT / "tests/tools/peer"), str(peers[tool]), tool]


def site_offsets(binary: Path, names: list[str]) -> Iterator[int]:
    """The file offsets of each site of those probes and of its semaphore, by binutils and not by sdttrace."""
    text = output_of("readelf", "-lnW", binary)
    segments = [[int(n, 16) for n in row] for row in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", text)]
    for name, *addresses in re.findall(r"Name: (\S+)\s+Location: (\w+), Base: \w+, Semaphore: (\w+)", text):
        if name in names:
            for address in (int(n, 16) for n in addresses):
                yield next((address - at + start for start, at, size in segments if 0 <= address - at < size), 0)


def totals(tool: str, text: str) -> dict[str, int]:
    """The aggregation that a tool printed, by key. A histogram is the sum of its buckets."""
    pattern = r"^ *(?:-?\d+ \|@* +|(\w*) +)(\d+) *$"
    if tool == "bpftrace":
        pattern = r"^(?:@(?:\[(\w+)\])?: |[\[(].*[\])] +)(\d+)(?: \|.*)?$"
    sums: Counter[str] = Counter()
    for key, value in re.findall(pattern, text, re.MULTILINE):
        sums[key] += int(value)
    return dict(sums)


@dataclass
class Target:
    process: subprocess.Popen[str]
    binary: Path

    def reply(self) -> str:
        assert self.process.stdout
        text = ""
        for line in self.process.stdout:
            if line == "ready\n":
                return text
            text += line
        raise WrongAnswer(f"{self.binary.name} ended: {text}")

    def ask(self, line: str) -> str:
        print(line, file=self.process.stdin, flush=True)
        return self.reply()

    def run(self, job: str) -> float:
        return float(self.ask(job))


@dataclass
class Tracer:
    tool: str
    process: subprocess.Popen[str]
    output: Path
    errors: Path

    def await_start(self, started: Callable[[], bool]) -> "Tracer":
        wait_until(lambda: started() or self.process.poll() is not None)
        if self.process.poll() is not None:
            raise WrongAnswer(f"{self.tool} did not start: {self.errors.read_text()[:1000]}")
        return self

    def wait(self) -> None:
        if self.process.wait() != 0:
            raise WrongAnswer(f"{self.tool} failed: {self.errors.read_text()[:1000]}")

    def stop(self) -> None:
        self.process.send_signal(signal.SIGINT)
        self.wait()

    def check(self, expected: dict[str, int]) -> None:
        expect(self.tool, totals(self.tool, self.output.read_text()), expected)

    def cpu_seconds(self) -> float:
        return cpu_seconds(self.process.pid)

    def map_bytes(self) -> int:
        """What the kernel says its maps take. Before Linux 6.4 that is an estimate from their limits."""
        text = "".join(path.read_text() for path in Path(f"/proc/{self.process.pid}/fdinfo").iterdir())
        return sum(int(size) for size, _ in set(re.findall(r"memlock:\s+(\d+)\nmap_id:\s+(\d+)", text)))


class Session(ExitStack):
    """The sizes to measure at, and the owner of one row's files and processes."""

    def __init__(self, rounds: int, scale: float, peers: dict[str, Path]) -> None:
        super().__init__()
        self.rounds = rounds
        self.long_rounds = max(1, rounds // 60)
        self.scale = scale
        self.peers = peers
        self.all_tools = ["sdttrace", *peers]
        self.tools = self.all_tools[:2]  # for whole runs
        self.bpftrace = peer_command(peers, "bpftrace") if peers else []
        self.root = self.enter_context(tempfile.TemporaryDirectory(prefix="sdttrace-bench."))

    def sized(self, count: int) -> int:
        """`count` at this scale, as a multiple of four, the number of words that the target cycles through."""
        return max(4, int(count * self.scale) // 4 * 4)

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.root))

    def spawn(self, command: list[str], **options: Any) -> subprocess.Popen[str]:
        process = self.enter_context(subprocess.Popen(command, text=True, **options))
        self.callback(process.kill)
        return process

    def target(self, command: list[str], binary: Path, cpus: int = 1, **options: Any) -> Target:
        """Targets take turns on the same CPUs, so that where one runs favours no tool."""
        pinned = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[-cpus:])), *command]
        target = Target(self.spawn(pinned, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options), binary)
        target.reply()
        return target

    # Each target is a private copy, because a trap runs the handler of every tracer of that file.
    def work_binary(self) -> Path:
        return Path(shutil.copy(BUILD / "bench/work", self.folder()))

    def work(self, cpus: int = 1) -> Target:
        binary = self.work_binary()
        return self.target([str(binary)], binary, cpus)

    def erlang(self, has_companion: bool = False) -> Target:
        root, folder = Path("/usr/lib/erlang") if has_companion else CACHE / "otp/lib/erlang", self.folder()
        for name in ("erlexec", "beam.smp", "erl_child_setup", "inet_gethost"):
            shutil.copy(next(root.glob(f"erts-*/bin/{name}")), folder)
        environment = os.environ | {"ROOTDIR": str(root), "BINDIR": str(folder), "EMU": "beam", "PROGNAME": "erl"}
        options = "+P 2000000 +sbwt none +sbwtdcpu none +sbwtdio none -noshell -s erlang_work main".split()
        if has_companion:
            environment["ERL_LIBS"] = str(shutil.copytree(BUILD / "lib/sdttrace/erlang", folder / "lib"))
            options = ["-s", "sdttrace", *options]
        command = [str(folder / "erlexec"), "-pa", str(BUILD / "bench"), *options]
        return self.target(command, folder / "beam.smp", env=environment, cwd=folder)

    def launch(self, tool: str, command: list[str]) -> Tracer:
        folder = self.folder()
        environment = os.environ | {BPFTRACE_ATTACHED: "1"}
        with open(folder / "out", "w") as output, open(folder / "err", "w") as errors:
            process = self.spawn(command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, env=environment)
        return Tracer(tool, process, folder / "out", folder / "err")

    def attach(self, tool: str, target: Target, program: str, *options: str) -> Tracer:
        """Returns once the probes are live. The floor's program is a list of probe names; USDT in bpftrace's stands
        for the file."""
        pid = str(target.process.pid)
        if tool == "sdttrace":
            ready = self.folder() / "ready"
            command = [SDTTRACE, "-q", "-p", pid, "--ready-file", str(ready), *options, "-n", program]
            return self.launch(tool, command).await_start(ready.exists)
        if tool == "bpftrace":
            text = program.replace("USDT", f"usdt:{target.binary}").replace("$target", pid)
            command = [*self.bpftrace, "-p", pid, "-e", text]
        elif tool == "dtrace":
            text = program.replace("sdtbench:", "sdtbench$target:") + ' BEGIN { printf("attached\\n"); }'
            command = [*peer_command(self.peers, tool), "-q", "-p", pid, "-n", text]
        else:
            offsets = map(str, site_offsets(target.binary, program.split()))
            command = [str(BUILD / "bench/floor"), pid, str(target.binary), *offsets]
        tracer = self.launch(tool, command)
        return tracer.await_start(lambda: "attached" in (tracer.output.read_text() + tracer.errors.read_text()).lower())

    def whole_run(self, tool: str, command: list[str], expected: dict[str, int]) -> tuple[float, float]:
        """The milliseconds and the peak MiB of a command. A child of Python would inherit its peak, hence time(1)."""
        peak = self.folder() / "peak"
        start = time.monotonic()
        tracer = self.launch(tool, ["/usr/bin/time", "-f", "%M", "-o", str(peak), *command])
        tracer.wait()
        elapsed = time.monotonic() - start
        tracer.check(expected)
        return elapsed * 1000, int(peak.read_text()) / 1024
