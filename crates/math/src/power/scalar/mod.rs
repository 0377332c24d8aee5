//! Montgomery arithmetic for one modulus, on 64-bit words. Numbers are always fully reduced.

#[cfg(target_arch = "x86_64")]
mod adx;
mod plain;

use super::ladder::{Arithmetic, Digits};
use crate::{Nat, Wiped, words};

/// The words that the inner loops take at once.
const BLOCK: usize = 8;

/// The quadratic loops. Numbers are equally long, a whole number of blocks; `wide` is twice that.
#[derive(Clone, Copy)]
pub struct Loops {
    multiply: fn(wide: &mut [u64], left: &[u64], right: &[u64]),
    square: fn(wide: &mut [u64], value: &[u64]),
    /// Adds the multiple of `modulus` that cancels the low half, which is left undefined. Returns
    /// the carry.
    cancel: fn(wide: &mut [u64], modulus: &[u64], negated_inverse: u64) -> bool,
}

impl Loops {
    pub const PLAIN: Self = plain::LOOPS;

    /// Loops in assembly, if there are any for this processor.
    pub fn assembly() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        return adx::loops();
        #[cfg(not(target_arch = "x86_64"))]
        None
    }
}

/// One modulus, and the workspace for products modulo it.
pub struct Scalar<'a> {
    loops: Loops,
    modulus: &'a Nat,
    /// The modulus in whole blocks, whose size is R.
    padded: Nat,
    /// -1/N modulo 2^64.
    negated_inverse: u64,
    wide: Wiped<u64>,
}

impl<'a> Scalar<'a> {
    pub fn new(loops: Loops, modulus: &'a Nat) -> Self {
        let width = modulus.bits().div_ceil(64).next_multiple_of(BLOCK);
        Self {
            loops,
            modulus,
            padded: modulus.resized(width),
            negated_inverse: words::inverse(modulus.words()[0]).wrapping_neg(),
            wide: Wiped::zeros(2 * width),
        }
    }

    /// `result = (wide + q * N) / R`, less N if that is not below N.
    fn reduce(&mut self, result: &mut [u64]) {
        let modulus = self.padded.words();
        let overflow = (self.loops.cancel)(&mut self.wide, modulus, self.negated_inverse);
        reduce_into(result, &self.wide[modulus.len()..], overflow, modulus);
    }
}

impl Arithmetic for Scalar<'_> {
    type Limb = u64;

    fn enter(&self, values: &[&Nat]) -> Wiped<u64> {
        let width = self.padded.width();
        let reduced = (values[0] << (64 * width)).div_rem_vartime(self.modulus).1;
        Wiped::concat(&[reduced.resized(width).words()])
    }

    fn retrieve(&mut self, mut value: Wiped<u64>) -> Vec<Nat> {
        self.multiply(&mut value, Nat::from(1).resized(self.padded.width()).words());
        vec![Nat::from_words(&value).resized(self.modulus.width())]
    }

    fn multiply(&mut self, value: &mut [u64], factor: &[u64]) {
        (self.loops.multiply)(&mut self.wide, value, factor);
        self.reduce(value);
    }

    fn square(&mut self, value: &mut [u64]) {
        (self.loops.square)(&mut self.wide, value);
        self.reduce(value);
    }

    fn double(&mut self, square: &mut [u64], digits: &Digits) {
        let mask = words::mask(digits[0] == 1);
        let doubled = &mut self.wide[..square.len()];
        doubled[0] = square[0].wrapping_add(square[0] & mask);
        for ((to, &word), &below) in doubled[1..].iter_mut().zip(&square[1..]).zip(&*square) {
            *to = word.wrapping_add(word & mask) | (below & mask) >> 63;
        }
        let overflow = (square[square.len() - 1] & mask) >> 63 == 1;
        reduce_into(square, doubled, overflow, self.padded.words());
    }

    fn look_up(&self, table: &[Wiped<u64>], digits: &Digits, found: &mut [u64]) {
        found.fill(0);
        for (index, entry) in table.iter().enumerate() {
            let mask = words::mask(index as u64 == digits[0]);
            for (word, &candidate) in found.iter_mut().zip(entry.iter()) {
                *word |= candidate & mask;
            }
        }
    }
}

/// As [`words::reduce_once`], with one chain of carries instead of two.
fn reduce_into(result: &mut [u64], value: &[u64], overflow: bool, modulus: &[u64]) {
    let mut borrow = false;
    // Only within a block does the borrow stay in the processor's flag.
    let blocks = value.as_chunks::<BLOCK>().0.iter().zip(modulus.as_chunks::<BLOCK>().0);
    for (result, (value, modulus)) in result.as_chunks_mut::<BLOCK>().0.iter_mut().zip(blocks) {
        for ((to, &word), &other) in result.iter_mut().zip(value).zip(modulus) {
            (*to, borrow) = word.borrowing_sub(other, borrow);
        }
    }
    let was_reduced = words::mask(borrow & !overflow);
    for (to, &word) in result.iter_mut().zip(value) {
        *to ^= (*to ^ word) & was_reduced;
    }
}
