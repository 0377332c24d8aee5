"""Key records and shares."""

from math import factorial, gcd, prod
from pathlib import Path

from .documents import checksum, read, sha256
from .refusal import about, require
from .shapes import Fields

# The AlgorithmIdentifier of rsaEncryption, in DER.
RSA_ENCRYPTION = bytes.fromhex("300d06092a864886f70d0101010500")
VERSION_2_FIELDS = {"group", "was_whole", "previous", "openpgp_created"}


def bytes_for(bits: int) -> int:
    return (bits + 7) // 8


def der(tag: int, body: bytes) -> bytes:
    size = len(body).to_bytes(bytes_for(len(body).bit_length()))
    prefix = b"" if len(body) < 128 else bytes([128 + len(size)])
    return bytes([tag]) + prefix + size + body


def fingerprint(modulus: int, exponent: int) -> str:
    integers = b"".join(der(2, x.to_bytes(x.bit_length() // 8 + 1)) for x in (modulus, exponent))
    return sha256(der(0x30, RSA_ENCRYPTION + der(3, b"\0" + der(0x30, integers)))).hex()


class Key:
    """A key record that has passed every check."""

    def __init__(self, fields: Fields) -> None:
        self.fields = fields
        self.sharing = checksum(fields)
        self.parties: int = fields["parties"]
        self.quorum: int = fields["quorum"]
        self.is_paillier = fields["usage"] in ("paillier", "tally")
        self.n, self.e = int(fields["modulus"], 16), int(fields["exponent"], 16)
        self.theta = int(fields.get("theta", "0"), 16)
        self.v = int(fields["check_base"], 16)
        self.check_values = {j: int(x, 16) for j, x in enumerate(fields["check_values"], 1)}
        # M in the docs, which all powers are taken modulo, and its length in bytes.
        self.m = self.n**2 if self.is_paillier else self.n
        self.width = bytes_for(self.m.bit_length())
        self.check_fields()
        self.delta = factorial(self.parties)
        self.check_consistency()

    def check_fields(self) -> None:
        bits = self.n.bit_length()
        require(self.fields["bits"] == bits, "`bits` is not the modulus's length")
        require(self.n % 2 and 512 <= bits <= 16384, "the modulus is even, or of no usable size")
        is_named = self.fields["fingerprint"] == fingerprint(self.n, self.e)
        require(is_named, "the fingerprint is not the public key's")
        # A holder's signature has one byte for the party's number.
        require(2 <= self.quorum <= self.parties <= 255, "the quorum does not fit the parties")
        require(self.fields["epoch"] >= 1, "the epoch is below 1")
        require(len(self.check_values) == self.parties, "there is not one check value a party")
        values = [self.v, *self.check_values.values()]
        require(all(map(self.is_unit, values)), "the check base or a check value is no unit")
        require(("theta" in self.fields) == self.is_paillier, "`theta` does not fit the usage")
        if self.is_paillier:
            require(self.theta < self.n and self.is_unit(self.theta), "`theta` is no unit")

    def check_consistency(self) -> None:
        """Each run of a quorum's check values must give v^(Δ²d). Squares ignore the signs."""
        scale = 2 * self.delta**2
        raised_base = pow(self.v, scale, self.m)
        require(raised_base != 1, "the check base has a small order")
        for first in range(1, self.parties - self.quorum + 2):
            run = {j: self.check_values[j] for j in range(first, first + self.quorum)}
            combined = self.combine(run)
            if self.is_paillier:
                holds = combined == (1 + scale * self.theta * self.n) % self.m
            else:
                holds = pow(combined, self.e, self.m) == raised_base
            require(holds, "the check values are not consistent")

    def combine(self, powers: dict[int, int]) -> int:
        """From a quorum's b^(sⱼ), by party, gives b^(2Δ²d)."""
        combined = 1
        for j, power in powers.items():
            others = [i for i in powers if i != j]
            weight = self.delta * prod(others) // prod(i - j for i in others)
            combined = combined * pow(power, 2 * weight, self.m) % self.m
        return combined

    def is_unit(self, number: int) -> bool:
        return number < self.m and gcd(number, self.n) == 1

    def encode(self, *numbers: int) -> bytes:
        """Numbers as a hash takes them."""
        return b"".join(number.to_bytes(self.width) for number in numbers)

    def check_version(self, version: int) -> None:
        """The checksum does not cover the version, so it is derived from the content."""
        is_2 = self.fields["usage"] == "tally" or not VERSION_2_FIELDS.isdisjoint(self.fields)
        require(version == (2 if is_2 else 1), "the version does not fit the key record")

    @property
    def share_bits(self) -> int:
        """S in the docs: no share has more bits."""
        return (
            self.n.bit_length() * (2 if self.is_paillier else 1)
            + 269
            + (self.delta * self.quorum).bit_length()
            + (self.quorum - 1) * self.parties.bit_length()
        )

    def __str__(self) -> str:
        return (
            "key {fingerprint} ({bits} bits, {usage}, {quorum} of {parties}, epoch {epoch}): "
            "its fingerprint holds, and its check values are consistent"
        ).format(**self.fields)


def read_key(path: Path) -> Key:
    with about(path):
        fields, version = read(path, "key record")
        key = Key(fields)
        key.check_version(version)
    return key


def verify_key(path: Path) -> list[str]:
    key = read_key(path)
    return [str(key), f"sharing {key.sharing}"]


def verify_share(path: Path) -> list[str]:
    with about(path):
        share, version = read(path, "share")
        key, party, secret = Key(share["key"]), share["party"], bytes.fromhex(share["secret"])
        key.check_version(version)
        require(party in key.check_values, "the share is of no party of the key")
        require(len(secret) == bytes_for(key.share_bits), "the secret has the wrong length")
        matches = (
            pow(key.v, 2 * int.from_bytes(secret), key.m) == key.check_values[party] ** 2 % key.m
        )
        require(matches, "the secret does not match its check value")
    return [str(key), f"sharing {key.sharing}", f"party {party}: the share matches its check value"]
