"""A tally's result: which entries count, their sum, and its decryption."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from .documents import read
from .entries import Entry, Tally, read_entry
from .keys import Key
from .partials import check_partial
from .refusal import Refusal, about, require
from .shapes import Fields


def files_in(paths: tuple[Path, ...]) -> Iterator[Path]:
    """A folder stands for all files in it and below it, except in hidden folders."""
    for path in paths:
        with about(path):
            require(os.path.exists(path), "does not exist")
        if not os.path.isdir(path):
            yield path
        for folder, inner, names in os.walk(path):
            inner[:] = sorted(name for name in inner if not name.startswith("."))
            yield from filter(os.path.isfile, (Path(folder, name) for name in sorted(names)))


def those_that_count(valid: list[Entry]) -> list[Entry]:
    """Each code once, and of a voter's entries the latest, or at equal times the lower code."""
    chosen: dict[str, Entry] = {}
    for entry in sorted(valid, key=lambda entry: (-entry.made, entry.code)):
        chosen.setdefault(entry.voter or entry.code, entry)
    return sorted(chosen.values(), key=lambda entry: entry.code)


def decrypt(key: Key, shares: dict[int, int]) -> int:
    """A quorum's decryption shares combine to 1 + 4Δ²θmN, where m is the plaintext."""
    multiple, remainder = divmod(key.combine(shares), key.n)
    scale = 4 * key.delta**2 * key.theta
    require(remainder == 1 and key.is_unit(scale % key.n), "the partials do not combine")
    return multiple * pow(scale, -1, key.n) % key.n


def totals_of(tally: Tally, plaintext: int, entries: int) -> Fields:
    if tally.choices:
        bits = tally.counter_bits
        counts = {name: (plaintext >> bits * i) % 2**bits for i, name in enumerate(tally.choices)}
        return {"counts": counts}
    total = plaintext + entries * tally.low
    if not tally.places:
        return {"sum": total}
    whole, fraction = divmod(abs(total), 10**tally.places)
    return {"sum": f"{'-' if total < 0 else ''}{whole}.{fraction:0{tally.places}}"}


def check_sum(tally: Tally, result: Fields, counted: list[Entry]) -> int:
    require(result["tally"] == tally.fingerprint, "the result is of another tally")
    require(result["entries"] >= tally.least, "the result has too few entries")
    require(result["entries"] <= tally.most, "the result has too many entries")
    require(result["entries"] == len(result["codes"]), "`entries` is not the number of codes")
    codes = [entry.code for entry in counted]
    require(set(result["codes"]) <= set(codes), "a code is of no entry that counts")
    require(set(result["codes"]) >= set(codes), "an entry that counts was dropped")
    require(result["codes"] == codes, "the codes are not in ascending order, each once")
    product = 1
    for entry in counted:
        product = product * entry.ciphertext % tally.key.m
    stated = int.from_bytes(bytes.fromhex(result["ciphertext"]))
    require(stated == product, "the ciphertext is not the sum of the entries")
    return product


def open_sum(key: Key, partials: list[Fields], ciphertext: int, report: list[str]) -> int:
    parties = [partial["party"] for partial in partials]
    require(len(set(parties)) == len(parties), "a holder has two partials")
    require(len(parties) >= key.quorum, "the partials are fewer than the quorum")
    # The request is not published, so its id is only the proofs' context.
    require(len({p["request"] for p in partials}) == 1, "the partials answer different requests")
    shares = {}
    for party, partial in zip(parties, partials, strict=True):
        with about(f"the partial of party {party}"):
            shares[party], checked = check_partial(partial, key, [ciphertext, key.n + 1])
            require("signed" in partial, "it is not signed")
        report.append(checked)
    quorum = parties[: key.quorum]
    plaintext, known = (decrypt(key, {j: shares[j][at] for j in quorum}) for at in (0, 1))
    # A quorum can write a record under which every plaintext is scaled. N + 1 holds 1.
    require(known == 1, "the key record decrypts N + 1 wrongly")
    return plaintext


def verify_tally(tally_path: Path, result_path: Path, *entry_paths: Path) -> list[str]:
    tally = Tally(tally_path)
    report, valid = [str(tally.key), str(tally)], []
    for path in files_in(entry_paths):
        # Anyone can send a bad file, so one is left out and does not spoil the tally.
        try:
            valid.append(read_entry(tally, path))
        except Refusal as refusal:
            report.append(f"left out: {refusal}")
    counted = those_that_count(valid)

    with about(result_path):
        result, _ = read(result_path, "tally result")
        ciphertext = check_sum(tally, result, counted)
        report.append(f"{len(valid)} valid entries, of which {len(counted)} count: the sum holds")
        key = Key(result["key"])
        is_same = key.n == tally.key.n and key.fields["usage"] == tally.key.fields["usage"]
        require(is_same, "the result has another key")
        plaintext = open_sum(key, result["partials"], ciphertext, report)
        totals = totals_of(tally, plaintext, len(counted))
        stated = {name: result[name] for name in ("counts", "sum") if name in result}
        require(stated == totals, "the totals are not what the partials decrypt to")
    return [*report, f"totals: {json.dumps(totals, ensure_ascii=False)}"]
