//! Constant-time reduction by a public modulus of any shape, even ones included.
//!
//! The general method is Barrett's, from "Implementing the Rivest Shamir and Adleman Public Key
//! Encryption Algorithm on a Standard Digital Signal Processor".

use crate::{Nat, Vector, words};

/// How to reduce by one modulus of w words, with b = 2^64.
pub enum Reduction {
    /// Barrett's method, with floor(b^(2w+2) / modulus).
    Barrett { reciprocal: Nat },
    /// The modulus is b^w - offset for a small offset, so high words fold down.
    Fold { offset: u64 },
}

impl Reduction {
    pub fn new(modulus: &Nat) -> Self {
        let low = modulus.words()[0];
        let high = &modulus.words()[1..];
        if high.len() >= 2 && high.iter().all(|&word| word == u64::MAX) && !low < 1 << 32 {
            return Self::Fold { offset: low.wrapping_neg() };
        }
        let power = Nat::power_of_two(64 * (2 * modulus.width() + 2));
        Self::Barrett { reciprocal: power.div_rem_vartime(modulus).0.trimmed_vartime() }
    }

    /// The workspace that [`Self::reduce`] needs.
    pub fn scratch(modulus: &Nat) -> Vector {
        Vector::zeros(2 * modulus.width() + 12, 1)
    }

    /// Leaves `value mod modulus` in the low words of `value`, which is at least as wide as the
    /// modulus. The words above are left undefined.
    pub fn reduce(&self, value: &mut [u64], modulus: &Nat, scratch: &mut Vector) {
        let modulus = modulus.words();
        let scratch = scratch.words_mut();
        let mut end = value.len();
        loop {
            let start = end.saturating_sub(2 * modulus.len() + 1);
            let top = &mut value[start..end];
            match self {
                Self::Barrett { reciprocal } => barrett(top, modulus, reciprocal.words(), scratch),
                Self::Fold { offset } => fold(top, modulus, *offset, scratch),
            }
            if start == 0 {
                return;
            }
            end = start + modulus.len();
        }
    }
}

/// Reduces up to 2w + 1 words to value − q·modulus, for q ≈ value·`reciprocal` / b^(2w+2).
///
/// The quotient's estimate drops low words of the value and low columns of the product. With two
/// guard words each of those errors is far below one, so a single subtraction corrects it.
fn barrett(value: &mut [u64], modulus: &[u64], reciprocal: &[u64], scratch: &mut [u64]) {
    let width = modulus.len();
    let dropped = width.saturating_sub(2);
    let first_column = 2 * width - dropped;
    scratch.fill(0);
    let (estimate, product) = scratch.split_at_mut(width + 8);

    for (index, &factor) in value[dropped..].iter().enumerate() {
        let skipped = first_column.saturating_sub(index);
        if let Some(row) = reciprocal.get(skipped..) {
            let column = index + skipped - first_column;
            estimate[column + row.len()] = words::add_row(&mut estimate[column..], row, factor);
        }
    }
    let quotient = &estimate[2..][..value.len() - width + 1];

    // The remainder is below twice the modulus, so w + 1 words determine it.
    let low = value.len().min(width + 1);
    words::add_product(&mut product[..low], modulus, quotient);
    words::sub(&mut value[..low], &product[..low]);
    let overflow = low > width && value[width] != 0;
    words::reduce_once(&mut value[..width], overflow, modulus);
}

/// Reduces up to 2w + 1 words, using b^w = `offset`.
fn fold(value: &mut [u64], modulus: &[u64], offset: u64, scratch: &mut [u64]) {
    let width = modulus.len();
    let (low, high) = value.split_at_mut(width);
    let sum = &mut scratch[..width + 2];
    sum[..width].copy_from_slice(low);
    sum[width..].fill(0);
    words::add_product(sum, high, &[offset]);

    let mut rest = [0; 3];
    words::add_product(&mut rest, &sum[width..], &[offset]);
    low.copy_from_slice(&sum[..width]);
    let overflow = words::add(low, &rest);
    words::reduce_once(low, overflow, modulus);
}
