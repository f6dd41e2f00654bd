"""Runs generated scripts through sdttrace and the kernel, and prints TAP. A seed always gives the same script."""

import argparse
import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import expressions
import programs

BUILD = Path(os.environ.get("SDTTRACE_BUILD", Path(__file__).resolve().parents[3] / "build"))
SDTTRACE = shlex.split(os.environ.get("SDTTRACE", str(BUILD / "sdttrace")))
PATIENCE = int(os.environ.get("SDTTRACE_PATIENCE", "60"))
EXPRESSIONS_PER_SEED = 150


def trace(script: str, *options: str) -> subprocess.CompletedProcess[str]:
    command = [*SDTTRACE, "-q", "-s", "/dev/stdin", *options]
    return subprocess.run(
        command, input=script, capture_output=True, text=True, errors="replace", timeout=PATIENCE, check=False
    )


def compare_expressions(seed: int, probe: str = "BEGIN", *options: str) -> list[str]:
    script, expected = expressions.generate(seed, EXPRESSIONS_PER_SEED)
    result = trace(script.replace("BEGIN {", probe + " {"), *options)
    lines = result.stdout.split()
    if result.returncode != 0 or len(lines) != len(expected):
        return [f"status {result.returncode}, {len(lines)} lines", *result.stderr.splitlines()]
    pairs = zip(expected, lines, strict=True)
    return [f"{text} is {line}, not {value}" for (text, value), line in pairs if line != value]


def compare_inlined(seed: int) -> list[str]:
    return compare_expressions(seed, "once:::fire", "-x", "inline=on", "-c", str(BUILD / "fixtures/once"))


def load_program(seed: int) -> list[str]:
    result = trace(programs.generate(seed), "-c", str(BUILD / "fixtures/typed_probes"))
    return [f"status {result.returncode}", *result.stderr.splitlines()[-20:]] if result.returncode != 0 else []


TESTS: dict[str, Callable[[int], list[str]]] = {
    "expressions": compare_expressions,
    "inlined": compare_inlined,
    "programs": load_program,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TESTS)
    parser.add_argument("--seed", type=int, default=1, help="the first one")
    parser.add_argument("--count", type=int, default=20, help="of seeds, for each kind of test")
    parser.add_argument("--show", action="store_true", help="print the script of one seed, and run nothing")
    options = parser.parse_args()
    if options.show:
        script, _ = expressions.generate(options.seed, EXPRESSIONS_PER_SEED)
        print(programs.generate(options.seed) if options.only == "programs" else script)
        return 0

    seeds = range(options.seed, options.seed + options.count)
    runs = [(kind, seed) for kind in ([options.only] if options.only else TESTS) for seed in seeds]
    print(f"1..{len(runs)}")
    failures = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda run: TESTS[run[0]](run[1]), runs)
        for number, ((kind, seed), problems) in enumerate(zip(runs, results, strict=True), 1):
            failures += bool(problems)
            print(f"{'not ok' if problems else 'ok'} {number} --only {kind} --seed {seed}", flush=True)
            for problem in problems:
                print(f"# {problem}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
