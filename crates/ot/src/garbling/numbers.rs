//! Circuits for natural numbers. Every result has room for any value, unless it says otherwise.

use biprime_math::Nat;
use biprime_session::Result;

use super::{Gates, Stream, Wire, Wires};

/// Below this many bits the school method takes fewer gates than Karatsuba's.
const SCHOOL_BITS: usize = 18;

/// A product of factors this long takes 850,000 gates, after which a stream must pause.
const PAUSE_BITS: usize = 1200;

/// a + b.
pub fn add(gates: &mut Gates, a: &[Wire], b: &[Wire]) -> Wires {
    let mut sum = resized(a, a.len().max(b.len()) + 1);
    add_into(gates, &mut sum, b, false);
    sum
}

/// a - b, modulo 2 to the length of `a`.
pub fn subtract(gates: &mut Gates, a: &[Wire], b: &[Wire]) -> Wires {
    let mut difference = resized(a, a.len());
    add_into(gates, &mut difference, b, true);
    difference
}

/// `a` if `condition` is 1, and else zero.
pub fn only_if(gates: &mut Gates, condition: Wire, a: &[Wire]) -> Wires {
    Wires::from_fn(a.len(), |bit| gates.and(condition, a[bit]))
}

/// Whether `a` is the public `number`, and `so_far` is 1 too.
pub fn and_equals(gates: &mut Gates, so_far: Wire, a: &[Wire], number: &Nat) -> Wire {
    let bits = 0..a.len().max(number.bits());
    bits.fold(so_far, |all, bit| gates.and(all, gates.flip(bit_or_zero(a, bit), !number.bit(bit))))
}

/// ab, for factors of any length.
pub async fn multiply(gates: &mut Stream, a: &[Wire], b: &[Wire]) -> Result<Wires> {
    let mut product = Wires::zeros(a.len() + b.len());
    let [a_limb, b_limb] = [a, b].map(|x| x.len().div_ceil(x.len().div_ceil(PAUSE_BITS)));
    for (i, a) in a.chunks(a_limb).enumerate() {
        for (j, b) in b.chunks(b_limb).enumerate() {
            let term = karatsuba(gates, a, b);
            add_into(gates, &mut product[i * a_limb + j * b_limb..], &term, false);
            gates.pause().await?;
        }
    }
    Ok(product)
}

/// `a` times a public `factor`, six bits of it at a time.
pub async fn scale(gates: &mut Stream, a: &[Wire], factor: &Nat) -> Result<Wires> {
    const DIGIT_BITS: usize = 6;
    let mut multiples = vec![Wires::zeros(a.len() + DIGIT_BITS)];
    for digit in 1..1 << DIGIT_BITS {
        multiples.push(multiples[digit - 1].clone());
        add_into(gates, &mut multiples[digit], a, false);
    }
    let mut product = Wires::zeros(a.len() + factor.bits().next_multiple_of(DIGIT_BITS));
    for start in (0..factor.bits()).step_by(DIGIT_BITS) {
        let digit: usize =
            (0..DIGIT_BITS).map(|bit| usize::from(factor.bit(start + bit)) << bit).sum();
        add_into(gates, &mut product[start..][..a.len() + DIGIT_BITS], &multiples[digit], false);
        gates.pause().await?;
    }
    Ok(product)
}

/// The quotient and the remainder by a short public `divisor`, one bit at a time.
pub fn divide(gates: &mut Gates, a: &[Wire], divisor: u64) -> (Wires, Wires) {
    let bits = divisor.ilog2() as usize + 1;
    let divisor = gates.constant(&Nat::from(divisor), bits);
    let mut rest = resized(a, a.len() + bits);
    let mut quotient = Wires::zeros(a.len());
    for start in (0..a.len()).rev() {
        let window = &mut rest[start..=start + bits];
        let reduced = subtract(gates, window, &divisor);
        // The window is below twice the divisor, so this bit is the sign.
        quotient[start] = gates.flip(reduced[bits], true);
        for (kept, &reduced) in window.iter_mut().zip(&*reduced).take(bits) {
            *kept = *kept ^ gates.and(quotient[start], *kept ^ reduced);
        }
    }
    (quotient, resized(&rest, bits))
}

/// a^(p − 2) mod p, for a short public `prime` p: the inverse of the residue `a`, or 0 for 0.
pub fn invert(gates: &mut Gates, a: &[Wire], prime: u64) -> Wires {
    let mut product = |a: &[Wire], b: &[Wire]| {
        let product = karatsuba(gates, a, b);
        divide(gates, &product, prime).1
    };
    (0..(prime - 2).ilog2()).rev().fold(resized(a, a.len()), |power, bit| {
        let square = product(&power, &power);
        if (prime - 2) >> bit & 1 == 1 { product(&square, a) } else { square }
    })
}

/// `a` with zeros above it, or its lowest `bits` bits.
pub fn resized(a: &[Wire], bits: usize) -> Wires {
    Wires::from_fn(bits, |bit| bit_or_zero(a, bit))
}

fn bit_or_zero(a: &[Wire], bit: usize) -> Wire {
    a.get(bit).copied().unwrap_or_default()
}

/// Adds or subtracts `b`, modulo the size of `sum`, with one AND gate for each bit. The next carry
/// is c ⊕ ((a ⊕ c) ∧ (b ⊕ c)), and for a borrow the first operand of the AND is inverted.
fn add_into(gates: &mut Gates, sum: &mut [Wire], b: &[Wire], is_subtracted: bool) {
    let mut carry = Wire::default();
    let len = sum.len();
    for (bit, sum) in sum.iter_mut().enumerate() {
        let a = *sum;
        let b = bit_or_zero(b, bit) ^ carry;
        *sum = a ^ b;
        if bit + 1 < len {
            carry = carry ^ gates.and(gates.flip(a ^ carry, is_subtracted), b);
        }
    }
}

/// ab, from the three products a_0·b_0, a_1·b_1 and (a_0 + a_1)(b_0 + b_1) of the factors' halves.
fn karatsuba(gates: &mut Gates, a: &[Wire], b: &[Wire]) -> Wires {
    let mut product = Wires::zeros(a.len() + b.len());
    let half = a.len().max(b.len()) / 2;
    if a.len().min(b.len()) <= SCHOOL_BITS {
        for (shift, &bit) in b.iter().enumerate() {
            let row = only_if(gates, bit, a);
            add_into(gates, &mut product[shift..=shift + a.len()], &row, false);
        }
        return product;
    }
    let [(a0, a1), (b0, b1)] = [a, b].map(|x| x.split_at(half.min(x.len())));
    let low = karatsuba(gates, a0, b0);
    let high = karatsuba(gates, a1, b1);
    let a_sum = add(gates, a0, a1);
    let b_sum = add(gates, b0, b1);
    let mut middle = karatsuba(gates, &a_sum, &b_sum);
    add_into(gates, &mut middle, &low, true);
    add_into(gates, &mut middle, &high, true);
    product[..low.len()].copy_from_slice(&low);
    product.iter_mut().skip(2 * half).zip(&*high).for_each(|(to, &from)| *to = from);
    add_into(gates, &mut product[half..], &middle, false);
    product
}
