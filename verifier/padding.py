"""The number of which a signature is the e-th root, after RFC 8017, section 9."""

import hashlib

from .keys import bytes_for
from .refusal import require
from .shapes import Fields

# The DER of a DigestInfo, up to the digest.
DIGEST_INFO = {
    "sha1": "3021300906052b0e03021a05000414",
    "sha224": "302d300d06096086480165030402040500041c",
    "sha256": "3031300d060960864801650304020105000420",
    "sha384": "3041300d060960864801650304020205000430",
    "sha512": "3051300d060960864801650304020305000440",
}


def pkcs1(hash_name: str, digest: bytes, modulus_bits: int) -> int:
    info = bytes.fromhex(DIGEST_INFO[hash_name]) + digest
    filling = bytes_for(modulus_bits) - len(info) - 3
    require(filling >= 8, "the key is too short for the hash")
    return int.from_bytes(b"\0\1" + b"\xff" * filling + b"\0" + info)


def pss(hash_name: str, digest: bytes, salt: bytes, modulus_bits: int) -> int:
    bits = modulus_bits - 1
    block_length = bytes_for(bits) - len(digest) - 1
    require(len(salt) < block_length, "the key is too short for the hash and the salt")
    seed = hashlib.new(hash_name, bytes(8) + digest + salt).digest()
    counters = range(block_length // len(digest) + 1)
    mask = b"".join(hashlib.new(hash_name, seed + i.to_bytes(4)).digest() for i in counters)
    block = int.from_bytes(b"\1" + salt) ^ int.from_bytes(mask[:block_length])
    return int.from_bytes(block.to_bytes(block_length) + seed + b"\xbc") % (1 << bits)


def padded_digest(job: Fields, modulus_bits: int) -> int:
    """A job's `wrapping`, `file` and `suffix` only dress the result, or are shown to holders."""
    hash_name: str = job["hash"]
    content, salt = job["content"], bytes.fromhex(job["salt"])
    if "bytes" in content:
        digest = hashlib.new(hash_name, bytes.fromhex(content["bytes"]["data"])).digest()
    else:
        digest = bytes.fromhex(content["digest"]["digest"])
    require(len(digest) == hashlib.new(hash_name).digest_size, "the digest has the wrong length")
    if job["padding"] == "pss":
        return pss(hash_name, digest, salt, modulus_bits)
    require(not salt, "only PSS takes a salt")
    return pkcs1(hash_name, digest, modulus_bits)
