"""What tracing one system call of one process costs the calls that the script does not want."""

from collections.abc import Iterator

from bench_processes import Session
from bench_result import Result, interleave

D = "syscall::openat:entry /pid == $target/ { @ = count(); }"
PROGRAMS = {
    "sdttrace": D,
    "dtrace": D,
    "bpftrace": "tracepoint:syscalls:sys_enter_openat /pid == $target/ { @ = count(); }",
}
BURSTS = 15


def bystanders(session: Session) -> Iterator[Result]:
    """A tracepoint serves the whole machine, so the tools take turns at being attached."""
    target, neighbour = session.work(), session.work()
    job = f"getppid {session.sized(20_000)} 1"

    def measure(tool: str) -> tuple[float, float]:
        tracer = session.attach(tool, target, PROGRAMS[tool]) if tool != "untraced" else None
        times = [(neighbour.run(job), target.run(job)) for _ in range(BURSTS)]
        if tracer:
            target.run("openat 8 1")
            tracer.stop()
            tracer.check({"": 8})
        return min(other for other, _ in times), min(own for _, own in times)

    samples = interleave(["untraced", *session.all_tools], 2 * session.long_rounds, measure)
    for index, whose in enumerate(["another process", "the target"]):
        column = {tool: [pair[index] for pair in pairs] for tool, pairs in samples.items()}
        yield Result(f"getppid() in {whose}, while the target's openat is traced", "ns", column, "untraced")
