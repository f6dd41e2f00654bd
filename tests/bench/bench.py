#!/usr/bin/env python3
"""Measures sdttrace against an empty BPF program and its peers. Fails on a wrong answer, never on a time."""

import argparse
import json
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import bench_companions
import bench_firing
import bench_runs
import bench_sampling
import bench_syscalls
import bench_tasks
from bench_processes import SDTTRACE, Session, WrongAnswer, find_peers, output_of, peer_command
from bench_result import Result

VERSION_OPTIONS = {"bpftrace": "--version", "dtrace": "-vV"}
ROWS: dict[str, Callable[[Session], Iterator[Result]]] = {
    **bench_firing.AGGREGATING,
    "wide-nop": bench_firing.wide_nop,
    "entity": bench_firing.entity,
    "printf": bench_firing.printing,
    "unnamed": bench_firing.unnamed,
    "keyed": bench_firing.keyed,
    "keyed-erlang": bench_firing.keyed_erlang,
    "syscalls": bench_syscalls.bystanders,
    "million": bench_firing.million,
    "one-shot": bench_runs.one_shot,
    "keys": bench_runs.many_keys,
    "size": bench_runs.size,
    "idle": bench_runs.idle,
    "dlopen": bench_runs.late_library,
    "scaling": bench_runs.scaling,
    "tasks": bench_tasks.merge,
    "erlang-companion": bench_companions.erlang,
    "perl-companion": bench_companions.perl,
    "sampling": bench_sampling.sampling,
    "all-probes": bench_runs.all_probes,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"by default all: {' '.join(ROWS)}")
    parser.add_argument("--skip", action="append", default=[], metavar="ROW", help="leave this row out")
    parser.add_argument("--rounds", type=int, default=300, help="long rows take a 60th of these (default: 300)")
    parser.add_argument("--scale", type=float, default=1, help="shrink the work, to test the benchmark itself")
    parser.add_argument("--no-peer", action="store_true", help="leave bpftrace and DTrace out")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every sample there")
    arguments = parser.parse_args()
    if unknown := {*arguments.rows, *arguments.skip} - ROWS.keys():
        parser.error(f"no row {unknown.pop()}; there are: {' '.join(ROWS)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if os.geteuid() != 0:
        parser.error("tracing needs root: use sudo")
    return arguments


def describe_machine(peers: dict[str, Path]) -> dict[str, str]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {
        "cpu": f"{os.cpu_count()} x {model[1] if model else os.uname().machine}",
        "kernel": os.uname().release,
        "load": f"{os.getloadavg()[0]:.1f}",
        "sdttrace": output_of(SDTTRACE, "-V").splitlines()[0],
        **{tool: output_of(*peer_command(peers, tool), VERSION_OPTIONS[tool]).splitlines()[0] for tool in peers},
    }


def main() -> int:
    arguments = parse_arguments()
    # A shell starts a background job with SIGINT ignored. DTrace would inherit that, and never stop.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    peers = {} if arguments.no_peer else find_peers()
    machine = describe_machine(peers)
    print("; ".join(f"{name}: {value}" for name, value in machine.items()))
    print("Medians, +- half the interquartile range.\n")
    results: list[dict[str, Any]] = []
    for row in (row for row in arguments.rows or ROWS if row not in arguments.skip):
        try:
            with Session(arguments.rounds, arguments.scale, peers) as session:
                for result in ROWS[row](session):
                    print(f"[{row}] {result.as_text()}", flush=True)
                    results.append({"row": row} | result.as_json())
        except WrongAnswer as error:
            print(f"[{row}] WRONG: {error}", flush=True)
            results.append({"row": row, "error": str(error)})
    if arguments.json:
        arguments.json.write_text(json.dumps({"machine": machine, "results": results}, indent=1) + "\n")
    return 1 if any("error" in result for result in results) else 0


if __name__ == "__main__":
    sys.exit(main())
