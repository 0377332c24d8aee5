"""Every name and call that a release has promised still works. See docs/promises.md."""

import ast
import inspect
import os
import re
from operator import attrgetter
from pathlib import Path

import pytest
from conftest import KEYS

import biprime
import biprime.compute
import biprime.errors

SNAPSHOT = Path(__file__).parent.parent / "released/python.txt"
STUB = ast.parse(Path(biprime.__file__).with_name("_native.pyi").read_text())
# What Python and its tools give to classes of their own accord.
INCIDENTAL = {
    "__annotate_func__",
    "__init__",
    "__new__",
    "__replace__",
    "__setattr__",
    "__delattr__",
}


def declared(parent, name):
    return next(node for node in parent.body if getattr(node, "name", None) == name)


def keys_of(typed_dict):
    node = declared(STUB, typed_dict)
    own = [field.target.id for field in node.body if isinstance(field, ast.AnnAssign)]
    return own + [key for base in node.bases if base.id != "TypedDict" for key in keys_of(base.id)]


def options_of(path):
    """The keywords that the stub declares for the `**options` of a native function or class."""
    node = STUB
    for name in path.split(".")[1:]:
        node = declared(node, name)
    if isinstance(node, ast.ClassDef):
        node = declared(node, "__new__")
    return keys_of(node.args.kwarg.annotation.slice.id)


def call_lines(path, function):
    """Each way to call it by position, each keyword, and each default."""
    parameters = [it for it in inspect.signature(function).parameters.values() if it.name != "self"]
    positional = [it for it in parameters if it.kind <= it.POSITIONAL_OR_KEYWORD]
    names = ["_" if it.kind == it.POSITIONAL_ONLY else it.name for it in positional]
    keyword_only = [it for it in parameters if it.kind == it.KEYWORD_ONLY]
    required_keywords = [f"{it.name}=" for it in keyword_only if it.default is it.empty]
    for count in range(sum(it.default is it.empty for it in positional), len(positional) + 1):
        yield f"{path} can be called with ({', '.join(names[:count] + required_keywords)})"
    for parameter in parameters:
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            yield f"{path} takes the keyword {parameter.name}"
        elif parameter.kind == parameter.VAR_KEYWORD and path.startswith("biprime.compute."):
            yield f"{path} takes options"
        elif parameter.kind == parameter.VAR_KEYWORD:
            yield from (f"{path} takes the keyword {name}" for name in options_of(path))
        elif parameter.kind == parameter.VAR_POSITIONAL:
            yield f"{path} takes any number of arguments"
        if parameter.default is not parameter.empty:
            yield f"{path} has the default {parameter.name}={parameter.default!r}"


def class_lines(path, cls):
    yield f"{path} is a class"
    yield from (f"{path} derives from {base.__name__}" for base in cls.__mro__[1:-1])
    own = [base for base in cls.__mro__ if base.__module__.startswith("biprime") or base is cls]
    members = {name: member for base in reversed(own) for name, member in vars(base).items()}
    # Only the package can make the arguments of a SecretArray.
    if {"__init__", "__new__"} & members.keys() and cls is not biprime.compute.SecretArray:
        yield from call_lines(path, cls)
    attributes = {name for base in own for name in inspect.get_annotations(base)}
    for name, member in members.items():
        if name.startswith("__"):
            if callable(member) and name not in INCIDENTAL:
                yield f"{path} defines {name}"
        elif not inspect.isroutine(getattr(cls, name)):
            attributes.add(name)
        elif not name.startswith("_"):
            is_static = isinstance(member, staticmethod | classmethod)
            yield f"{path}.{name} is a {'static method' if is_static else 'method'}"
            yield from call_lines(f"{path}.{name}", getattr(cls, name))
    if cls is biprime.compute.SecretArray:
        with biprime.compute.Computation() as computation:
            attributes.update(vars(computation.constant(0)))
    yield from (f"{path}.{name} is an attribute" for name in attributes if name[0] != "_")


def interface():
    public = {
        biprime: [*biprime.__all__, "__version__"],
        biprime.compute: biprime.compute.__all__,
        biprime.errors: [name for name in biprime.__all__ if hasattr(biprime.errors, name)],
    }
    for module, names in public.items():
        for name in names:
            path = f"{module.__name__}.{name}"
            value = getattr(module, name)
            if inspect.isclass(value):
                yield from class_lines(path, value)
            elif callable(value):
                yield from call_lines(path, value)
            else:
                yield f"{path} is a {type(value).__name__}"


def test_every_name_parameter_and_default_is_still_there():
    released = set(SNAPSHOT.read_text().splitlines())
    today = set(interface())
    if broken := sorted(released - today):
        pytest.fail("\n".join(["these promises in tests/released/python.txt are broken:", *broken]))
    if "BIPRIME_RECORD_RELEASE" in os.environ:
        SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(released | today)))
    else:
        assert released


def test_the_extension_takes_the_options_that_its_stub_promises(quorum, members):
    record = quorum.record
    share = KEYS / "party-1.share"
    key = quorum.reshare_local(3)
    biprime.new_identity("hub", "hub", "127.0.0.1:1")
    coordinator = biprime.Coordinator("group.toml", "hub.identity")
    tally = biprime.Tally.load(SNAPSHOT.parents[1] / "fixtures/tally-v1/range.tally")
    arguments = {
        "Coordinator": ["group.toml", "hub.identity"],
        "Coordinator.modulus": [coordinator, "out"],
        "Inbox": ["box"],
        "Inbox.post": [biprime.Inbox("box"), biprime.Request.sign(record, b"")],
        "KeyRecord.verify": [record, b"", b""],
        "Member": ["group.toml", "alice.identity"],
        "Member.generate": [members[0], "out"],
        "Member.modulus": [members[0], "out"],
        "Member.reshare": [members[0], "out", record],
        "NewKey.save": [key, "out"],
        "Quorum.decrypt": [quorum, b""],
        "Quorum.from_inbox": ["box", record],
        "Quorum.from_service": ["client.toml"],
        "Quorum.from_shares": [[share]],
        "Quorum.sign": [quorum, b""],
        "Request.decrypt": [record, b""],
        "Request.sign": [record, b""],
        "Request.sign_digest": [record, b""],
        "Share.load": [share],
        "Tally": [record],
        "Tally.enter": [tally, 1],
        "generate_local": [],
        "modulus_local": ["out"],
        "new_identity": ["dave", "dave"],
        "relock": [share],
    }
    promised = re.findall(r"^biprime\.(\S+) takes the keyword (\w+)$", SNAPSHOT.read_text(), re.M)
    assert arguments.keys() <= {path for path, _ in promised}
    for path in sorted({path for path, _ in promised}):
        function = attrgetter(path)(biprime)
        named = inspect.signature(function).parameters
        options = {name: None for owner, name in promised if owner == path and name not in named}
        if not options:
            continue
        if "choices" in options:
            options["choices"] = ["yes", "no"]
        if "no_encrypt" in options:
            options["no_encrypt"] = True
        # The first keyword that was not taken is named, before any work is done.
        with pytest.raises(TypeError, match="unexpected keyword argument 'last'"):
            function(*arguments[path], **options, last=None)
