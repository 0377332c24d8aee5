//! Exact products and reductions.

use super::lanes::Lanes;

/// Adding this rounds a number of magnitude below 2^51 to an integer.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// A prime in every lane.
#[derive(Clone, Copy)]
pub struct Modulus<L: Lanes> {
    pub lanes: L,
    pub prime: L::Vector,
    reciprocal: L::Vector,
}

impl<L: Lanes> Modulus<L> {
    #[inline(always)]
    pub fn new(lanes: L, prime: u64) -> Self {
        let prime = prime as f64;
        Self { lanes, prime: lanes.splat(prime), reciprocal: lanes.splat(1.0 / prime) }
    }

    /// `value` less the nearest multiple of p, or nearly the nearest: for `value` up to 8p, the
    /// result is at most (p + 1)/2, and for `value` up to p it is below p/2.
    #[inline(always)]
    pub fn reduce(self, value: L::Vector) -> L::Vector {
        let Self { lanes, prime, reciprocal } = self;
        let rounder = lanes.splat(ROUNDER);
        let quotient = lanes.sub(lanes.mul_add(value, reciprocal, rounder), rounder);
        lanes.neg_mul_add(quotient, prime, value)
    }

    /// A number congruent to `a * b`. If that is at most c·p·2^50 for c < 2, the result is at most
    /// (1/2 + c/4)·p, which is below p.
    ///
    /// The product and the reciprocal are each off by a factor of 2^-53, so the quotient is off by
    /// c/4 before it is rounded. Both terms of the result are integers below 2^51, hence exact.
    #[inline(always)]
    pub fn mul(self, a: L::Vector, b: L::Vector) -> L::Vector {
        let rounded = self.lanes.mul(a, b);
        let excess = self.lanes.neg_mul_add(a, b, rounded);
        self.lanes.sub(self.reduce(rounded), excess)
    }

    /// Stores the residues of numbers in `-p..p`.
    #[inline(always)]
    pub fn store_residues(self, words: &mut [u64], vector: L::Vector) {
        self.lanes.store_residues(words, vector, self.prime);
    }

    /// One residue in every lane.
    #[inline(always)]
    pub fn splat(self, residue: u64) -> L::Vector {
        // The conversion from a signed word is one instruction, without a branch.
        self.lanes.splat(residue as i64 as f64)
    }
}
