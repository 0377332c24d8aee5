//! The public layout of one batch: which slot serves what.

use std::ops::Range;

use biprime_lattice::{Buckets, Lattice, PARTY_BITS, Products, Runs, STATISTICAL_BITS};
use biprime_math::Nat;

use super::sieve::Sieve;
use crate::Sampler;

/// For one length of modulus, and one number of parties.
///
/// A factor is the public offset plus a share from each party. The runs of slots are those of the
/// sieve, those that complete the moduli, and those of the gcd test.
pub struct Plan {
    pub lattice: &'static Lattice,
    pub bits: usize,
    pub sieve: Sieve,
    /// A multiple of the sieve's primes that is 3 modulo 4.
    pub offset: Nat,
    /// A share is below this many periods of the sieve.
    pub steps: u64,
    /// With the sieve's, these buckets determine a modulus.
    pub extension: Buckets,
    pub gcd: Buckets,
    pub runs: Runs,
    /// The most candidates in a batch.
    pub capacity: usize,
    /// How many candidates it takes on average.
    pub expected: u64,
}

impl Plan {
    pub fn new(lattice: &'static Lattice, bits: usize, parties: usize) -> Self {
        // The offset is like one more share.
        let sampler = Sampler::with_pieces(bits / 2, parties + 1);
        let sieve = Sieve::new(sampler.smooth.primes());
        let smooth = sampler.smooth.ring().modulus();
        let offset = &sampler.offset + &(smooth * (3 * (smooth.words()[0] % 4) % 4));
        let extension = Buckets::covering(bits + 1 - sieve.period().bits());
        let gcd = Buckets::covering(bits + gcd_mask_bits(bits) + PARTY_BITS + 1);

        let runs_for = |candidates: usize| {
            let extension = Runs::each(extension.rings(), candidates).0;
            let gcd = Runs::each(gcd.rings(), 1).0;
            Runs([sieve.runs(candidates), extension, gcd].concat())
        };
        let counts: Vec<usize> = (1..lattice.degree()).collect();
        let capacity = counts.partition_point(|&count| runs_for(count).count() <= lattice.degree());
        let runs = runs_for(capacity);
        let expected = sampler.expected_pairs();
        let steps = sampler.steps.words()[0];
        let offset = offset.trimmed_vartime();
        Self { lattice, bits, sieve, offset, steps, extension, gcd, runs, capacity, expected }
    }

    /// So many batches hold a biprime more than half of the time.
    pub fn batches_in_attempt(&self) -> u64 {
        (3 * self.expected).div_ceil(4 * self.capacity as u64)
    }

    pub fn sieve_runs(&self) -> Range<usize> {
        0..self.sieve.len()
    }

    pub fn extension_runs(&self) -> Range<usize> {
        self.sieve.len()..self.sieve.len() + self.extension.rings().len()
    }

    pub fn gcd_runs(&self) -> Range<usize> {
        self.extension_runs().end..self.runs.0.len()
    }

    /// The multiplication of so many `candidates`' factors.
    pub fn moduli(&self, candidates: usize) -> Products<'_> {
        Products { buckets: &self.extension, len: candidates, steps: ["factors", "moduli"] }
    }

    /// The multiplication in the gcd test.
    pub fn gcd_product(&self) -> Products<'_> {
        Products { buckets: &self.gcd, len: 1, steps: ["gcd factors", "gcd"] }
    }

    /// The words in a modulus.
    pub fn width(&self) -> usize {
        self.bits.div_ceil(64)
    }

    /// N + 1 - p - q, but for the parties' shares.
    pub fn long_exponent(&self, modulus: &Nat) -> Nat {
        (modulus + 1).checked_sub(&(&self.offset * 2)).expect("the modulus has its full length")
    }
}

/// A party's multiplier is below 2^bits, so the gcd test's product is below n 2^(bits/2 + 2) times
/// N. A multiple of N by a number of this length hides that quotient.
pub fn gcd_mask_bits(bits: usize) -> usize {
    bits / 2 + 2 + PARTY_BITS + STATISTICAL_BITS
}
