//! The loops of a Montgomery product in plain Rust.
//!
//! A strip multiplies a held block by a stream of words. It sums column by column, which needs
//! no store for each product, and its inner loops have a fixed length.

use super::{BLOCK, Loops};
use crate::words;

type Block = [u64; BLOCK];

pub const LOOPS: Loops = Loops { multiply, square, cancel };

/// Repeats `$body` for each place of a block, so that the loops in it have fixed lengths.
macro_rules! unrolled {
    ($place:ident => $body:expr) => {
        unrolled!($place => $body; 0 1 2 3 4 5 6 7)
    };
    ($place:ident => $body:expr; $($value:literal)*) => {
        $({
            let $place: usize = $value;
            $body;
        })*
    };
}

fn multiply(wide: &mut [u64], left: &[u64], right: &[u64]) {
    wide.fill(0);
    for (index, held) in right.as_chunks().0.iter().enumerate() {
        add_strip(&mut wide[BLOCK * index..], held, left, false);
    }
}

/// Each product of two different words is made once, and their sum is doubled.
fn square(wide: &mut [u64], value: &[u64]) {
    let blocks: &[Block] = value.as_chunks().0;
    for (block, sum) in blocks.iter().zip(wide.as_chunks_mut().0) {
        cross_products(sum, block);
    }
    let mut carry = false;
    for index in 1..blocks.len() {
        let sum = &mut wide[BLOCK * (2 * index - 1)..];
        carry = add_strip(sum, &blocks[index - 1], &value[BLOCK * index..], carry);
    }
    words::add(&mut wide[2 * value.len() - BLOCK..], &[carry.into()]);

    let mut shifted_out = 0;
    let mut carry = false;
    for ([low, high], &word) in wide.as_chunks_mut().0.iter_mut().zip(value) {
        let (square_low, square_high) = word.carrying_mul(word, shifted_out);
        let doubled_high = *high << 1 | *low >> 63;
        shifted_out = *high >> 63;
        (*low, carry) = square_low.carrying_add(*low << 1, carry);
        (*high, carry) = square_high.carrying_add(doubled_high, carry);
    }
}

/// Each strip finds a block of the quotient, and then holds it.
fn cancel(wide: &mut [u64], modulus: &[u64], negated_inverse: u64) -> bool {
    let lowest = &modulus[..BLOCK];
    let mut quotient = [0; BLOCK];
    let mut carry = false;
    for start in (0..modulus.len()).step_by(BLOCK) {
        let sum = &mut wide[start..][..modulus.len() + BLOCK];
        let mut column = Column::default();
        unrolled!(place => {
            column.add(sum[place].into());
            column.add_products(&quotient[..place], &lowest[1..place + 1]);
            quotient[place] = column.low.wrapping_mul(negated_inverse);
            column.add_products(&quotient[place..place + 1], &lowest[..1]);
            column.shift_out();
        });
        carry = finish_strip(column, sum, &quotient, modulus, carry);
    }
    words::wipe(&mut quotient);
    carry
}

/// The sum of the products of two different words.
fn cross_products(sum: &mut [u64; 2 * BLOCK], block: &Block) {
    let mut column = Column::default();
    unrolled!(place => {
        let pairs = place.div_ceil(2);
        column.add_products(&block[..pairs], &block[place + 1 - pairs..place + 1]);
        sum[place] = column.shift_out();
    });
    unrolled!(place => {
        let pairs = (BLOCK - 1 - place) / 2;
        column.add_products(&block[place + 1..][..pairs], &block[BLOCK - pairs..]);
        sum[BLOCK + place] = column.shift_out();
    });
}

/// `sum += held * stream`, with a `carry` into the product's top block, and one out of it.
fn add_strip(sum: &mut [u64], held: &Block, stream: &[u64], carry: bool) -> bool {
    let lowest = &stream[..BLOCK];
    let low = &mut sum[..BLOCK];
    let mut column = Column::default();
    unrolled!(place => {
        column.add(low[place].into());
        column.add_products(&held[..place + 1], &lowest[..place + 1]);
        low[place] = column.shift_out();
    });
    finish_strip(column, sum, held, stream, carry)
}

/// The part of [`add_strip`] above the lowest block of `sum`.
#[inline(never)]
fn finish_strip(
    mut column: Column,
    sum: &mut [u64],
    held: &Block,
    stream: &[u64],
    carry: bool,
) -> bool {
    for (word, window) in sum[BLOCK..].iter_mut().zip(stream[1..].array_windows::<BLOCK>()) {
        column.add((*word).into());
        column.add_products(held, window);
        *word = column.shift_out();
    }
    let highest = &stream[stream.len() - BLOCK..];
    let high = &mut sum[stream.len()..][..BLOCK];
    column.add(carry.into());
    unrolled!(place => {
        column.add(high[place].into());
        column.add_products(&held[place + 1..], &highest[place + 1..]);
        high[place] = column.shift_out();
    });
    column.shift_out() == 1
}

/// A sum of three words. Split the other way, its carries would be vectorised, and slow.
#[derive(Default)]
struct Column {
    low: u64,
    high: u128,
}

impl Column {
    /// `addend` is at most a product of two words, so one more word cannot overflow it.
    #[inline(always)]
    fn add(&mut self, addend: u128) {
        let sum = addend + u128::from(self.low);
        self.low = sum as u64;
        self.high += sum >> 64;
    }

    /// Pairs the first of `rising` with the last of `falling`, and so on, for equal lengths.
    #[inline(always)]
    fn add_products(&mut self, rising: &[u64], falling: &[u64]) {
        for (&left, &right) in rising.iter().zip(falling.iter().rev()) {
            self.add(u128::from(left) * u128::from(right));
        }
    }

    /// Takes the lowest word, and leaves the carry for the next column.
    #[inline(always)]
    fn shift_out(&mut self) -> u64 {
        let word = self.low;
        *self = Self { low: self.high as u64, high: self.high >> 64 };
        word
    }
}
