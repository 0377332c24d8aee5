"""Reading a file: its format, version, fields and checksum."""

import hashlib
import json
from pathlib import Path
from typing import Any

from .refusal import Refusal, require
from .shapes import FORMATS, Fields, arrange


def sha256(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()


def compact(fields: Fields) -> bytes:
    """JSON without white space, in UTF-8, with no escapes but those that JSON demands."""
    return json.dumps(fields, separators=(",", ":"), ensure_ascii=False).encode()


def checksum(fields: Fields) -> str:
    return sha256(compact(fields)).hex()


def without_repeats(pairs: list[tuple[str, Any]]) -> Fields:
    # Two readers could otherwise see different values in one file.
    require(len(dict(pairs)) == len(pairs), "has a field twice")
    return dict(pairs)


def parse(path: Path, limit: int) -> Any:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise Refusal(f"cannot be read: {error.strerror}") from None
    require(len(data) <= limit, "is too large")
    require(not data.startswith((b"age-encryption.org/", b"-----BEGIN AGE")), "is encrypted")
    # A text file may be UTF-16, or have a byte order mark. Left alone, json would take UTF-32 too.
    encoding = json.detect_encoding(data).replace("32", "16")
    try:
        value = json.loads(data.decode(encoding), object_pairs_hook=without_repeats)
        compact(value)  # Fails on half a surrogate pair, which has no UTF-8.
    except (ValueError, RecursionError):
        raise Refusal("is not JSON") from None
    return value


def read(path: Path, kind: str) -> tuple[Fields, int]:
    """The fields that the checksum covers, in its order, and the file's version."""
    shape, latest, mebibytes = FORMATS[kind]
    value = parse(path, mebibytes << 20)
    is_kind = isinstance(value, dict) and value.pop("format", None) == f"biprime {kind}"
    require(is_kind, f"is not a biprime {kind}")
    version, stated = value.pop("version", None), value.pop("checksum", None)
    require(type(version) is int and 1 <= version <= latest, "has an unknown version")
    fields = arrange(value, shape)
    require(checksum(fields) == stated, "the checksum is wrong")
    return fields, version
