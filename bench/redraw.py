"""Measures again, and redraws the tables and charts of docs/performance.md.

bench/redraw [SECTION...]
"""

import functools
import os
import platform
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import peers
import quorums
import studies
import tallies
from keys import draw_chart, keys_table
from measure import PROJECT, Run, figure, run, runs, spread, table

PAGE = PROJECT / "docs/performance.md"
SECTIONS: dict[str, Callable[[], str]] = {}
PASSIVE = "--security passive"


def section(draw: Callable[[], str]) -> Callable[[], str]:
    SECTIONS[draw.__name__] = draw
    return draw


def peer(measure: Callable[[], Any]) -> Any:
    try:
        return measure()
    except peers.PeerMissing as cause:
        print(f"NOT MEASURED: {cause}", file=sys.stderr)
        return None


def of_peer(sample: list[float] | None) -> str:
    return f"{spread(sample)} ({len(sample)} runs)" if sample else ""


@functools.cache
def machine() -> str:
    report, info = run("bench modexp --runs 1").report, Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    return (
        f"On {os.cpu_count()} cores of {name[1] if name else platform.machine()}, with the "
        f"`{report['kernel']}` kernel and {' '.join(report['openssl']['version'].split()[:2])}:"
    )


@section
def exponentiation() -> str:
    def row(bits: int) -> list[object]:
        report = run(f"bench modexp --bits {bits} --runs {runs(30)}").report
        ours = [report[kind] for kind in ("any_base", "base_2", "portable")]
        times = [f"{figure(one['milliseconds'])} ({1 / one['speedup']:.2f})" for one in ours]
        return [bits, runs(30), figure(report["openssl"]["milliseconds"]), *times]

    head = ["bits", "runs", "OpenSSL", "any base", "base 2", "portable kernel"]
    return table(head, map(row, (2048, 3072, 4096)))


@section
def keys() -> str:
    return keys_table()


@section
def charts() -> str:
    draw_chart(PAGE.with_name("performance.svg"))
    return "![The time for a key against bits, parties and latency](performance.svg)"


@section
def candidates() -> str:
    report = run(f"bench keygen --runs {runs(30)} {PASSIVE}").report
    ours = figure(1e3 * report["seconds"] / report["candidates"])
    theirs = of_peer(peer(peers.tno_candidate_ms))
    head = ["passive, 3 parties", "biprime", "TNO's `distributed_keygen` 4.3"]
    return table(head, [["ms a candidate", ours, theirs]])


@section
def any_quorum() -> str:
    return f"{quorums.local_keys()}\n\n{quorums.holder_beside_party()}"


@section
def biprimality() -> str:
    def row(bits: int, paper: list[float]) -> list[object]:
        kinds = [PASSIVE, f"{PASSIVE} --test boneh-franklin", "--iterations 1"]
        reports = [run(f"bench test --bits {bits} --runs {runs(5)} {one}").report for one in kinds]
        ours = [figure(report["party_milliseconds"]) for report in reports]
        return [bits, runs(5), *(cell for pair in zip(ours, paper, strict=True) for cell in pair)]

    # Tables 3 and 4: passive times are a thousand over its throughput.
    paper = {2048: [9.4, 358, 36.5], 3072: [22.7, 1193, 92.9], 4096: [47.8, 2933, 191]}
    head = "bits,runs,Miller-Rabin,paper,Boneh-Franklin,paper,one active iteration,paper"
    return table(head.split(","), [row(*item) for item in paper.items()])


@section
def signing() -> str:
    sign, serve = run("bench sign").report, run("bench serve --count 5000").report
    rows = [
        ["a partial, ms", figure(sign["milliseconds"]), of_peer(peer(peers.circl_partial_ms))],
        ["a lone signature online, ms", figure(serve["lone_milliseconds"]), ""],
        ["signatures a second, of 5,000", figure(serve["signatures_a_second"]), ""],
        ["as a share of `openssl speed` on one core", f"{serve['ratio']:.2f}", ""],
    ]
    return table(["what", "biprime", "CIRCL 1.6.5"], rows)


@section
def operations() -> str:
    paper = {"mul": 1.8, "share_conversion": 0.8, "equal": 5.0, "less": "", "bits": 51}
    paper |= {"shift": 15.7, "public_divide": 44, "divide": 534}
    reports = [run(f"bench ops --runs {runs(3)} {link}").report for link in ("", "--loopback")]
    others = [peer(measure) or {} for measure in (peers.spu_microseconds, peers.mpyc_microseconds)]
    rows = [
        [f"`{name}`"]
        + [figure(report[name]["microseconds"]) for report in reports]
        + [of_peer(samples.get(name)) for samples in others]
        + [str(theirs)]
        for name, theirs in paper.items()
    ]
    return table("operation,in memory,over TLS,SPU 0.9.5,MPyC 0.11,paper".split(","), rows)


@section
def study() -> str:
    return f"{studies.at_full_size()}\n\n{studies.beside_peers()}"


@section
def tally() -> str:
    return tallies.votes()


@section
def powers() -> str:
    return studies.powers()


def modulus(parties: int, bits: int) -> tuple[Run, float]:
    """The run, and the megabytes of its transcript."""
    with tempfile.TemporaryDirectory() as out:
        made = run(f"modulus --local --bits {bits} --parties {parties} --out {out}")
        return made, Path(out, "transcript").stat().st_size / 1e6


STEPS = {
    "keys": ["commit", "keys"],
    "triples and the sieve": ["product", "decryption"],
    "moduli and trial division": ["factors", "moduli"],
    "the filter": ["filter"],
    "the tests": ["jacobi", "gcd factors", "gcd"],
    "replaying failed batches": ["open", "replay"],
    "proving": ["proof"],
    "verifying": ["verification"],
}


@section
def moduli() -> str:
    sizes = [(3, 2048), (3, 3072), (100, 2048)]
    made, transcripts = zip(*(modulus(*size) for size in sizes), strict=True)
    reports = [one.report for one in made]

    def by_step(step: str, rounds: list[str]) -> list[object]:
        times = [sum(one["step_seconds"].get(name, 0) for name in rounds) for one in reports]
        return [step, *map(figure, times)]

    rows: list[list[object]] = [
        ["candidates", *(f"{report['candidates']:,}" for report in reports)],
        *(by_step(step, rounds) for step, rounds in STEPS.items()),
        ["seconds in all", *(figure(one.seconds) for one in made)],
        ["MB sent by a party", *(figure(report["bytes_sent"] / 1e6) for report in reports)],
        ["MB of memory", *(figure(one.megabytes) for one in made)],
        ["MB of transcript", *map(figure, transcripts)],
    ]
    return table(["", *(f"{parties} parties, {bits} bits" for parties, bits in sizes)], rows)


@section
def growth() -> str:
    def row(name: str, size: int, command: Callable[[Path, int], str]) -> list[object]:
        cells: list[object] = [f"{size:,} {name}"]
        for count in (size, 10 * size):
            with tempfile.TemporaryDirectory() as folder:
                line = command(Path(folder, "file"), count)
                done = [run(line) for _ in range(runs(3))]
            cells += [spread(one.seconds for one in done), figure(done[0].megabytes)]
        return [*cells, runs(3)]

    def rows_for(job: str) -> Callable[[Path, int], str]:
        def command(file: Path, count: int) -> str:
            with file.open("w") as text:
                text.writelines(f"{n % 977},{n * n % 1013}.5\n" for n in range(count))
            return f"compute {job} --local --input {file}"

        return command

    def signed(file: Path, count: int) -> str:
        with file.open("wb") as data:
            data.truncate(count * 10**6)
        share = f"--share {PROJECT}/tests/fixtures/key-v1/party"
        return f"sign {share}-1.share {share}-2.share --in {file} --out {file}.sig"

    rows = [
        row("MB to sign", 100, signed),
        row("rows for `stats`", 100_000, rows_for("stats")),
        row("rows for `kmeans`", 20_000, rows_for("kmeans --k 4 --iterations 3")),
    ]
    return table("job,seconds,MB,ten times: seconds,MB,runs".split(","), rows)


def main(names: list[str]) -> None:
    # A child's peak memory counts as at least this script's, which drawing a chart would raise.
    for name in sorted(names or SECTIONS, key=lambda name: name == "charts"):
        drawn = SECTIONS[name]() if name == "charts" else f"{machine()}\n\n{SECTIONS[name]()}"
        start, rest = PAGE.read_text().split(f"<!-- {name} -->\n")
        PAGE.write_text(f"{start}<!-- {name} -->\n{drawn}\n{rest[rest.index('<!-- end -->') :]}")
        print(re.sub(r"(?m)^", f"{name}: ", drawn), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
