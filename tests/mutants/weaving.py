"""Compiles many of cargo-mutants' changes into one build, where BIPRIME_MUTANT switches one on.
A build for each would take hours."""

import hashlib
import json
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parents[2]
TREE = PROJECT / "target/mutants/tree"

# Added to each crate. With BIPRIME_REACHED, it also notes which functions a test reaches.
SWITCH = """
#[allow(dead_code)]
fn mutant(function: &str, reached: &std::sync::Once) -> u64 {
    static NUMBER: std::sync::LazyLock<u64> = std::sync::LazyLock::new(|| {
        std::env::var("BIPRIME_MUTANT").map_or(0, |number| number.parse().unwrap())
    });
    reached.call_once(|| {
        if let Some(path) = std::env::var_os("BIPRIME_REACHED")
            && let Ok(mut log) = std::fs::File::options().append(true).open(path)
        {
            _ = std::io::Write::write_all(&mut log, format!("{function}\\n").as_bytes());
        }
    });
    *NUMBER
}
"""


@dataclass(frozen=True)
class Mutant:
    name: str
    number: int
    file: str
    function: str
    gives_iterator: bool
    # Offsets in the file: of the function's body with its braces, and of what is replaced.
    body: tuple[int, int]
    changed: tuple[int, int]
    replacement: str


def parse(listed: dict[str, Any]) -> Mutant:
    """Reads an item of `cargo mutants --list --json`."""
    lines = (PROJECT / listed["file"]).read_text().splitlines(keepends=True)

    def offsets(span: dict[str, Any]) -> tuple[int, int]:
        start, end = (
            sum(map(len, lines[: span[edge]["line"] - 1])) + span[edge]["column"] - 1
            for edge in ("start", "end")
        )
        return start, end

    function = listed["function"]
    start, end = offsets(function["span"])
    # rustfmt ends a signature with the brace.
    signature = re.compile(r"^(?!\s*//).*\{$", re.MULTILINE)
    brace = signature.search("".join(lines), start - function["span"]["start"]["column"] + 1)
    assert brace, listed["name"]
    return Mutant(
        listed["name"],
        # The same in every run, so that an edit does not rebuild the other files.
        int(hashlib.sha256(listed["name"].encode()).hexdigest()[:15], 16),
        listed["file"],
        f"{listed['file']} {function['function_name']}",
        "impl Iterator" in function["return_type"],
        (brace.end() - 1, end),
        offsets(listed["span"]),
        listed["replacement"],
    )


def weave(source: str, mutants: list[Mutant]) -> tuple[str, dict[Mutant, range]]:
    """Turns each function's body into a match over its mutants. Also gives each mutant's lines."""
    bodies = defaultdict(list)
    for mutant in mutants:
        bodies[mutant.body].append(mutant)
    woven, copied, places = "", 0, {}
    for (start, end), variants in sorted(bodies.items()):
        assert start >= copied, f"{variants[0].function} is inside another function"
        # All arms must have one type.
        arm = "Vec::from_iter({}).into_iter(),\n" if variants[0].gives_iterator else "{},\n"
        woven += (
            source[copied:start] + "{ static REACHED: std::sync::Once = std::sync::Once::new();"
        )
        woven += f"match crate::mutant({json.dumps(variants[0].function)}, &REACHED) {{\n"
        # The original comes first, so that the compiler blames a mutant for a wrong type.
        numbers = [mutant.number for mutant in variants]
        woven += f"n if !{numbers}.contains(&n) => " + arm.format(source[start:end])
        for mutant in variants:
            first_line = woven.count("\n") + 1
            before, after = source[start : mutant.changed[0]], source[mutant.changed[1] : end]
            woven += f"{mutant.number} => " + arm.format(before + mutant.replacement + after)
            places[mutant] = range(first_line, woven.count("\n") + 1)
        woven += "_ => unreachable!() } }"
        copied = end
    return woven + source[copied:], places


def write_tree(mutants: list[Mutant]) -> dict[Mutant, range]:
    """Updates the copy of the project. An unchanged file keeps its date, and so its build."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    crates = {Path(mutant.file).parts[1] for mutant in mutants}
    places = {}
    for file in subprocess.check_output(listing, cwd=PROJECT, text=True).split("\0")[:-1]:
        content = (PROJECT / file).read_bytes()
        if here := [mutant for mutant in mutants if mutant.file == file]:
            woven, lines = weave(content.decode(), here)
            content = woven.encode()
            places.update(lines)
        if file in {f"crates/{crate}/src/lib.rs" for crate in crates}:
            content += SWITCH.encode()
        copy = TREE / file
        if not copy.exists() or copy.read_bytes() != content:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
            copy.chmod((PROJECT / file).stat().st_mode)
    return places


def build(mutants: list[Mutant], broken: set[str]) -> dict[str, tuple[str, Path]]:
    """Builds the tests, and adds the names of the mutants that do not compile to `broken`.
    Gives each test program, with the folder that it runs in."""
    command = ["cargo", "build", "--locked", "--workspace", "--lib", "--bins", "--tests"]
    while True:
        places = write_tree([mutant for mutant in mutants if mutant.name not in broken])
        cargo = subprocess.run(
            [*command, "--keep-going", "--message-format=json"],
            cwd=TREE,
            capture_output=True,
            text=True,
        )
        reports = [json.loads(line) for line in cargo.stdout.splitlines()]
        if cargo.returncode == 0:
            return {
                report["target"]["name"]: (
                    report["executable"],
                    Path(report["manifest_path"]).parent,
                )
                for report in reports
                if report.get("executable") and report["profile"]["test"]
            }
        errors = [r["message"] for r in reports if r.get("message", {}).get("level") == "error"]
        blamed = {
            mutant.name
            for error in errors
            for file, line in primary_places(error)
            for mutant, lines in places.items()
            if mutant.file == file and line in lines
        }
        if not blamed:
            sys.exit("".join(error["rendered"] for error in errors) + cargo.stderr)
        broken |= blamed
        print(f"{len(blamed)} mutants do not compile", flush=True)


def primary_places(error: dict[str, Any]) -> list[tuple[str, int]]:
    places = []
    for span in error["spans"]:
        if span["is_primary"]:
            while span["expansion"]:
                span = span["expansion"]["span"]
            places.append((span["file_name"], span["line_start"]))
    return places
