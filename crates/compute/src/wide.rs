//! Integers of several words, for the precision of a division.

use bytemuck::{Pod, Zeroable};

use crate::word::{Counting, Word};

/// An integer modulo 2^(64·`L`), lowest word first.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Wide<const L: usize>(pub [u64; L]);

impl<const L: usize> Wide<L> {
    /// Its quotient by 2^`places`.
    pub fn shifted(self, places: usize) -> Self {
        let word = |at: usize| u128::from(self.0.get(at + places / 64).copied().unwrap_or(0));
        Self(std::array::from_fn(|at| ((word(at) | word(at + 1) << 64) >> (places % 64)) as u64))
    }
}

impl<const L: usize> Default for Wide<L> {
    fn default() -> Self {
        Self([0; L])
    }
}

impl<const L: usize> Word for Wide<L> {
    #[inline(always)]
    fn plus(mut self, other: Self) -> Self {
        let mut carry = false;
        for (word, &addend) in self.0.iter_mut().zip(&other.0) {
            (*word, carry) = word.carrying_add(addend, carry);
        }
        self
    }

    #[inline(always)]
    fn minus(mut self, other: Self) -> Self {
        let mut borrow = false;
        for (word, &subtrahend) in self.0.iter_mut().zip(&other.0) {
            (*word, borrow) = word.borrowing_sub(subtrahend, borrow);
        }
        self
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        let mut product = [0; L];
        for (at, &factor) in other.0.iter().enumerate() {
            let mut carry = 0;
            for (sum, word) in product[at..].iter_mut().zip(self.0) {
                (*sum, carry) = word.carrying_mul_add(factor, carry, *sum);
            }
        }
        Self(product)
    }
}

impl<const L: usize> Counting for Wide<L> {
    #[inline(always)]
    fn of(number: u128) -> Self {
        Self(std::array::from_fn(|at| if at < 2 { (number >> (64 * at)) as u64 } else { 0 }))
    }
}
