#!/usr/bin/env python3
"""Has cargo-mutants change the code that checks or hides something, and fails if the tests miss a
change. `.cargo/mutants.toml` lists the changes that are harmless."""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import tomllib
from weaving import PROJECT, Mutant, build, parse

GROUPS = tomllib.loads(Path(__file__).with_name("groups.toml").read_text())
RESULTS = PROJECT / "target/mutants/results.json"
TOOL = PROJECT / "target/tools/bin/cargo-mutants"


class Test(NamedTuple):
    program: str
    name: str


class Judges:
    """The built tests, with what each reaches and how long it takes without a mutant."""

    def __init__(self, programs: dict[str, tuple[str, Path]], baseline: dict[str, Any]) -> None:
        self.programs = programs
        self.baseline = baseline
        self.catches: dict[str, Counter[Test]] = defaultdict(Counter)

    def named(self, words: dict[str, list[str]]) -> list[Test]:
        tests = []
        for program, filters in words.items():
            listing = [self.programs[program][0], "--list", "--format", "terse", *filters]
            lines = subprocess.check_output(listing, text=True).splitlines()
            tests += [Test(program, line.removesuffix(": test")) for line in lines]
        return tests

    def run(self, test: Test, seconds: float, **variables: str) -> str:
        program, folder = self.programs[test.program]
        # A mutant may allocate without end, and a woven function has a large frame.
        command = ["prlimit", f"--data={8 << 30}", f"--stack={1 << 26}", program]
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            process = subprocess.Popen(
                [*command, "--exact", test.name],
                cwd=folder,
                env={**os.environ, "RUST_MIN_STACK": str(1 << 26), "TMPDIR": scratch, **variables},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=0,
            )
            try:
                return "fails" if process.wait(seconds) else "passes"
            except subprocess.TimeoutExpired:
                return "hangs"
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def measure(self, test: Test) -> None:
        if " ".join(test) in self.baseline:
            return
        with tempfile.NamedTemporaryFile("r") as reached:
            start = time.monotonic()
            if (outcome := self.run(test, 600, BIPRIME_REACHED=reached.name)) != "passes":
                sys.exit(f"{test.name} {outcome} without a mutant")
            functions = sorted(set(reached.read().splitlines()))
            self.baseline[" ".join(test)] = (time.monotonic() - start, functions)

    def seconds(self, test: Test) -> float:
        return float(self.baseline[" ".join(test)][0])

    def judge(self, mutant: Mutant, tests: list[Test], budget: float) -> str:
        """Runs the tests that reach the mutant: first those that are quick, or caught its like."""
        catches = self.catches[mutant.function]
        reaching = [test for test in tests if mutant.function in self.baseline[" ".join(test)][1]]
        for test in sorted(reaching, key=lambda test: self.seconds(test) / (1 + 9 * catches[test])):
            if budget < 0:
                break
            budget -= self.seconds(test)
            outcome = self.run(test, 10 + 4 * self.seconds(test), BIPRIME_MUTANT=str(mutant.number))
            if outcome != "passes":
                catches[test] += outcome == "fails"
                return f"{outcome}: {test.name}"
        return "missed"


def mutants_by_group() -> dict[str, list[Mutant]]:
    """A constant cannot be switched, so only the changes inside functions are taken."""
    groups = {
        str(file.relative_to(PROJECT)): name
        for name, group in GROUPS.items()
        for pattern in group["files"]
        for file in (PROJECT / "crates").glob(pattern)
    }
    # The harmless ones are woven too, so that to add one to their list rebuilds nothing.
    command = [str(TOOL), "mutants", "--workspace", "--list", "--json", "--no-config"]
    listing = subprocess.check_output(command + [f"--file={file}" for file in groups], cwd=PROJECT)
    mutants = defaultdict(list)
    for item in json.loads(listing):
        if item["function"]:
            mutants[groups[item["file"]]].append(parse(item))
    return mutants


def is_harmless(mutant: Mutant) -> bool:
    patterns = tomllib.loads((PROJECT / ".cargo/mutants.toml").read_text())["exclude_re"]
    return any(re.search(pattern, mutant.name) for pattern in patterns)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"of {', '.join(GROUPS)}; by default all")
    parser.add_argument("--again", action="store_true", help="try only what the last run left")
    parser.add_argument("--budget", type=float, default=300, help="seconds of tests for a mutant")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"there is no group {unknown.pop()}")
    if not TOOL.exists():
        install = "cargo install --locked --debug --root target/tools --version ^27 cargo-mutants"
        subprocess.run(install.split(), cwd=PROJECT, check=True)

    # So that the results so far are saved.
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    last = json.loads(RESULTS.read_text()) if arguments.again else {}
    broken, outcomes = set(last.get("broken", [])), last.get("outcomes", {})
    baseline = last.get("baseline", {})
    mutants = mutants_by_group()
    are_all_caught = True
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        judges = Judges(build(sum(mutants.values(), []), broken), baseline)
        for name in arguments.groups or GROUPS:
            tests = judges.named(GROUPS[name]["judges"])
            list(pool.map(judges.measure, tests))
            viable = [one for one in mutants[name] if not (one.name in broken or is_harmless(one))]
            left = [mutant for mutant in viable if outcomes.get(mutant.name, "missed") == "missed"]
            trials = [pool.submit(judges.judge, mutant, tests, arguments.budget) for mutant in left]
            for mutant, trial in zip(left, trials, strict=True):
                outcomes[mutant.name] = trial.result()
                if trial.result() == "missed":
                    are_all_caught = False
                    print(f"MISSED {mutant.name}", flush=True)
            counts = Counter(outcomes[mutant.name].split(":")[0] for mutant in viable)
            counts["do not compile"] = sum(mutant.name in broken for mutant in mutants[name])
            counts["harmless"] = len(mutants[name]) - counts.total()
            print(f"== {name}: {len(mutants[name])} mutants, {dict(counts)}", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
        RESULTS.write_text(
            json.dumps({"broken": sorted(broken), "outcomes": outcomes, "baseline": baseline})
        )
    return are_all_caught


if __name__ == "__main__":
    sys.exit(not main())
