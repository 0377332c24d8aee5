"""Imports in the Rust crates point one way: see docs/architecture.md."""

import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

CRATES = Path(__file__).parents[2] / "crates"

# Of the crate `biprime`, bottom first. A module may import only from the rows before its own.
LAYERS = [
    {"error", "interrupt"},
    {"clock", "kernel", "named", "printable", "random"},
    {"storage"},
    {"party"},
    {"key"},
    {"ballot", "x509"},
    {"request"},
    {"run"},
    {"ceremony"},
    {"ca", "inbox", "paillier", "service", "modulus", "compute", "tally"},
    {"client"},
    {"quorum", "inspect", "relock"},
]


def leaves(tree):
    """`a::{b, c::{d, e}}` as the paths a::b, a::c::d and a::c::e."""
    innermost = re.compile(r"((?:\w+::)+)\{([^{}]*)\}")
    while innermost.search(tree):
        tree = innermost.sub(lambda it: ",".join(it[1] + x for x in it[2].split(",") if x), tree)
    return [tuple(path.removesuffix("::self").split("::")) for path in tree.split(",")]


class Crate:
    def __init__(self, sources):
        """`sources` has the text of each module, by its path."""
        self.sources = sources
        self.paths = {module: list(self.named_paths(module)) for module in sources}

    @classmethod
    def read(cls, name):
        root = CRATES / name / "src"
        sources = {}
        for file in root.rglob("*.rs"):
            parts = file.relative_to(root).with_suffix("").parts
            if "tests" not in parts and parts != ("main",):
                sources[parts[:-1] if parts[-1] in ("mod", "lib") else parts] = file.read_text()
        return cls(sources)

    def named_paths(self, module):
        """Every path into this crate that `module` names, from the crate's root."""
        code = re.sub(r"//.*", "", self.sources[module].split("#[cfg(test)]\nmod tests {")[0])
        uses = re.compile(r"\buse ([^;]+);")
        trees = [re.sub(r" as \w+|\s", "", tree) for tree in uses.findall(code)]
        trees += re.findall(r"\b(?:crate|super)(?:::\w+)+", uses.sub("", code))
        for path in (path for tree in trees for path in leaves(tree)):
            if path[0] == "crate":
                yield path[1:]
            elif path[0] == "super":
                up = path.count("super")
                yield module[:-up] + path[up:]
            elif path[0] == "self":
                yield module + path[1:]
            elif (*module, path[0]) in self.sources:
                yield module + path

    def definer(self, path):
        """The module that defines what `path` names, past any re-exports."""
        length = max(size for size in range(len(path) + 1) if path[:size] in self.sources)
        module = path[:length]
        for imported in self.paths[module] if length < len(path) else []:
            if imported[-1] == path[length] and imported != path[: length + 1]:
                return self.definer(imported)
        return module

    def imports(self):
        return {
            (module, self.definer(path)) for module in self.paths for path in self.paths[module]
        }

    def cycle(self):
        """Modules of one folder that import each other, each taken with all that is inside it."""
        graph = defaultdict(set)
        for source, target in sorted(self.imports()):
            for depth, (ours, theirs) in enumerate(zip(source, target, strict=False), 1):
                if ours != theirs:
                    graph["::".join(source[:depth])].add("::".join(target[:depth]))
                    break
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            return error.args[1][::-1]
        return None

    def upward_imports(self):
        height = {name: row for row, names in enumerate(LAYERS) for name in names}
        return [
            f"{'::'.join(source)} imports {'::'.join(target) or 'lib.rs'}"
            for source, target in sorted(self.imports())
            if source and source[:1] != target[:1]
            if not target or height[target[0]] >= height[source[0]]
        ]


def test_no_import_of_the_public_crate_points_up():
    assert Crate.read("biprime").upward_imports() == []


@pytest.mark.parametrize("name", sorted(path.name for path in CRATES.iterdir()))
def test_no_modules_import_each_other(name):
    assert Crate.read(name).cycle() is None


@pytest.mark.parametrize(
    "line",
    [
        "use crate::{error::Error, ca::{self, Authority}};",
        "use crate::Authority;",
        "use super::super::ca::Authority as Issuer;",
        "fn open() { crate::ca::Authority::open() }",
    ],
)
def test_an_import_that_points_up_is_found(line):
    crate = Crate(
        {
            (): "pub use ca::Authority;",
            ("error",): "",
            ("ca",): "use crate::key::record::KeyRecord;",
            ("key",): "",
            ("key", "record"): line,
        }
    )
    assert crate.upward_imports() == ["key::record imports ca"]
    assert set(crate.cycle()) == {"ca", "key"}
