"""Adds the crate's public items to rust.txt, each as a line of Rust that compiles while it exists.

The argument is rustdoc's JSON. Items are named by their public paths, never by their modules.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

Node: TypeAlias = dict[str, Any]

# Rustdoc names another crate's item by the module that defines it, which may be private.
FOREIGN = {
    "alloc::collections": "std::collections",
    "core::ops": "std::ops",
    "core::iter::traits": "std::iter",
    "core::net": "std::net",
    "core::panic": "std::panic",
    "core::str::traits": "std::str",
    "std::io::error": "std::io",
    "core::io::error": "std::io",
    "serde_core": "serde",
    "num_bigint": "num_bigint",
}
# Traits that stable Rust cannot name.
UNSTABLE = {"Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"}


def variant(node: Node) -> tuple[str, Any]:
    """The tag and the contents of one of rustdoc's enums."""
    return next(iter(node.items()))


class Crate:
    def __init__(self, documentation: Node) -> None:
        self.index: dict[int, Node] = {int(id): it for id, it in documentation["index"].items()}
        self.paths: dict[int, Node] = {int(id): it for id, it in documentation["paths"].items()}
        self.exports = list(self.exported("biprime", self.index[documentation["root"]]))
        longest_first = sorted(self.exports, key=lambda export: -len(export[0]))
        self.public_paths = {item["id"]: path for path, item in longest_first}

    def exported(self, path: str, module: Node) -> Iterator[tuple[str, Node]]:
        for item in self.items(module["inner"]["module"]["items"]):
            name = item["name"]
            if reexport := item["inner"].get("use"):
                name = reexport["name"]
                item = self.index[reexport["id"]]
                if reexport["is_glob"]:
                    yield from self.exported(path, item)
                    continue
            yield f"{path}::{name}", item
            if "module" in item["inner"]:
                yield from self.exported(f"{path}::{name}", item)

    def items(self, ids: list[int | None]) -> list[Node]:
        return [self.index[id] for id in ids if id in self.index]

    def is_nameable(self, id: int) -> bool:
        return id in self.public_paths or self.paths[id]["crate_id"] != 0

    def path(self, id: int) -> str:
        if id in self.public_paths:
            return self.public_paths[id]
        *modules, name = self.paths[id]["path"]
        module = "::".join(modules)
        if modules[0].startswith("biprime"):
            raise ValueError(f"{module}::{name} is in a public signature, but has no public path")
        for private, public in FOREIGN.items():
            if module.startswith(private):
                return f"{public}::{name}"
        if modules[0] in ("core", "alloc"):
            modules[0] = "std"
        return "::".join([*modules, name])


class Writer:
    """Writes types as Rust. `owner` stands for `Self`, and `elided` for a lifetime left out."""

    def __init__(self, crate: Crate, owner: str = "", elided: str = "") -> None:
        self.crate = crate
        self.owner = owner
        self.elided = elided

    def type(self, node: Node) -> str:
        match variant(node):
            case "generic", "Self":
                return self.owner
            case "generic" | "primitive", name:
                return str(name)
            case "resolved_path", path:
                return self.path(path)
            case "borrowed_ref", reference:
                words = [reference["lifetime"] or self.elided, "mut" * reference["is_mutable"]]
                start = "".join(f"{word} " for word in words if word)
                return f"&{start}{self.type(reference['type'])}"
            case "slice", element:
                return f"[{self.type(element)}]"
            case "array", array:
                return f"[{self.type(array['type'])}; {array['len']}]"
            case "tuple", elements:
                return f"({self.types(elements)}{',' * (len(elements) == 1)})"
            case "impl_trait", bounds:
                return f"impl {self.bounds(bounds)}"
            case "dyn_trait", dynamic:
                return f"(dyn {' + '.join(self.path(it['trait']) for it in dynamic['traits'])})"
        raise ValueError(f"cannot write the type {node}")

    def types(self, nodes: list[Node]) -> str:
        return ", ".join(map(self.type, nodes))

    def result(self, node: Node | None) -> str:
        return f" -> {self.type(node)}" if node else ""

    def path(self, path: Node) -> str:
        name = self.crate.path(path["id"])
        if not path["args"]:
            return name
        form, arguments = variant(path["args"])
        if form == "parenthesized":
            return f"{name}({self.types(arguments['inputs'])}){self.result(arguments['output'])}"
        words = [self.argument(argument) for argument in arguments["args"]]
        for constraint in arguments["constraints"]:
            binding = constraint["binding"]
            words.append(f"{constraint['name']} = {self.type(binding['equality']['type'])}")
        return f"{name}<{', '.join(words)}>" if words else name

    def argument(self, argument: Node) -> str:
        if "type" in argument:
            return self.type(argument["type"])
        return self.lifetime(argument["lifetime"])

    def lifetime(self, name: str) -> str:
        return self.elided if name == "'_" and self.elided else name

    def bounds(self, bounds: list[Node]) -> str:
        return " + ".join(
            self.lifetime(bound["outlives"])
            if "outlives" in bound
            else self.path(bound["trait_bound"]["trait"])
            for bound in bounds
        )

    def parameters(self, generics: Node) -> list[str]:
        if generics["where_predicates"]:
            raise ValueError(f"cannot write the where clause of {generics}")
        words = []
        for parameter in generics["params"]:
            kind, details = variant(parameter["kind"])
            if kind == "lifetime":
                words.append(parameter["name"])
            elif not details["is_synthetic"]:
                words.append(f"{parameter['name']}: {self.bounds(details['bounds'])}")
        return words


def function_line(crate: Crate, path: str, function: Node, owner: str = "") -> str:
    """A function pointer, or for what is generic a function that passes its arguments on."""
    writer = Writer(crate, owner)
    signature = function["sig"]
    parameters = writer.parameters(function["generics"])
    inputs = [writer.type(type) for _, type in signature["inputs"]]
    result = writer.result(signature["output"])
    if inputs and signature["inputs"][0][0] == "self" and inputs[0].startswith("&"):
        # A method's result borrows from `self`, which outside its `impl` has to be said.
        borrowing = Writer(crate, owner, "'s")
        if borrowing.result(signature["output"]) != result:
            parameters.insert(0, "'s")
            inputs[0] = borrowing.type(signature["inputs"][0][1])
            result = borrowing.result(signature["output"])
    generics = f"<{', '.join(parameters)}>" if parameters else ""
    is_generic = any(":" in word for word in parameters) or "impl " in f"{inputs}{result}"
    if not is_generic:
        binder = f"for{generics} " if generics else ""
        return f"const _: {binder}fn({', '.join(inputs)}){result} = {path};"
    declared = ", ".join(f"a{place}: {type}" for place, type in enumerate(inputs))
    passed = ", ".join(f"a{place}" for place in range(len(inputs)))
    return f"const _: () = {{ fn f{generics}({declared}){result} {{ {path}({passed}) }} }};"


def value_line(crate: Crate, path: str, item: Node, owner: str = "") -> str:
    kind, details = variant(item["inner"])
    if kind == "function":
        return function_line(crate, path, details, owner)
    return f"const _: {Writer(crate, owner).type(details['type'])} = {path};"


def field_lines(crate: Crate, owner: str, path: str, fields: list[Node]) -> Iterator[str]:
    """For the fields of a struct or of a variant, which `path` names."""
    for field in fields:
        type = Writer(crate, owner).type(field["inner"]["struct_field"])
        generics = "<'a>" if "'a" in owner else ""
        body = f"if let {path} {{ {field['name']}: field, .. }} = it {{ let _: &{type} = field; }}"
        yield f"const _: () = {{ fn f{generics}(it: &{owner}) {{ {body} }} }};"


def fields_of(crate: Crate, shape: Node | str) -> list[Node]:
    if isinstance(shape, str):
        return []
    form, contents = variant(shape)
    return crate.items(contents if form == "tuple" else contents["fields"])


def type_lines(crate: Crate, path: str, item: Node) -> Iterator[str]:
    kind, details = variant(item["inner"])
    lifetimes = Writer(crate).parameters(details["generics"])
    owner = f"{path}<{', '.join(lifetimes)}>" if lifetimes else path
    if kind == "struct":
        yield from field_lines(crate, owner, path, fields_of(crate, details["kind"]))
    for case in crate.items(details.get("variants", [])):
        name = f"{path}::{case['name']}"
        shape = case["inner"]["variant"]["kind"]
        pattern = name if shape == "plain" else f"{name} {{ .. }}"
        yield f"const _: fn({path}) -> bool = |it| matches!(it, {pattern});"
        yield from field_lines(crate, owner, name, fields_of(crate, shape))

    owner = owner.replace("'a", "'static")
    for implementation in (it["inner"]["impl"] for it in crate.items(details["impls"])):
        trait = implementation["trait"]
        if trait is None:
            for member in crate.items(implementation["items"]):
                yield value_line(crate, f"{path}::{member['name']}", member, owner)
        elif is_promised(crate, implementation):
            writer = Writer(crate, owner)
            bound = writer.path(trait)
            binder = "for<'de> " if "'de" in bound else ""
            implementor = writer.type(implementation["for"]).replace("'a", "'static")
            yield f"const _: fn() = {{ fn f<T: {binder}{bound}>() {{}} f::<{implementor}> }};"


def is_promised(crate: Crate, implementation: Node) -> bool:
    id = implementation["trait"]["id"]
    if implementation["blanket_impl"] or implementation["is_negative"]:
        return False
    return crate.is_nameable(id) and crate.paths[id]["path"][-1] not in UNSTABLE


def trait_line(crate: Crate, path: str, trait: Node) -> str:
    """An implementation, which a changed method or a new one without a default breaks."""
    writer = Writer(crate, "Self")
    methods = []
    for method in crate.items(trait["items"]):
        signature = method["inner"]["function"]["sig"]
        inputs = ", ".join(
            f"{'self' if name == 'self' else '_'}: {writer.type(type)}"
            for name, type in signature["inputs"]
        )
        result = writer.result(signature["output"])
        methods.append(f"fn {method['name']}({inputs}){result} {{ unreachable!() }}")
    return f"const _: () = {{ struct Own; impl {path} for Own {{ {' '.join(methods)} }} }};"


def lines(crate: Crate) -> Iterator[str]:
    for path, item in crate.exports:
        yield f"use {path} as _;"
        match variant(item["inner"]):
            case "struct" | "enum", _:
                yield from type_lines(crate, path, item)
            case "function" | "constant", _:
                yield value_line(crate, path, item)
            case "trait", trait:
                yield trait_line(crate, path, trait)
            case "type_alias", alias:
                names = ", ".join(it["name"] for it in alias["generics"]["params"])
                generics = f"<{names}>" if names else ""
                meaning = Writer(crate).type(alias["type"])
                function = f"fn f{generics}(it: {path}{generics}) -> {meaning} {{ it }}"
                yield f"const _: () = {{ {function} }};"


if __name__ == "__main__":
    snapshot = Path(__file__).with_name("rust.txt")
    today = lines(Crate(json.loads(Path(sys.argv[1]).read_text())))
    promised = sorted({*snapshot.read_text().splitlines(), *today})
    snapshot.write_text("".join(f"{line}\n" for line in promised))
