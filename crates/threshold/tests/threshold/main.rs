//! Shares, proofs and paddings, against OpenSSL and plain arithmetic.

#![allow(clippy::unwrap_used)]

mod padding;
mod proofs;
mod sharing;

use biprime_math::{Nat, Rng, Seed};
use biprime_threshold::{Committee, Dealing, KeyShare, Kind, PublicKey, SharedKey};
use num_bigint::BigUint;

const E: u64 = 65537;

/// A key that was made whole, so that a test knows all of it.
struct Known {
    key: SharedKey,
    shares: Vec<KeyShare>,
    primes: [BigUint; 2],
    secret: BigUint,
}

fn rng(seed: u64) -> Rng {
    Rng::new(Seed::for_tests(seed))
}

fn big(number: &Nat) -> BigUint {
    BigUint::from_bytes_be(&number.to_be_bytes_vartime())
}

fn nat(number: &BigUint) -> Nat {
    Nat::from_be_bytes(&number.to_bytes_be())
}

/// Of 256 bits, with `low` as its lowest byte.
fn prime(low: u8, rng: &mut Rng) -> BigUint {
    let draw = || {
        ((big(&rng.below(&Nat::power_of_two(246))) + (BigUint::from(3u8) << 246u8)) << 8u8) + low
    };
    std::iter::repeat_with(draw).find(|number| nat(number).is_prime_vartime()).unwrap()
}

impl Known {
    fn new(paillier: bool, quorum: usize, parties: usize) -> Self {
        // A high power of two divides each p − 1, which makes factoring from d take its long way.
        let mut rng = rng(quorum as u64);
        Self::of(
            [prime(1, &mut rng), prime(129, &mut rng)],
            paillier,
            Committee { parties, quorum },
        )
    }

    fn of(primes: [BigUint; 2], paillier: bool, committee: Committee) -> Self {
        let totient = (&primes[0] - 1u8) * (&primes[1] - 1u8);
        let secret =
            if paillier { &totient * 12345u16 } else { BigUint::from(E).modinv(&totient).unwrap() };
        let (key, shares) =
            dealing(&(&primes[0] * &primes[1]), paillier.then_some(&secret), committee)
                .split(&nat(&secret), &mut rng(2))
                .unwrap();
        Self { key, shares, primes, secret }
    }

    /// Two of three, for RSA and for Paillier.
    fn both() -> [Self; 2] {
        [false, true].map(|paillier| Self::new(paillier, 2, 3))
    }

    fn modulus(&self) -> BigUint {
        big(self.key.ring().modulus())
    }
}

fn dealing(modulus: &BigUint, paillier_secret: Option<&BigUint>, committee: Committee) -> Dealing {
    let public = PublicKey { modulus: nat(modulus), exponent: E.into() };
    let kind = paillier_secret
        .map_or(Kind::Rsa, |secret| Kind::Paillier { theta: nat(&(secret % modulus)) });
    Dealing::new(public, kind, committee, &mut rng(1))
}
