"""Studies at full size, sorts and medians beside peers, and powers under latency."""

import random
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import peers
from measure import Run, figure, run, table

SERVERS = ["s1", "s2", "s3"]
SORTED, MEDIAN_OF = 100_000, 1000

Rows = Callable[[int], Iterable[str]]


def study(design: str, header: dict[bool, str], rows: Rows, owners: int, joined: int = 0) -> Run:
    """All three servers' run in one process. The last `joined` owners have the second table."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        names = [str(folder / f"o{number}") for number in range(owners)]
        for stem in [*names, *(str(folder / server) for server in SERVERS)]:
            run(f"identity new --name {Path(stem).name} --no-encrypt --out {stem}")
        run(f"group new {' '.join(f'{folder / one}.card' for one in SERVERS)} --out {folder}/g")
        cards = [f"--owner {stem}.card" for stem in names[: owners - joined]]
        cards += [f"--join-owner {stem}.card" for stem in names[owners - joined :]]
        run(f"study new --group {folder}/g {' '.join(cards)} {design} --out {folder}/study")
        for number, stem in enumerate(names):
            Path(stem).write_text("\n".join([header[number >= owners - joined], *rows(number)]))
            run(f"study submit {folder}/study {stem} --identity {stem}.identity --out {stem}.sent")
        servers = " ".join(f"--identity {folder / one}.identity" for one in SERVERS)
        sent = " ".join(f"{stem}.sent" for stem in names)
        return run(f"study run {folder}/study {sent} {servers} --out {folder}/out")


def pay_gap(count: int) -> Run:
    def rows(_: int) -> Iterable[str]:
        for _ in range(count // 100):
            salary = random.lognormvariate(10.8, 0.4)
            yield f"{salary:.2f},{random.choice('FMX')},{random.choice('ABCDE')}"

    columns = "--column salary:decimal:0..2000000 --column gender:F,M,X --column grade:A,B,C,D,E"
    query = "--query 'count,mean,median salary by gender,grade'"
    return study(f"{columns} {query}", {False: "salary,gender,grade"}, rows, 100)


def join(count: int) -> Run:
    def rows(_: int) -> Iterable[str]:
        people = random.sample(range(2 * count), count)
        return (f"P{person},{random.randrange(100_000)}" for person in people)

    columns = "--column id:id --column pay:integer:0..100000 --join-column tax:integer:0..100000"
    query = "--query 'correlation pay,tax'"
    return study(f"{columns} {query}", {False: "id,pay", True: "id,tax"}, rows, 2, 1)


def at_full_size() -> str:
    def row(name: str, done: Run) -> list[object]:
        sent = done.report["bytes_sent"] / 1e6
        return [name, *map(figure, (done.seconds, done.megabytes, sent)), done.report["rounds"]]

    rows = [row(f"{count:,} rows of 100 owners", pay_gap(count)) for count in (10**5, 10**6)]
    rows += [row(f"a join of {count:,} with as many", join(count)) for count in (10**4, 10**5)]
    return table(["study", "seconds", "MB of memory", "MB sent by a server", "rounds"], rows)


def beside_peers() -> str:
    def row(name: str, ours: float, peer: str, theirs: float) -> list[object]:
        return [name, figure(ours), peer, figure(theirs), figure(theirs / ours)]

    sort = run(f"bench order --count {SORTED}").report["sort_seconds"]
    median = run(f"bench order --count {MEDIAN_OF} --loopback").report["median_seconds"]
    rows = [
        row(f"sorting {SORTED:,}, in memory", sort, "SPU 0.9.5", peers.spu_sort_seconds(SORTED)),
        row(
            f"the median of {MEDIAN_OF:,}, over sockets",
            median,
            "MPyC 0.11",
            peers.mpyc_median_seconds(MEDIAN_OF),
        ),
    ]
    return table(["32-bit values", "seconds", "peer", "its seconds", "faster by"], rows)


def powers() -> str:
    latencies = (0, 5, 50)
    reports = [run(f"bench powers --latency {latency}").report for latency in latencies]
    # Table 1 of the paper, at 2048 bits.
    paper = {"scheme_1": 2055, "scheme_2": 2, "scheme_3": 2, "square_and_multiply": 4097}

    def row(name: str) -> list[object]:
        times = [figure(report[name]["milliseconds"]) for report in reports]
        return [name.replace("_", " "), reports[0][name]["rounds"], paper[name], *times]

    head = ["", "rounds", "the paper's", *(f"ms, at {latency} ms" for latency in latencies)]
    return table(head, map(row, paper))
