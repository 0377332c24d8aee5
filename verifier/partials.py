"""Requests, and the partials that answer them."""

from pathlib import Path

from . import proofs
from .documents import checksum, read, sha256
from .ed25519 import is_signed
from .keys import Key, read_key
from .padding import padded_digest
from .refusal import about, require
from .shapes import Fields


def check_asking(request: Fields) -> None:
    asking = request.get("asking")
    if asking and (asking["by"] or asking["signature"]):
        unsigned = checksum(request | {"asking": asking | {"signature": None}})
        message = f"biprime request, version 2\n{unsigned}".encode()
        card, signature = asking["by"], asking["signature"]
        holds = card and signature and is_signed(card["public_key"], message, signature)
        require(holds, "the requester's signature is false")


def inputs_of(request: Fields, key: Key) -> list[int]:
    """The numbers that a request asks each holder to raise to their share."""
    named = (request["key"], request["epoch"], request["sharing"])
    ours = (key.fields["fingerprint"], key.fields["epoch"], key.sharing)
    require(named == ours, "the request is for another key record")
    job, more = request["job"], request.get("more", [])
    require("sign" in job or "tally" in job, "its partials are encrypted to the requester")
    require(len(more) <= (15 if "sign" in job else 0), "the request has too many jobs")
    if "sign" in job:
        require(key.fields["usage"] == "sign", "the key is not for signing")
        inputs = [padded_digest(each["sign"], key.n.bit_length()) for each in [job, *more]]
    else:
        is_ours = job["tally"]["tally"]["key"]["modulus"] == key.fields["modulus"]
        require(key.is_paillier and is_ours, "the tally has another key")
        inputs = [int.from_bytes(bytes.fromhex(job["tally"]["ciphertext"])), key.n + 1]
    require(all(map(key.is_unit, inputs)), "the request's input is no unit")
    return inputs


def check_partial(partial: Fields, key: Key, inputs: list[int]) -> tuple[list[int], str]:
    """Returns the holder's value for each input, and a line on what was checked."""
    party, answer = partial["party"], bytes.fromhex(partial["answer"])
    ours = (key.fields["fingerprint"], key.fields["epoch"])
    require((partial["key"], partial["epoch"]) == ours, "the partial is for another key or epoch")
    require(party in key.check_values, "the partial is of no party of the key")

    # Either all values and then one short proof, or each value with its own long proof.
    count, context = len(inputs), partial["request"].encode()
    is_short = len(answer) == count * key.width + proofs.short_length(key)
    step = key.width if is_short else key.width + proofs.long_length(key)
    require(is_short or len(answer) == count * step, "the answer has the wrong length")
    parts = [answer[i * step : (i + 1) * step] for i in range(count)]
    values = [int.from_bytes(part[: key.width]) for part in parts]
    require(all(map(key.is_unit, values)), "the holder's value is no unit")
    if is_short:
        pairs = list(zip(inputs, values, strict=True))
        proofs.check_short(key, party, context, pairs, answer[count * step :])
    else:
        for x, y, part in zip(inputs, values, parts, strict=True):
            proofs.check_long(key, party, context, x, y, part[key.width :])
    checked = f"party {party}: the {'short' if is_short else 'long'} proof holds"

    if "signed" not in partial:
        return values, f"{checked}; it is not signed"
    digest, signature = partial["signed"]["digest"], bytes.fromhex(partial["signed"]["signature"])
    require(digest == sha256(answer).hex(), "the signed digest is not the answer's")
    message = f"biprime partial, version 2\n{partial['request']}\n{digest}".encode()
    proofs.check_holders_signature(key, party, message, signature)
    return values, f"{checked}, and so does the holder's signature"


def verify_partial(key_path: Path, request_path: Path, partial_path: Path) -> list[str]:
    key = read_key(key_path)
    with about(request_path):
        request, _ = read(request_path, "request")
        check_asking(request)
        inputs = inputs_of(request, key)
    with about(partial_path):
        partial, version = read(partial_path, "partial")
        require(("signed" in partial) == (version == 2), "the version does not fit the partial")
        require(partial["request"] == checksum(request), "the partial answers another request")
        _, checked = check_partial(partial, key, inputs)
    return [str(key), f"request {partial['request']}: it is for this key record", checked]
