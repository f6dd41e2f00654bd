"""What `sdttrace --tasks` takes to merge recordings, at two sizes."""

import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from bench_processes import SDTTRACE, Session, WrongAnswer
from bench_result import Result, interleave
from bench_runs import column

HOSTS = 4
PROBE = {"id": 9, "provider": "erlang4242", "module": "beam.smp", "function": "erts_send_message", "name": "message"}


def write_recordings(folder: Path, events: int, hops: int) -> list[str]:
    """Tasks that each pass a message round the hosts `hops` times, by clocks that are a minute apart."""
    lines = [[json.dumps({"type": "header", "version": 1, "host": f"host{host}"})] for host in range(HOSTS)]
    for event in range(events):
        task, place = divmod(event, 2 * hops)
        host = (place + 1) // 2 % HOSTS
        action = {"action": ("send", "recv")[place % 2], "task": str(task), "key": str(place // 2), "label": "relay"}
        record = {"type": "record", "time": event * 1000 + host * 60 * 10**9, "cpu": 0, "pid": 4242, "tid": 4250}
        record |= {"entity": f"<0.{event // 8}.0>", "probe": PROBE, "values": [], "text": "", "tasks": [action]}
        lines[host].append(json.dumps(record, separators=(",", ":")))
    paths = [folder / f"host{host}.jsonl" for host in range(HOSTS)]
    for path, recording in zip(paths, lines, strict=True):
        path.write_text("\n".join([*recording, json.dumps({"type": "summary", "drops": 0, "faults": 0})]) + "\n")
    return [str(path) for path in paths]


def compare(session: Session, shape: str, hops: int | None) -> Iterator[Result]:
    usual = max(session.sized(100_000) // 20, 1) * 20
    sizes = {"usual": usual, "tenfold": 10 * usual}
    files = {name: write_recordings(session.folder(), size, hops or size // 2) for name, size in sizes.items()}
    peak = session.folder() / "peak"

    def measure(name: str) -> tuple[float, float]:
        command = ["/usr/bin/time", "-f", "%M", "-o", str(peak), SDTTRACE, "--tasks", *files[name]]
        start = time.monotonic()
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        elapsed = time.monotonic() - start
        tasks = f"{sizes[name] // (2 * hops)} tasks" if hops and sizes[name] > 2 * hops else "1 task"
        if run.stderr or not run.stdout.startswith(f"{tasks} (0 incomplete), {sizes[name]} events"):
            raise WrongAnswer(f"expected {tasks}, all complete: {run.stdout[:200]}{run.stderr}")
        return elapsed * 1000, int(peak.read_text()) / 1024

    samples = interleave(sizes, min(session.long_rounds, 3), measure)
    title = f"--tasks on {usual:,} events {shape}, and ten times as many"
    yield Result(title, "ms", column(samples, 0), "usual")
    yield Result("Its peak memory", "MiB", column(samples, 1), "usual")


def merge(session: Session) -> Iterator[Result]:
    yield from compare(session, "in tasks of 20", 10)
    yield from compare(session, "in one task", None)
