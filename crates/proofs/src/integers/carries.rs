//! A congruence modulo another prime q, as long addition in Ligero's field.
//!
//! Split each weight into four digits of 13 bits, and let D be the limbs' sum under one digit. For
//! each digit, D + carry in = total's digit + q's digit * quotient + 2^13 * carry out. No side
//! reaches the field's prime, so each holds for integers, and together they give the congruence.

use biprime_math::{Field, Wiped};

use super::{COUNT_BITS, LIMB_BITS};

pub const DIGITS: usize = Field::BITS.div_ceil(LIMB_BITS);

/// The first digit takes no carry, and the last gives none.
pub const CARRIES: usize = DIGITS - 1;

pub const QUOTIENT_BITS: usize = LIMB_BITS + COUNT_BITS;

pub const CARRY_BITS: usize = QUOTIENT_BITS + 2;

/// A carry may be negative, and is kept with this added.
const CARRY_OFFSET: u64 = 1 << (CARRY_BITS - 1);

pub fn digit(number: u64, place: usize) -> u64 {
    number >> (LIMB_BITS * place) & ((1 << LIMB_BITS) - 1)
}

pub fn digits(weights: &[u64]) -> [Vec<u64>; DIGITS] {
    std::array::from_fn(|place| weights.iter().map(|&weight| digit(weight, place)).collect())
}

/// The quotient and the carries, from the `sums` under each digit.
pub fn solve(modulus: Field, sums: [u64; DIGITS]) -> (u64, Wiped<u64>) {
    let sum = sums.iter().rfold(0, |high: u128, &low| (high << LIMB_BITS) + u128::from(low));
    let total = modulus.reduce_wide(sum);
    let prime = modulus.prime();
    // Division would not take constant time. The prime is 1 modulo 2^20, so modulo 2^40 its
    // inverse is 2 less itself.
    let quotient = (sum as u64).wrapping_sub(total).wrapping_mul(2u64.wrapping_sub(prime));
    let quotient = quotient & ((1 << 40) - 1);
    let mut carry = 0;
    let carries = Wiped::from_fn(CARRIES, |place| {
        let taken = digit(total, place) + digit(prime, place) * quotient;
        carry = (carry + sums[place] as i64 - taken as i64) >> LIMB_BITS;
        CARRY_OFFSET.wrapping_add_signed(carry)
    });
    (quotient, carries)
}

/// The sum of the digits' equations, each times its factor, without the limbs' part.
pub struct Weights {
    pub quotient: u64,
    pub carries: [u64; CARRIES],
    pub total: u64,
}

impl Weights {
    pub fn new(field: Field, factors: &[u64; DIGITS], modulus: Field, total: u64) -> Self {
        let weigh = |number| field.dot(factors, &digits(&[number]).concat());
        let carries: [u64; CARRIES] = std::array::from_fn(|place| {
            field.sub(factors[place + 1], field.mul(factors[place], 1 << LIMB_BITS))
        });
        Self {
            quotient: field.neg(weigh(modulus.prime())),
            total: field.add(weigh(total), field.dot(&carries, &[CARRY_OFFSET; CARRIES])),
            carries,
        }
    }
}
