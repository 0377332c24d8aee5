//! The Jacobi symbol of public numbers. The Boneh-Franklin test needs hundreds at a time.

use std::mem::swap;

use crate::{Nat, words};

/// Halvings that the lowest words decide, with three bits left for the sign.
const STEPS: u32 = 62;

impl Nat {
    /// The Jacobi symbol over `modulus`.
    ///
    /// A binary gcd that adds instead of subtracting, so that nothing turns negative and the
    /// lowest bits give the sign. It ends with both numbers equal to their gcd. It uses only
    /// (a + n | n) = (a | n), (2 | n) = (−1)^((n² − 1)/8), and for odd a the law of reciprocity,
    /// (a | n) = (−1)^((a − 1)(n − 1)/4)·(n | a).
    ///
    /// # Panics
    /// If `modulus` is even.
    pub fn jacobi_vartime(&self, modulus: &Self) -> i8 {
        assert!(modulus.is_odd(), "the modulus is even");
        if self.is_zero() {
            return i8::from(modulus.is_one());
        }
        let width = self.width().max(modulus.width());
        let mut pair = [modulus, self].map(|number| number.resized(width).words().to_vec());
        let mut state = State { until_swap: -1, sign_flips: 0 };
        while pair[0] != pair[1] {
            let matrix = state.run(pair[0][0], pair[1][0]);
            pair = matrix.map(|row| combine(&pair, row));
            if pair.iter().all(|number| number.len() > 1 && number.last() == Some(&0)) {
                pair.iter_mut().for_each(|number| number.truncate(number.len() - 1));
            }
        }
        match (Self::from_words(&pair[0]).is_one(), state.sign_flips % 2) {
            (false, _) => 0,
            (true, 0) => 1,
            (true, _) => -1,
        }
    }
}

struct State {
    /// Halvings left before the two numbers change places.
    until_swap: i64,
    /// Only the lowest bit counts.
    sign_flips: u64,
}

impl State {
    /// Runs `STEPS` halvings on the lowest words, and returns the matrix that does the same.
    fn run(&mut self, mut bottom: u64, mut top: u64) -> [[u64; 2]; 2] {
        let mut bottom_row = [1u64, 0];
        let mut top_row = [0u64, 1];
        let mut left = STEPS;
        loop {
            let zeros = top.trailing_zeros().min(left);
            top >>= zeros;
            bottom_row = bottom_row.map(|entry| entry << zeros);
            self.until_swap -= i64::from(zeros);
            // Two is a non-residue of numbers that are 3 or 5 modulo 8.
            self.sign_flips ^= u64::from(zeros) & (bottom >> 1 ^ bottom >> 2);
            left -= zeros;
            if left == 0 {
                return [bottom_row, top_row];
            }
            if self.until_swap < 0 {
                self.until_swap = -self.until_swap;
                swap(&mut bottom, &mut top);
                swap(&mut bottom_row, &mut top_row);
                // Quadratic reciprocity.
                self.sign_flips ^= (bottom & top) >> 1;
            }
            top = top.wrapping_add(bottom);
            top_row = [top_row[0] + bottom_row[0], top_row[1] + bottom_row[1]];
        }
    }
}

/// `(pair[0] * row[0] + pair[1] * row[1]) / 2^STEPS`, which is no larger than the larger of them.
fn combine(pair: &[Vec<u64>; 2], row: [u64; 2]) -> Vec<u64> {
    let width = pair[0].len();
    let mut sum = vec![0; width + 1];
    sum[width] = words::add_row(&mut sum, &pair[0], row[0]);
    sum[width] += words::add_row(&mut sum, &pair[1], row[1]);
    sum.windows(2).map(|words| words[0] >> STEPS | words[1] << (64 - STEPS)).collect()
}
