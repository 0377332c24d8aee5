//! The three tests, after section 4 of Ames, Hazay, Ishai and Venkitasubramaniam, "Ligero:
//! Lightweight Sublinear Arguments Without a Trusted Setup". See `docs/protocols/proofs.md`.
//!
//! Each response is a random combination of the rows' polynomials U_i, plus a mask. The prover
//! makes it in all columns, and the verifier in those that are opened. With V_b = Σ2^k·U_k over the
//! rows of block b, W_b the polynomial of that block's weights, and uniform factors ρ:
//!
//! ```text
//! proximity:  Σ ρ_i·U_i
//! linear:     Σ W_b·V_b
//! quadratic:  Σ ρ′_i·(U_i² − U_i) + Σ ρ″·(V_x·V_y − V_z), over the rows and the products
//! ```

use biprime_math::{Field, Rng, Seed, Wiped};
use rayon::prelude::*;

use super::{Code, Combinations, Product};
use crate::REPETITIONS;

pub const RESPONSES: usize = 3 * REPETITIONS;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Test {
    /// Every row is near a codeword.
    Proximity,
    /// The weighted numbers add up to the total.
    Linear,
    /// Every row holds only bits, and the products are right.
    Quadratic,
}

/// The test of each response in turn.
pub fn tests() -> impl Iterator<Item = Test> {
    [[Test::Proximity, Test::Linear, Test::Quadratic]; REPETITIONS].into_iter().flatten()
}

impl Test {
    /// How many coefficients its response has.
    pub fn coefficients(self, code: &Code) -> usize {
        code.dimension() * if self == Self::Proximity { 1 } else { 2 }
    }

    /// A uniform response among those that pass with a total of zero.
    pub fn mask(self, code: &Code, seed: Seed) -> Wiped<u64> {
        let field = code.field();
        let mut mask = Wiped::zeros(self.coefficients(code));
        field.fill_random(&mut Rng::new(seed), &mut mask);
        let remainder = code.remainder(&mask);
        match self {
            Self::Proximity => {}
            Self::Linear => mask[0] = field.sub(mask[0], remainder[0]),
            Self::Quadratic => field.sub_from(&mut mask[..code.len()], &remainder),
        }
        code.evaluate(&mask)
    }
}

/// Some or all columns of the committed rows.
pub trait Columns: Sync {
    /// The witness's row at `index`.
    fn row(&self, index: usize) -> Wiped<u64>;

    /// The values of another codeword in these columns.
    fn restrict(&self, word: Wiped<u64>) -> Wiped<u64>;
}

pub struct Checks<'a> {
    pub code: &'a Code,
    /// The number of bits of each block.
    pub bits: &'a [usize],
    pub linear: &'a Combinations,
    pub products: &'a [Product],
    pub challenge: Seed,
}

impl Checks<'_> {
    /// Adds each response's values to its mask's.
    pub fn add(&self, columns: &impl Columns, masks: &mut [Wiped<u64>]) {
        let field = self.code.field();
        let width = masks[0].len();
        let zeros = || vec![Wiped::zeros(width); RESPONSES];
        let add = |mut sums: Vec<Wiped<u64>>, block| {
            self.add_block(columns, block, &mut sums);
            sums
        };
        let blocks_per_thread = self.bits.len().div_ceil(rayon::current_num_threads());
        let blocks = (0..self.bits.len()).into_par_iter().with_min_len(blocks_per_thread / 2);
        for sums in blocks.fold(zeros, add).collect::<Vec<_>>() {
            masks.iter_mut().zip(&sums).for_each(|(mask, sum)| field.add_to(mask, sum));
        }

        let mut rng = Rng::new(self.challenge.derive(b"products"));
        for product in self.products {
            let [mut left, right, result] =
                product.map(|block| self.numbers(columns, block, |_| {}));
            field.multiply(&mut left, &right);
            field.sub_from(&mut left, &result);
            for [_, _, quadratic] in masks.as_chunks_mut().0 {
                field.add_scaled(quadratic, &left, draw(field, &mut rng));
            }
        }
    }

    /// Adds one block's terms to all responses.
    fn add_block(&self, columns: &impl Columns, block: usize, sums: &mut [Wiped<u64>]) {
        let field = self.code.field();
        let sums = sums.as_chunks_mut().0;
        let mut rng = Rng::new(self.challenge.derive(&(block as u64).to_le_bytes()));
        let numbers = self.numbers(columns, block, |row| {
            let mut square_minus_row = Wiped::concat(&[row]);
            field.multiply(&mut square_minus_row, row);
            field.sub_from(&mut square_minus_row, row);
            for [proximity, _, quadratic] in &mut *sums {
                field.add_scaled(proximity, row, draw(field, &mut rng));
                field.add_scaled(quadratic, &square_minus_row, draw(field, &mut rng));
            }
        });
        for ([_, sum, _], linear) in sums.iter_mut().zip(self.linear) {
            let weights = columns.restrict(self.code.encode(&linear.weights[block]));
            field.add_products(sum, &weights, &numbers);
        }
    }

    /// The codeword of a block's numbers, from those of its bits, which `visit` sees too.
    fn numbers(
        &self,
        columns: &impl Columns,
        block: usize,
        mut visit: impl FnMut(&[u64]),
    ) -> Wiped<u64> {
        let first: usize = self.bits[..block].iter().sum();
        let mut numbers = columns.row(first);
        visit(&numbers);
        for bit in 1..self.bits[block] {
            let row = columns.row(first + bit);
            visit(&row);
            self.code.field().add_scaled(&mut numbers, &row, 1 << bit);
        }
        numbers
    }
}

fn draw(field: Field, rng: &mut Rng) -> u64 {
    rng.word_up_to(field.prime() - 1)
}
