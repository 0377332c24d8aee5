//! After Ames, Hazay, Ishai and Venkitasubramaniam, "Ligero: Lightweight Sublinear Arguments
//! Without a Trusted Setup", section 4.
//!
//! The witness is a list of [`Block`]s. Each bit of a block is one row of a table, and the prover
//! commits to the columns of the rows' Reed-Solomon codewords. It may commit in stages, so that
//! later blocks can depend on challenges.
//!
//! A row has ℓ numbers and a codeword 4ℓ, of which t are opened. See "Ligero" in
//! `docs/protocols/proofs.md`, which derives the soundness.

mod checks;
mod code;
mod merkle;
mod prover;
mod verifier;

pub use code::Code;
pub use prover::Prover;
pub use verifier::Verifier;

use biprime_math::Wiped;

use self::checks::RESPONSES;
use self::merkle::HASH_BYTES;
use crate::REPETITIONS;

/// As many numbers as the code is long. The proof shows that each has at most `bits` bits.
#[derive(Clone)]
pub struct Block {
    /// From 1 to 49.
    pub bits: usize,
    /// The numbers.
    pub values: Wiped<u64>,
}

/// A linear constraint: the sum of all numbers, each times its weight, is `total`.
#[derive(Clone)]
pub struct Linear {
    /// For each block in turn.
    pub weights: Vec<Vec<u64>>,
    /// The prover does not use it.
    pub total: u64,
}

/// Random combinations of all linear constraints, each from a challenge of its own.
pub type Combinations = [Linear; REPETITIONS];

/// A quadratic constraint on the blocks at these places: the first times the second is the third,
/// number by number.
pub type Product = [usize; 3];

/// The length of a proof whose stages have so many bits, summed over their blocks.
pub fn length(code: &Code, stages: &[usize]) -> usize {
    let path = HASH_BYTES * (1 + code.columns().ilog2() as usize);
    let table = |rows: &usize| HASH_BYTES + code.queries() * (8 * rows + path);
    let responses = checks::tests().map(|test| 8 * test.coefficients(code));
    stages.iter().chain([&RESPONSES]).map(table).sum::<usize>() + responses.sum::<usize>()
}
