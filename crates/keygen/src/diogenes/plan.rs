//! The public layout of one batch: which slot serves what.

use std::ops::Range;

use biprime_lattice::{Buckets, Lattice, Products, Runs};
use biprime_math::Nat;

use super::masked_product::{MaskedProduct, Purpose};
use super::sieve::Sieve;
use crate::Sampler;

/// For one length of modulus, and one number of parties.
///
/// A factor is the public offset plus a share from each party. The runs of slots are those of the
/// sieve, those that complete the moduli, and those of each masked product.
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
    /// That of the gcd test, and then any for a key.
    pub products: Vec<MaskedProduct>,
    pub runs: Runs,
    /// The most candidates in a batch.
    pub capacity: usize,
    /// How many candidates it takes on average.
    pub expected: u64,
}

impl Plan {
    /// For a modulus alone.
    pub fn new(lattice: &'static Lattice, bits: usize, parties: usize) -> Self {
        Self::with_products(lattice, bits, parties, &[Purpose::GcdTest])
    }

    pub fn with_products(
        lattice: &'static Lattice,
        bits: usize,
        parties: usize,
        purposes: &[Purpose],
    ) -> Self {
        // The offset is like one more share.
        let sampler = Sampler::with_pieces(bits / 2, parties + 1);
        let sieve = Sieve::new(sampler.smooth.primes());
        let smooth = sampler.smooth.ring().modulus();
        let offset = &sampler.offset + &(smooth * (3 * (smooth.words()[0] % 4) % 4));
        let extension = Buckets::covering(bits + 1 - sieve.period().bits());
        let mut next_run = sieve.len() + extension.rings().len();
        let mut products = Vec::new();
        let mut single_slots = Vec::new();
        for &purpose in purposes {
            let product = MaskedProduct::new(purpose, bits, next_run);
            next_run = product.runs.end;
            single_slots.extend(Runs::each(product.buckets.rings(), 1).0);
            products.push(product);
        }

        let runs_for = |candidates: usize| {
            let extension = Runs::each(extension.rings(), candidates).0;
            Runs([sieve.runs(candidates), extension, single_slots.clone()].concat())
        };
        let counts: Vec<usize> = (1..lattice.degree()).collect();
        let capacity = counts.partition_point(|&count| runs_for(count).count() <= lattice.degree());
        let runs = runs_for(capacity);
        let expected = sampler.expected_pairs();
        let steps = sampler.steps.words()[0];
        let offset = offset.trimmed_vartime();
        Self { lattice, bits, sieve, offset, steps, extension, products, runs, capacity, expected }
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

    /// The multiplication of so many `candidates`' factors.
    pub fn moduli(&self, candidates: usize) -> Products<'_> {
        Products { buckets: &self.extension, len: candidates, steps: ["factors", "moduli"] }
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
