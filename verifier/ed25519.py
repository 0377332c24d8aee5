"""Verifying an Ed25519 signature, after RFC 8032, section 5.1."""

import hashlib

P = 2**255 - 19
ORDER = 2**252 + 27742317777372353535851937790883648493
D = -121665 * pow(121666, -1, P) % P

# Extended coordinates (X, Y, Z, T), with x = X/Z, y = Y/Z and xy = T/Z.
Point = tuple[int, int, int, int]


def add(left: Point, right: Point) -> Point:
    (x1, y1, z1, t1), (x2, y2, z2, t2) = left, right
    a, b = (y1 - x1) * (y2 - x2), (y1 + x1) * (y2 + x2)
    c, d = 2 * D * t1 * t2 % P, 2 * z1 * z2
    e, f, g, h = b - a, d - c, d + c, b + a
    return e * f % P, g * h % P, f * g % P, e * h % P


def multiply(scalar: int, point: Point) -> Point:
    total = (0, 1, 1, 0)
    for bit in f"{scalar:b}":
        total = add(total, total)
        if bit == "1":
            total = add(total, point)
    return total


def decode(encoded: bytes) -> Point | None:
    sign, y = divmod(int.from_bytes(encoded, "little"), 2**255)
    square = (y * y - 1) * pow(D * y * y + 1, -1, P) % P
    x = pow(square, (P + 3) // 8, P)
    if x * x % P != square:
        x = x * pow(2, (P - 1) // 4, P) % P
    if y >= P or x * x % P != square or (x == 0 and sign):
        return None
    if x % 2 != sign:
        x = P - x
    return x, y, 1, x * y % P


BASE = decode((4 * pow(5, -1, P) % P).to_bytes(32, "little"))


def is_signed(public_key: str, message: bytes, signature: str) -> bool:
    """The key and the signature are 32 and 64 bytes in hexadecimal, as files have them."""
    key, signed = bytes.fromhex(public_key), bytes.fromhex(signature)
    a, r, s = decode(key), decode(signed[:32]), int.from_bytes(signed[32:], "little")
    if BASE is None or a is None or r is None or s >= ORDER:
        return False
    # Anyone can sign for a key of small order. The RFC does not ask for this check.
    if multiply(8, a)[0] == 0 or multiply(8, r)[0] == 0:
        return False
    k = int.from_bytes(hashlib.sha512(signed[:32] + key + message).digest(), "little") % ORDER
    # Of the RFC's two equations this is the stricter, without the cofactor.
    (x1, y1, z1, _), (x2, y2, z2, _) = multiply(s, BASE), add(r, multiply(k, a))
    return (x1 * z2 - x2 * z1) % P == 0 and (y1 * z2 - y2 * z1) % P == 0
