//! The products that are opened of a winner. Each is x·y + E·R over the integers, where y is p + q plus
//! a public number, x is uniform below a public E, and R hides the quotient of x·y by E.
//!
//! ```text
//! gcd test:     r·(p + q − 1) + N·v
//! private key:  γ = −λ·φ + E·R, where E is e for RSA and N for Paillier
//! ```
//!
//! Each must be a unit modulo its E. The second is the inversion of Catalano, Gennaro and Halevi,
//! "Computing Inverses over a Shared Secret Modulus". See `docs/protocols/any-quorum.md`.

use std::ops::Range;

use biprime_lattice::{Buckets, PARTY_BITS, Products, STATISTICAL_BITS};
use biprime_math::{Nat, Rng, Seed};

use crate::PUBLIC_EXPONENT;

/// A key has at most 2 to this many holders.
const HOLDER_BITS: usize = 6;

/// What a product is opened for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Purpose {
    GcdTest,
    RsaKey,
    PaillierKey,
}

pub struct MaskedProduct {
    pub purpose: Purpose,
    /// With these, the sum does not wrap around.
    pub buckets: Buckets,
    /// Its runs of the plan, each of one slot.
    pub runs: Range<usize>,
    /// The length of a party's share of R.
    pub mask_bits: usize,
}

impl MaskedProduct {
    /// For moduli of `bits` bits, with its runs from `first_run` on.
    pub fn new(purpose: Purpose, bits: usize, first_run: usize) -> Self {
        // For n parties x is below n·E, so the quotient is below n·|y|.
        let quotient_bits = match purpose {
            Purpose::GcdTest => bits / 2 + 2 + PARTY_BITS,
            Purpose::RsaKey | Purpose::PaillierKey => bits + HOLDER_BITS,
        };
        let mask_bits = quotient_bits + STATISTICAL_BITS;
        let divisor_bits = match purpose {
            Purpose::RsaKey => Nat::from(PUBLIC_EXPONENT).bits(),
            Purpose::GcdTest | Purpose::PaillierKey => bits,
        };
        let buckets = Buckets::covering(divisor_bits + mask_bits + PARTY_BITS + 1);
        Self { purpose, runs: first_run..first_run + buckets.rings().len(), buckets, mask_bits }
    }

    pub fn multiplication(&self) -> Products<'_> {
        let steps = match self.purpose {
            Purpose::GcdTest => ["gcd factors", "gcd"],
            Purpose::RsaKey | Purpose::PaillierKey => ["key factors", "key"],
        };
        Products { buckets: &self.buckets, len: 1, steps }
    }

    /// E.
    pub fn divisor(&self, modulus: &Nat) -> Nat {
        match self.purpose {
            Purpose::RsaKey => Nat::from(PUBLIC_EXPONENT),
            Purpose::GcdTest | Purpose::PaillierKey => modulus.clone(),
        }
    }

    /// A party's shares of x and of R, in the batch that came from `seed`.
    pub fn secrets(&self, modulus: &Nat, seed: &Seed) -> [Nat; 2] {
        let mut rng = Rng::new(seed.derive(self.multiplication().steps[1].as_bytes()));
        [rng.below(&self.divisor(modulus)), rng.below(&Nat::power_of_two(self.mask_bits))]
    }
}
