//! Secret candidates for p and q: of exact length, 3 modulo 4, and free of small factors.

use std::f64::consts::LN_2;

use biprime_math::{Nat, Smooth, Vector};
use biprime_mpc::{Engine, Form, Layout, Pieces, SharedFactors, SharedIntegers, mult_to_add};
use biprime_session::{Result, Session};

/// The public numbers for sampling factors of one length.
///
/// A factor is B plus, for each piece, a number below 4MR. M is the product of the first odd
/// primes, and B the least multiple of 4M whose square has twice the factors' length.
pub struct Sampler {
    bits: usize,
    pub(crate) smooth: Smooth,
    pub(crate) offset: Nat,
    pub(crate) steps: Nat,
}

impl Sampler {
    /// For factors of `bits` bits.
    pub fn new(bits: usize, layout: &Layout) -> Self {
        Self::with_pieces(bits, layout.fresh_pieces())
    }

    pub(crate) fn with_pieces(bits: usize, pieces: usize) -> Self {
        let pieces = pieces as u64;
        let room_above =
            |low: &Nat| Nat::power_of_two(bits).checked_sub(low).expect("it is shorter");
        let least = &Nat::power_of_two(2 * bits - 1).sqrt_vartime() + 1;
        let smooth = Smooth::up_to(&room_above(&least).div_rem_vartime(&Nat::from(16 * pieces)).0);

        let period = (smooth.ring().modulus() * 4).trimmed_vartime();
        let offset = &(&least.div_rem_vartime(&period).0 + 1) * &period;
        let steps = room_above(&offset).div_rem_vartime(&(&period * pieces)).0;
        Self { bits, smooth, offset, steps }
    }

    /// How many pairs it takes on average until both are prime.
    pub fn expected_pairs(&self) -> u64 {
        expected_pairs(self.bits, self.smooth.primes())
    }

    /// `count` secret factors, for semi-honest parties.
    pub async fn sample(
        &self,
        session: &Session,
        engine: &Engine,
        count: usize,
    ) -> Result<SharedIntegers> {
        // A product of units is a unit, and uniform if one of them is.
        let units = SharedFactors {
            ring: self.smooth.ring().clone(),
            pieces: engine.sample(&session.step("units"), count, |_, rng| {
                self.smooth.random_units(rng, count)
            }),
        };
        let residues = mult_to_add(&session.step("multiply"), engine, &units, Form::Tree).await?;
        let residues = engine.compact(&session.step("compact"), residues).await?;
        Ok(self.lift_residues(session, engine, residues.pieces()))
    }

    /// Secret factors with these `residues` modulo M.
    pub(crate) fn lift_residues(
        &self,
        session: &Session,
        engine: &Engine,
        residues: &Pieces,
    ) -> SharedIntegers {
        let count = residues.len();
        let steps = engine
            .sample(&session.step("steps"), count, |_, rng| rng.vector_below(&self.steps, count));
        SharedIntegers(residues.map(count, |piece, residues| {
            self.lift(piece, residues, steps.get(piece).expect("both are fresh secrets"))
        }))
    }

    /// Adds up to three times M to each of `residues`, so that it is `wanted` modulo 4.
    pub(crate) fn with_residue_modulo_4(&self, residues: &Vector, wanted: u64) -> Vector {
        self.add_multiples(residues, wanted, &Vector::zeros(1, residues.len()))
    }

    fn lift(&self, piece: usize, residues: &Vector, steps: &Vector) -> Vector {
        let mut lifted = self.add_multiples(residues, if piece == 0 { 3 } else { 0 }, steps);
        if piece == 0 {
            lifted.add_scaled(&Vector::repeat(&self.offset, lifted.len()), &Nat::from(1));
        }
        lifted
    }

    /// Adds multiples of M: up to three to set the residue modulo 4, and four for each step.
    fn add_multiples(&self, residues: &Vector, wanted: u64, steps: &Vector) -> Vector {
        let modulus = self.smooth.ring().modulus();
        let mut multiples = steps.clone();
        for (multiple, residue) in multiples.rows_mut().zip(residues.rows()) {
            // An odd number is its own inverse modulo 4.
            let adjustment = wanted.wrapping_sub(residue[0]).wrapping_mul(modulus.words()[0]) & 3;
            multiple[0] = 4 * multiple[0] + adjustment;
        }
        let mut lifted = residues.resized(self.bits.div_ceil(64));
        lifted.add_scaled(&multiples, modulus);
        lifted
    }
}

/// How many pairs of `bits` bits it takes until both are prime, if none has a factor among `sieved`.
pub(crate) fn expected_pairs(bits: usize, sieved: impl Iterator<Item = u64>) -> u64 {
    let tries = (bits as f64 - 0.25) * LN_2 / (2.0 * draws_per_survivor(sieved));
    (tries * tries) as u64
}

/// One number in this many has no factor among `primes`.
///
/// Only exactly rounded operations: parties on any processors must get the same number.
pub(crate) fn draws_per_survivor(primes: impl Iterator<Item = u64>) -> f64 {
    primes.map(|prime| prime as f64 / (prime - 1) as f64).product()
}
