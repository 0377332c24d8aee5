"""A holder's two proofs, and their signature. The letters are those of the docs.

Each proof shows that one exponent takes g to G, and h to H. So the holder raised the input x to
the share that their check value stands for, and got y.
"""

from .documents import sha256
from .keys import Key, bytes_for
from .refusal import require

CHALLENGE = 16
ROUNDS = 128


def short_length(key: Key) -> int:
    return CHALLENGE + bytes_for(key.share_bits + 257)


def long_length(key: Key) -> int:
    return CHALLENGE + ROUNDS * bytes_for(key.share_bits + 129)


def split(data: bytes, width: int) -> tuple[int, ...]:
    return tuple(int.from_bytes(data[i : i + width]) for i in range(0, len(data), width))


def commitment(base: int, z: int, power: int, c: bytes, m: int) -> int:
    return pow(base, z, m) * pow(power, -int.from_bytes(c), m) % m


def check_short(
    key: Key, party: int, context: bytes, pairs: list[tuple[int, int]], proof: bytes
) -> None:
    m, v_j = key.m, key.check_values[party]
    c, z = proof[:CHALLENGE], int.from_bytes(proof[CHALLENGE:])
    require(z.bit_length() <= key.share_bits + 257, "the short proof's response is too large")
    statement = key.encode(m, key.v, v_j, *(number for pair in pairs for number in pair))
    d = sha256(b"biprime short proof, version 1\n", sha256(context), statement)
    h = big_h = 1
    for i, (x, y) in enumerate(pairs):
        weight = int.from_bytes(sha256(d, i.to_bytes(8))[:16]) if i else 1
        h, big_h = h * pow(x, 4 * weight, m) % m, big_h * pow(y, 2 * weight, m) % m
    commitments = key.encode(commitment(key.v**2, z, v_j**2, c, m), commitment(h, z, big_h, c, m))
    require(sha256(d, commitments)[:CHALLENGE] == c, "the short proof is false")


def powers(base: int, exponents: tuple[int, ...], m: int) -> list[int]:
    """pow(base, z, m) for each z. They share their squarings, which is much faster."""
    results = [1] * len(exponents)
    for shift in range(0, max(exponents).bit_length(), 6):
        table = [1]
        for _ in range(64):
            table.append(table[-1] * base % m)
        results = [r * table[z >> shift & 63] % m for r, z in zip(results, exponents, strict=True)]
        base = table[64]
    return results


def check_long(key: Key, party: int, context: bytes, x: int, y: int, proof: bytes) -> None:
    m, bits = key.m, key.share_bits + 129
    c, responses = proof[:CHALLENGE], split(proof[CHALLENGE:], bytes_for(bits))
    require(max(responses).bit_length() <= bits, "a response of the long proof is too large")
    g, h = pow(key.v, 2, m), pow(x, 4, m)
    big_g, big_h = pow(key.check_values[party], 2, m), pow(y, 2, m)
    over_g, over_h = pow(big_g, -1, m), pow(big_h, -1, m)
    g_z, h_z = powers(g, responses, m), powers(h, responses, m)
    numbers = [m, g, h, big_g, big_h]
    for i in range(ROUNDS):
        bit = c[i // 8] >> i % 8 & 1
        numbers += [g_z[i] * over_g**bit % m, h_z[i] * over_h**bit % m]
    digest = sha256(b"biprime partial proof, version 1\n", sha256(context), key.encode(*numbers))
    require(digest[:CHALLENGE] == c, "the long proof is false")


def check_holders_signature(key: Key, party: int, message: bytes, signature: bytes) -> None:
    c, z = signature[:CHALLENGE], int.from_bytes(signature[CHALLENGE:])
    fits = len(signature) == short_length(key) and z.bit_length() <= key.share_bits + 257
    require(fits, "the holder's signature has the wrong size")
    g, big_g = pow(key.v, 2, key.m), pow(key.check_values[party], 2, key.m)
    numbers = key.encode(key.m, g, big_g, commitment(g, z, big_g, c, key.m))
    digest = sha256(
        b"biprime holder's signature, version 1\n", sha256(message), bytes([party]), numbers
    )
    require(digest[:CHALLENGE] == c, "the holder's signature is false")
