"""Running the program, and writing down what it took."""

import json
import math
import os
import shlex
import statistics
import subprocess
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).parents[1]
PROGRAM = PROJECT / "target/release/biprime"

# Multiplies every number of runs.
EFFORT = float(os.environ.get("EFFORT", "1"))


@dataclass
class Run:
    report: Any
    seconds: float
    processor_seconds: float
    megabytes: float


def run(command: str, program: Path = PROGRAM) -> Run:
    start = time.perf_counter()
    arguments: list[str | Path] = [program, *shlex.split(command), "--json"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        report = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    if "error" in report:
        raise RuntimeError(f"{command}: {report['error']}")
    seconds = time.perf_counter() - start
    return Run(report, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def runs(usual: int) -> int:
    return max(1, round(EFFORT * usual))


def figure(value: float) -> str:
    """With three digits, or all those before the point."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def plus_minus(mean: float, error: float) -> str:
    places = max(0, 2 - math.floor(math.log10(mean)))
    return f"{mean:,.{places}f} ± {error:,.{places}f}"


def spread(values: Iterable[float]) -> str:
    """The mean and its standard error."""
    sample = list(values)
    if len(sample) == 1:
        return figure(sample[0])
    return plus_minus(statistics.mean(sample), statistics.stdev(sample) / math.sqrt(len(sample)))


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
