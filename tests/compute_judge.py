"""Writes random tables, and checks `compute stats` on them with exact fractions."""

import json
import random
import statistics
import subprocess
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from pathlib import Path

KINDS = {
    "small": lambda: f"{random.randint(-999, 999)}e-2",
    "longest": lambda: f"{random.choice('+-')}{10**38 - random.randint(1, 9)}e-23",
    "close": lambda: str(10**15 - random.randint(1, 3)),
    "float": lambda: repr(random.gauss(0, 1)),
    "constant": lambda: "-0.10",
}


def rounded(fraction):
    context = Context(prec=15, rounding=ROUND_HALF_UP)
    return context.divide(Decimal(fraction.numerator), Decimal(fraction.denominator))


for seed in range(5):
    random.seed(seed)
    rows, command = [], ["biprime", "compute", "stats", "--local", "--json"]
    for party, count in enumerate([2 + seed, 300, seed % 2]):
        own = [[draw() for draw in KINDS.values()] for _ in range(count)]
        Path(f"{party}.csv").write_text("\n".join(map(",".join, [KINDS, *own])))
        rows += own
        command += ["--input", f"{party}.csv"]
    report = json.loads(subprocess.check_output(command), parse_float=Decimal)
    assert report["rows"] == len(rows)
    for place, name in enumerate(KINDS):
        values, found = [Fraction(row[place]) for row in rows], report["columns"][name]
        for figure, value in {"sum": sum(values), "min": min(values), "max": max(values)}.items():
            assert Fraction(found["exact"][figure]) == value, (name, figure)
            assert found[figure] in (value, rounded(value)), (name, figure)
        assert found["mean"] == rounded(statistics.mean(values)), name
        assert found["variance"] == rounded(statistics.variance(values)), name
