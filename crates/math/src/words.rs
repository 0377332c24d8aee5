//! Constant-time arithmetic on little-endian slices of 64-bit words.

use std::hint::black_box;

/// Overwrites `buffer` with zeros, in a way that the optimiser must keep.
pub fn wipe<T: Copy + Default>(buffer: &mut [T]) {
    buffer.fill(T::default());
    zeroize::optimization_barrier(buffer);
}

/// All ones if `bit` is set. Hidden from the optimiser, which might otherwise branch on it.
#[inline]
pub fn mask(bit: bool) -> u64 {
    black_box(u64::from(bit).wrapping_neg())
}

/// `sum += addend`, where `addend` may be the shorter. Returns the carry.
pub fn add(sum: &mut [u64], addend: &[u64]) -> bool {
    let (low, high) = sum.split_at_mut(addend.len());
    let mut carry = false;
    for (word, &other) in low.iter_mut().zip(addend) {
        (*word, carry) = word.carrying_add(other, carry);
    }
    for word in high {
        (*word, carry) = word.carrying_add(0, carry);
    }
    carry
}

/// `difference -= subtrahend`, where `subtrahend` may be the shorter. Returns the borrow.
pub fn sub(difference: &mut [u64], subtrahend: &[u64]) -> bool {
    let (low, high) = difference.split_at_mut(subtrahend.len());
    let mut borrow = false;
    for (word, &other) in low.iter_mut().zip(subtrahend) {
        (*word, borrow) = word.borrowing_sub(other, borrow);
    }
    for word in high {
        (*word, borrow) = word.borrowing_sub(0, borrow);
    }
    borrow
}

/// `sum += addend` if `condition` holds, for equal lengths and without the carry.
pub fn add_if(sum: &mut [u64], addend: &[u64], condition: bool) {
    let mask = mask(condition);
    let mut carry = false;
    for (word, &other) in sum.iter_mut().zip(addend) {
        (*word, carry) = word.carrying_add(other & mask, carry);
    }
}

/// Reduces `value`, with `overflow` as its top bit, from below twice `modulus` to below it.
pub fn reduce_once(value: &mut [u64], overflow: bool, modulus: &[u64]) {
    let borrow = sub(value, modulus);
    add_if(value, modulus, borrow & !overflow);
}

/// Whether `left < right`, for equal lengths.
pub fn less(left: &[u64], right: &[u64]) -> bool {
    left.iter().zip(right).fold(false, |borrow, (a, &b)| a.borrowing_sub(b, borrow).1)
}

/// `sum += row * factor` over the shorter of the two lengths. Returns the carry word.
#[inline]
pub fn add_row(sum: &mut [u64], row: &[u64], factor: u64) -> u64 {
    let mut carry = 0;
    for (word, &other) in sum.iter_mut().zip(row) {
        (*word, carry) = other.carrying_mul_add(factor, *word, carry);
    }
    carry
}

/// `sum += left * right`, modulo the size of `sum`.
pub fn add_product(sum: &mut [u64], left: &[u64], right: &[u64]) {
    let mut overflow = false;
    for (shift, &factor) in right.iter().enumerate().take(sum.len()) {
        let carry = add_row(&mut sum[shift..], left, factor);
        if let Some(word) = sum.get_mut(shift + left.len()) {
            (*word, overflow) = word.carrying_add(carry, overflow);
        }
    }
    for word in sum.iter_mut().skip(left.len() + right.len()) {
        (*word, overflow) = word.carrying_add(0, overflow);
    }
}

/// `value = value * factor + addend`, modulo the size of `value`; `addend` may be the shorter.
pub fn scale_and_add(value: &mut [u64], factor: u64, addend: &[u64]) {
    let (low, high) = value.split_at_mut(addend.len());
    let mut carry = 0;
    for (word, &other) in low.iter_mut().zip(addend) {
        (*word, carry) = word.carrying_mul_add(factor, other, carry);
    }
    for word in high {
        (*word, carry) = word.carrying_mul(factor, carry);
    }
}

/// The inverse of `odd` modulo 2^64, by Newton's iteration from five correct bits.
pub fn inverse(odd: u64) -> u64 {
    (0..4).fold(odd.wrapping_mul(3) ^ 2, |x, _| {
        x.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(x)))
    })
}

/// The `count < 64` bits of `words` from bit `start` on; zeros beyond the end.
#[inline]
pub fn bit_field(words: &[u64], start: usize, count: usize) -> u64 {
    let word = |index: usize| u128::from(words.get(index).copied().unwrap_or(0));
    let pair = word(start / 64) | word(start / 64 + 1) << 64;
    (pair >> (start % 64)) as u64 & ((1 << count) - 1)
}
