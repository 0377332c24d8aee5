"""Whole keys, from this program and from version 0.1 in turn."""

import functools
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from measure import EFFORT, PROGRAM, PROJECT, Run, figure, run, runs, table

RELEASE = "3dcb31c"
HEAD = (
    "key,keys timed,seconds,version 0.1,faster by,times OpenSSL,times the limit,"
    "rounds,MB sent,MB of memory"
).split(",")


@dataclass(frozen=True)
class Key:
    quorum: int
    parties: int
    # How many mean keys' worth of candidates each program tries at least.
    effort: float
    bits: int = 2048
    latency: int = 0
    security: str = "active"

    def __str__(self) -> str:
        latency = f", {self.latency} ms" if self.latency else ""
        return f"{self.security}, {self.quorum} of {self.parties}, {self.bits} bits{latency}"

    def make(self, program: Path) -> Run:
        with tempfile.TemporaryDirectory() as folder:
            return run(
                f"keygen --local --no-encrypt --out {folder}/key --parties {self.parties} "
                f"--quorum {self.quorum} --bits {self.bits} --latency {self.latency} "
                f"--security {self.security}",
                program,
            )


BY_BITS = [Key(2, 3, 12), Key(2, 3, 2.5, bits=3072), Key(2, 3, 1, bits=4096)]
BY_PARTIES = [BY_BITS[0], Key(3, 5, 3), Key(4, 7, 1)]
BY_LATENCY = [BY_BITS[0], Key(2, 3, 5, latency=25)]
KEYS = [
    *BY_BITS,
    BY_PARTIES[1],
    Key(3, 5, 0.4, bits=4096),
    BY_PARTIES[2],
    BY_LATENCY[1],
    Key(3, 5, 2, latency=25),
    Key(2, 2, 3),
    Key(2, 3, 15, security="passive"),
    Key(2, 3, 6, latency=25, security="passive"),
    Key(3, 5, 5, security="passive"),
    Key(2, 2, 4, security="passive"),
]


@functools.cache
def released() -> Path:
    """The program that BIPRIME_RELEASED names, or else a build of version 0.1."""
    if given := os.environ.get("BIPRIME_RELEASED"):
        return Path(given)
    tree = PROJECT / "target/released"
    tree.mkdir(exist_ok=True)
    files = subprocess.check_output(["git", "archive", RELEASE], cwd=PROJECT)
    subprocess.run(["tar", "x"], input=files, cwd=tree, check=True)
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=tree, check=True)
    return tree / "target/release/biprime"


def searched(done: list[Run]) -> float:
    """How many keys of average luck would take as many candidates."""
    return float(sum(one.report["position"] / one.report["expected_position"] for one in done))


def mean_key(done: list[Run]) -> float:
    return sum(one.seconds for one in done) / searched(done)


@functools.cache
def measured(key: Key) -> tuple[list[Run], list[Run]]:
    """Our runs and those of version 0.1. Whichever has searched less goes next."""
    ours: list[Run] = []
    theirs: list[Run] = []
    while min(searched(ours), searched(theirs)) < EFFORT * key.effort:
        if searched(ours) <= searched(theirs):
            ours.append(key.make(PROGRAM))
        else:
            theirs.append(key.make(released()))
    return ours, theirs


@functools.cache
def openssl(bits: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run(["openssl", "genrsa", str(bits)], capture_output=True, check=True)
        return time.perf_counter() - start

    return statistics.mean(once() for _ in range(runs({2048: 60, 3072: 20, 4096: 10}[bits])))


@functools.cache
def power_of_two(bits: int) -> float:
    return float(run(f"bench modexp --bits {bits} --runs 5").report["base_2"]["milliseconds"]) / 1e3


def limit(key: Key, done: list[Run]) -> float:
    """The seconds that the filter's squarings alone would take on all cores."""
    tests_p_first = (key.security, key.quorum, key.parties) == ("passive", 2, 3)
    halves = 2 if tests_p_first else key.quorum + 1
    survivors = float(sum(one.report["tested"] for one in done)) / searched(done)
    return survivors * halves / 2 * power_of_two(key.bits) / (os.cpu_count() or 1)


def row(key: Key) -> list[object]:
    ours, theirs = measured(key)
    seconds = mean_key(ours)
    rounds = sum(one.report["rounds"] for one in ours) / searched(ours)
    sent = sum(one.report["bytes_sent"] for one in ours) / searched(ours)
    return [
        key,
        f"{searched(ours):.1f}, {searched(theirs):.1f}",
        figure(seconds),
        figure(mean_key(theirs)),
        f"{mean_key(theirs) / seconds:.1f}",
        f"{seconds / openssl(key.bits):.1f}",
        "" if key.latency else f"{seconds / limit(key, ours):.1f}",
        round(rounds),
        figure(sent / 1e6),
        figure(max(one.report["peak_memory_bytes"] for one in ours) / 1e6),
    ]


def keys_table() -> str:
    return table(HEAD, map(row, KEYS))


def draw_chart(path: Path) -> None:
    import matplotlib.pyplot as plot

    for key in (*BY_BITS, *BY_PARTIES, *BY_LATENCY):
        measured(key)
    plot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "biprime"})
    picture, panels = plot.subplots(1, 3, figsize=(11, 3.2), layout="constrained")
    series = {"bits": BY_BITS, "parties": BY_PARTIES, "latency": BY_LATENCY}
    for panel, (field, keys) in zip(panels, series.items(), strict=True):
        ticks = [getattr(key, field) for key in keys]
        for side, name in enumerate(["biprime", "version 0.1"]):
            panel.plot(ticks, [mean_key(measured(key)[side]) for key in keys], "o-", label=name)
        panel.plot(ticks, [openssl(key.bits) for key in keys], "o-", label="OpenSSL")
        panel.set(xticks=ticks, xlabel=field.replace("latency", "latency, ms"), yscale="log")
    panels[0].set(ylabel="seconds for an active key")
    panels[0].legend()
    picture.savefig(path, metadata={"Date": None, "Creator": None})
