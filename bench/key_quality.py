"""Makes many keys, opens each, and exits with 1 if anything would weaken them.

python bench/key_quality.py [COUNT [OPTIONS OF keygen...]]
"""

import math
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from statistics import NormalDist

from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from measure import run

# Both those that the sieve takes and some beyond it.
SMALL_PRIMES = [n for n in range(3, 1200) if all(n % d for d in range(2, n))]

# A sound generator fails the test of residues once in so many runs.
ODDS = 10_000


def factors(options: str) -> tuple[int, int]:
    with tempfile.TemporaryDirectory() as out:
        run(f"keygen --local --insecure-size --threads 1 --out {out} {options}")
        shares = " ".join(f"--share {share}" for share in Path(out).glob("*.share"))
        run(f"export-private {shares} --out {out}/private.pem")
        # This has OpenSSL check the key, and that its factors are prime.
        key = load_pem_private_key(Path(out, "private.pem").read_bytes(), None)
    assert isinstance(key, RSAPrivateKey)
    return key.private_numbers().p, key.private_numbers().q


def chance(numbers: list[int], modulus: int, allowed: range) -> float:
    """That residues which are uniform among those `allowed` look at least this uneven."""
    counts, due = Counter(n % modulus for n in numbers), len(numbers) / len(allowed)
    if any(residue not in allowed for residue in counts):
        return 0.0
    chi_square = sum((counts[residue] - due) ** 2 / due for residue in allowed)
    # Wilson and Hilferty's approximation.
    variance = 2 / (9 * (len(allowed) - 1))
    root = math.pow(chi_square / (len(allowed) - 1), 1 / 3)
    return NormalDist().cdf((1 - variance - root) / math.sqrt(variance))


def least_chance(numbers: list[int], modulo_four: int) -> float:
    """Over all the moduli, times their number."""
    chances = [chance(numbers, prime, range(1, prime)) for prime in SMALL_PRIMES]
    chances.append(chance(numbers, 256, range(modulo_four, 256, 4)))
    return min(1.0, min(chances) * len(chances))


def main(count: str = "1000", *options: str) -> None:
    with ThreadPoolExecutor(2) as pool:
        keys = list(pool.map(factors, [" ".join(options or ["--bits 2048"])] * int(count)))
    primes = sorted(prime for key in keys for prime in key)
    bits = primes[0].bit_length()
    shared = len(primes) - len(set(primes))
    within = min(abs(p - q) for p, q in keys).bit_length()
    between = min(high - low for low, high in pairwise(primes)).bit_length()
    of_primes, of_moduli = least_chance(primes, 3), least_chance([p * q for p, q in keys], 1)
    control = least_chance([p for n, p in enumerate(primes) if p % 7 != 1 or n % 4 == 0], 3)
    findings = {
        f"shared factors: {shared}": shared == 0,
        # The bound of FIPS 186-5.
        f"least distance of p and q: {within} bits of {bits}": within > bits - 100,
        f"least distance of any two primes: {between} bits": between > bits - 100,
        f"chance of the primes' most uneven residues: {of_primes:.2g}": of_primes > 1 / ODDS,
        f"the same for the moduli: {of_moduli:.2g}": of_moduli > 1 / ODDS,
        f"the same for a control with too few that are 1 mod 7: {control:.2g}": control < 1 / ODDS,
    }
    print(f"{len(keys)} keys")
    for finding, is_good in findings.items():
        print("ok " if is_good else "BAD", finding)
    sys.exit(not all(findings.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])
