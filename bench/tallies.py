"""Votes with four choices and a roll, as whole commands."""

import statistics
import tempfile

from measure import figure, run, table


def vote(count: int, choose: int | None) -> list[object]:
    with tempfile.TemporaryDirectory() as name:
        option = f"--choose {choose}" if choose else ""
        run(f"bench tally --count {count} {option} --out {name}")
        shares = f"--share {name}/party-1.share --share {name}/party-2.share"
        run(f"tally close {name}/vote.tally {name}/entries {shares} --out {name}/result")
        verified = run(f"tally verify {name}/vote.tally {name}/result {name}/entries")
        assert verified.report["entries"] == count

        run(f"tally new --key {name}/key.json --choices a,b,c,d {option} --out {name}/open")
        entering = [run(f"tally enter {name}/open a --out {name}/one").seconds for _ in range(9)]
    figures = (statistics.median(entering), verified.seconds, verified.megabytes)
    return [f"up to {choose}" if choose else "one", f"{count:,}", *map(figure, figures)]


def votes() -> str:
    rows = [vote(count, choose) for count, choose in ((1000, None), (10_000, None), (1000, 2))]
    head = ["of four choices", "entries", "`enter`, s", "`verify`, s", "`verify`, MB"]
    return table(head, rows)
