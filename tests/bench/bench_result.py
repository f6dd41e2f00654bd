"""One line of the benchmark's report: interleaved samples, and their ratios to a base."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import median, quantiles
from typing import Any, TypeVar

Sample = TypeVar("Sample")


def interleave(names: Iterable[str], rounds: int, measure: Callable[[str], Sample]) -> dict[str, list[Sample]]:
    """Each round measures every name once, starting from another one, so that drift favours none."""
    samples: dict[str, list[Sample]] = {name: [] for name in names}
    order = list(samples)
    for _ in range(rounds):
        for name in order:
            samples[name].append(measure(name))
        order.append(order.pop(0))
    return samples


def spread(values: list[float]) -> float:
    """Half the interquartile range, as a fraction of the median."""
    if len(values) < 2 or median(values) == 0:
        return 0
    low, middle, high = quantiles(values, n=4, method="inclusive")
    return (high - low) / 2 / middle


@dataclass
class Result:
    title: str
    unit: str
    samples: dict[str, list[float]]
    base: str | None = None
    note: str = ""

    def ratio(self, name: str) -> float | None:
        """The median of the ratios within each round."""
        if self.base not in self.samples or name == self.base:
            return None
        return median(value / base for value, base in zip(self.samples[name], self.samples[self.base], strict=False))

    def as_json(self) -> dict[str, Any]:
        columns = {
            name: {"median": median(values), "spread": spread(values), "ratio": self.ratio(name), "samples": values}
            for name, values in self.samples.items()
        }
        return vars(self) | {"samples": columns}

    def as_text(self) -> str:
        lines = [self.title]
        for name, values in self.samples.items():
            ratio = self.ratio(name)
            line = f"    {name:<12}{median(values):>12,.2f} {self.unit:<6}+-{spread(values):>5.1%}  "
            line += f"{ratio:.3g} x {self.base}" if ratio else ""
            lines.append(line.rstrip())
        return "\n".join(lines + ([f"    {self.note}"] if self.note else []))
