"""The fields of each format, in the order in which its checksum covers them.

A shape is a type, a constant, a pattern for a string, [the shape of each item], a tuple of
alternatives, or a dict of fields. A field whose name ends in "?" may be left out.
"""

import re
from typing import Any

from .refusal import Refusal, about, require

Fields = dict[str, Any]


def hexadecimal(length: int) -> re.Pattern[str]:
    return re.compile(f"[0-9a-f]{{{2 * length}}}")


BYTES = re.compile("(?:[0-9a-f]{2})*")
NUMBER = re.compile("(?!00)(?:[0-9a-f]{2})+")
NONCE, HASH, PUBLIC_KEY, SIGNATURE = (hexadecimal(length) for length in (16, 32, 32, 64))
AMOUNT = (int, re.compile(r"-?[0-9]{1,19}\.[0-9]{1,9}"))
# An object from each choice to its count, which is the only one without fixed names.
COUNTS = object()

KEY = {
    "fingerprint": HASH,
    "bits": int,
    "usage": ("sign", "decrypt", "paillier", "tally"),
    "parties": int,
    "quorum": int,
    "epoch": int,
    "method": (None, {"protocol": str, "security": str, "test": str}),
    "modulus": NUMBER,
    "exponent": NUMBER,
    "check_base": NUMBER,
    "check_values": [NUMBER],
    "theta?": NUMBER,
    "refuses_digests?": True,
    "group?": str,
    "was_whole?": bool,
    "previous?": {"sharing": HASH, "dealers": [int]},
    "openpgp_created?": int,
}
SHARE = {"party": int, "key": KEY, "secret": BYTES}
CARD = {"name": str, "address": (None, str), "public_key": PUBLIC_KEY}
CEREMONY = {
    "statement": {
        "session": BYTES,
        "group": str,
        "parties": [{"name": str, "public_key": PUBLIC_KEY, "time": str}],
        "key": KEY,
        "handover?": {"old_group": str, "dealers": [{"name": str, "public_key": PUBLIC_KEY}]},
    },
    "signatures": [SIGNATURE],
}
TALLY = {
    "title": str,
    "question": (
        {"one": {"choices": [str]}},
        {"up_to": {"choose": int, "choices": [str]}},
        {"range": {"low": AMOUNT, "high": AMOUNT}},
    ),
    "least": int,
    "most": int,
    "nonce": NONCE,
    "key": KEY,
    "voters": [CARD],
}
ENTRY = {
    "tally": HASH,
    "voter?": {"public_key": PUBLIC_KEY, "made": int, "signature": SIGNATURE},
    "ciphertexts": [BYTES],
    "proof": BYTES,
}
EVIDENCE = {"key": BYTES, "previous": (None, BYTES), "expired": [BYTES]}
SIGN = {
    "padding": ("pkcs1", "pss"),
    "hash": ("sha1", "sha224", "sha256", "sha384", "sha512"),
    "salt": BYTES,
    "content": (
        {"bytes": {"name": (None, str), "data": BYTES, "file?": BYTES}},
        {"digest": {"name": (None, str), "digest": BYTES, "suffix?": BYTES}},
    ),
    "wrapping": (
        *("none", "token", "certificate_request", "ssh", "ssh_certificate"),
        {"x509": {"folder": (None, str), "der?": True}},
        {"pgp": ("armored", "binary", "cleartext")},
        {"pgp_key": {"certificate": (None, BYTES)}},
        {"cms": {"certificates": [BYTES]}},
    ),
}
REQUEST = {
    "key": HASH,
    "epoch": int,
    "sharing": HASH,
    "nonce": NONCE,
    "job": (
        {"sign": SIGN},
        {"decrypt": {"ciphertext": BYTES, "hash": str, "mgf_hash": str, "label": BYTES}},
        {"paillier": {"ciphertext": BYTES, "exponent": int}},
        {"tally": {"tally": TALLY, "codes": [HASH], "ciphertext": BYTES}},
    ),
    "reply_to": (None, str),
    "more?": [{"sign": SIGN}],
    "asking?": {
        "at": int,
        "until": int,
        "note": (None, str),
        "by": (None, CARD),
        "signature": (None, SIGNATURE),
    },
    "evidence?": EVIDENCE,
}
PARTIAL = {
    "request": HASH,
    "key": HASH,
    "epoch": int,
    "party": int,
    "answer": BYTES,
    "signed?": {"digest": HASH, "signature": BYTES},
}
RESULT = {
    "tally": HASH,
    "entries": int,
    "counts?": COUNTS,
    "sum?": AMOUNT,
    "codes": [HASH],
    "ciphertext": BYTES,
    "key": KEY,
    "partials": [PARTIAL],
}

# For each format: its shape, its latest version, and the most MiB that a file may have.
FORMATS: dict[str, tuple[Fields, int, int]] = {
    "key record": (KEY, 2, 1),
    "share": (SHARE, 2, 1),
    "ceremony record": (CEREMONY, 2, 1),
    "request": (REQUEST, 2, 128),
    "partial": (PARTIAL, 2, 8),
    "tally": (TALLY, 1, 64),
    "entry": (ENTRY, 1, 4),
    "tally result": (RESULT, 1, 128),
}


def arrange(value: Any, shape: Any) -> Any:
    """Checks a value against a shape, and returns it with every object's fields in order."""
    if isinstance(shape, tuple):
        for alternative in shape:
            try:
                return arrange(value, alternative)
            except Refusal:
                continue
    require(has_type(value, shape), "is malformed")
    if isinstance(shape, list):
        return [arrange(item, shape[0]) for item in value]
    if isinstance(shape, dict):
        return arrange_fields(value, shape)
    if shape is COUNTS:
        # The order of code points is that of UTF-8 bytes.
        return {choice: arrange(value[choice], int) for choice in sorted(value)}
    return value


def has_type(value: Any, shape: Any) -> bool:
    # Types are compared exactly, since Python takes true and 1.0 to equal 1.
    if isinstance(shape, re.Pattern):
        return type(value) is str and shape.fullmatch(value) is not None
    if isinstance(shape, type):
        return type(value) is shape
    if shape is COUNTS:
        return type(value) is dict
    return type(value) is type(shape) and (isinstance(shape, list | dict) or value == shape)


def arrange_fields(value: Fields, shape: Fields) -> Fields:
    fields = {}
    for label, inner in shape.items():
        name = label.removesuffix("?")
        with about(name):
            require(name in value or label.endswith("?"), "is missing")
            if name in value:
                fields[name] = arrange(value[name], inner)
    require(len(fields) == len(value), "has an unknown field")
    return fields
