"""Tallies, and whether an entry is valid. Each equation is checked singly, so no luck enters."""

from dataclasses import dataclass
from math import prod
from pathlib import Path

from .documents import checksum, read, sha256
from .ed25519 import is_signed
from .keys import Key, bytes_for
from .refusal import about, require
from .shapes import Fields

CHALLENGE = 16


def units(amount: int | str) -> tuple[int, int]:
    """An amount in units of its last place, and how many places it has."""
    whole, _, fraction = str(amount).partition(".")
    return int(whole + fraction), len(fraction)


class Tally:
    """A tally's file, and what it calls for in an entry."""

    def __init__(self, path: Path) -> None:
        with about(path):
            fields, _ = read(path, "tally")
            self.fingerprint = checksum(fields)
            self.title: str = fields["title"]
            self.key = Key(fields["key"])
            require(self.key.is_paillier, "the key is not a Paillier key")
            self.least: int = fields["least"]
            self.most: int = fields["most"]
            require(1 <= self.least <= self.most <= 10**6, "`least` or `most` is out of bounds")
            self.roll = {card["public_key"] for card in fields["voters"]}
            require(len(self.roll) == len(fields["voters"]), "a voter is on the roll twice")

            [(kind, question)] = fields["question"].items()
            self.choices: list[str] = question.get("choices", [])
            self.counter_bits = self.most.bit_length()
            # One weight for each ciphertext, and for each claim the values that it allows.
            self.weights: list[int]
            self.allowed: list[list[int]]
            if kind == "range":
                self.lay_out_range(question)
            else:
                self.lay_out_choices(question.get("choose"))

    def lay_out_range(self, question: Fields) -> None:
        (self.low, self.places), (high, places) = units(question["low"]), units(question["high"])
        require(places == self.places, "the range's ends differ in their places")
        require(self.low < high, "the range is empty")
        require(max(-self.low, high) * self.most < 2**62, "the range is too wide")
        span = high - self.low
        self.weights = [2**i for i in range(span.bit_length() - 1)]
        self.weights.append(span - sum(self.weights))
        self.allowed = [[0, 1]] * len(self.weights)

    def lay_out_choices(self, choose: int | None) -> None:
        k = len(self.choices)
        require(1 <= k <= 100 and len(set(self.choices)) == k, "the choices are not 1 to 100 names")
        # Otherwise the sum could wrap around N.
        require(k * self.counter_bits < self.key.n.bit_length(), "the counters do not fit the key")
        counters = [2 ** (self.counter_bits * i) for i in range(k)]
        if choose is None:
            self.weights, self.allowed = [1], [counters]
            return
        require(1 <= choose <= k, "`choose` does not fit the choices")
        self.weights, self.allowed = counters, [[0, 1]] * k
        if choose < k:
            self.allowed.append(list(range(choose + 1)))

    def __str__(self) -> str:
        return f"tally {self.fingerprint}: {self.title}"


@dataclass
class Entry:
    """A valid entry."""

    code: str
    voter: str  # Empty without a roll.
    made: int
    ciphertext: int  # What it adds to the sum.


def check_proof(tally: Tally, code: str, claims: list[int], proof: bytes) -> None:
    """Each claim must hold one of its allowed values. See "The proof" in the docs."""
    key, n, m = tally.key, tally.key.n, tally.key.m
    length = bytes_for(n.bit_length())
    e_start, z_start, size = 2 * length, 2 * length + CHALLENGE, 3 * length + CHALLENGE
    require(len(proof) == size * sum(map(len, tally.allowed)), "the proof has the wrong length")
    branches = [proof[start : start + size] for start in range(0, len(proof), size)]
    digest = sha256(
        b"biprime one of many, version 1\n",
        sha256(code.encode()),
        *(number.to_bytes(2 * length) for number in [m, *claims]),
        *(branch[:e_start] for branch in branches),
    )
    numbers = [
        [int.from_bytes(part) for part in (b[:e_start], b[e_start:z_start], b[z_start:])]
        for b in branches
    ]
    # An a and a z of 0 would fit any value.
    require(all(key.is_unit(a) for a, _, _ in numbers), "an a of the proof is no unit")
    require(all(z < n and key.is_unit(z) for _, _, z in numbers), "a z of the proof is no unit")

    remaining = iter(numbers)
    for c, allowed in zip(claims, tally.allowed, strict=True):
        own = [next(remaining) for _ in allowed]
        total = sum(e for _, e, _ in own) % 2 ** (8 * CHALLENGE)
        require(total.to_bytes(CHALLENGE) == digest[:CHALLENGE], "the e do not add up")
        for value, (a, e, z) in zip(allowed, own, strict=True):
            # Dividing by (N + 1)^value is multiplying by 1 − value·N.
            right = a * pow(c * (1 - value * n), e, m)
            require(pow(z, 2 * n, m) == right**2 % m, "an equation of the proof is false")


def read_entry(tally: Tally, path: Path) -> Entry:
    with about(path):
        fields, _ = read(path, "entry")
        key = tally.key
        require(fields["tally"] == tally.fingerprint, "the entry is for another tally")
        encoded = [bytes.fromhex(text) for text in fields["ciphertexts"]]
        lengths = [2 * bytes_for(key.n.bit_length())] * len(tally.weights)
        require(list(map(len, encoded)) == lengths, "the ciphertexts do not fit the question")
        ciphertexts = list(map(int.from_bytes, encoded))
        require(all(map(key.is_unit, ciphertexts)), "a ciphertext is no unit")

        signer = fields.get("voter", {})
        voter, made = signer.get("public_key", ""), signer.get("made", 0)
        label = f"biprime entry's code, version 1\n{tally.fingerprint}".encode()
        code = sha256(label, bytes.fromhex(voter), *encoded).hex()
        if tally.roll:
            require(voter in tally.roll, "the entry is of no voter on the roll")
            require(0 <= made < 2**64, "`made` is no time")
            message = f"biprime entry, version 1\n{code}\n{made}".encode()
            holds = is_signed(voter, message, signer["signature"])
            require(holds, "the voter's signature is false")
        else:
            require(not signer, "the entry has a voter, but the tally has no roll")

        # A claim beyond the ciphertexts is about their sum: how many choices were taken.
        claims = [*ciphertexts, prod(ciphertexts) % key.m][: len(tally.allowed)]
        check_proof(tally, code, claims, bytes.fromhex(fields["proof"]))
    weighted = (pow(c, w, key.m) for c, w in zip(ciphertexts, tally.weights, strict=True))
    return Entry(code, voter, made, prod(weighted) % key.m)


def verify_entry(tally_path: Path, entry_path: Path) -> list[str]:
    tally = Tally(tally_path)
    return [str(tally.key), str(tally), f"entry {read_entry(tally, entry_path).code}: it is valid"]
