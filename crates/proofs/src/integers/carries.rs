//! A congruence modulo another prime q, as long addition in Ligero's field. This is the project's
//! own construction: see "Integers" in `docs/protocols/proofs.md`.
//!
//! The congruence is Σ weight·limb = T + k·q, for a secret quotient k. Split the weights, T and q
//! into four digits of 13 bits, and let D_j be the sum of the limbs, each times digit j of its
//! weight. With secret carries c_j, of which c_0 and c_4 are zero:
//!
//! ```text
//! D_j + c_j = T_j + k·q_j + 2^13·c_(j+1)
//! ```
//!
//! Neither side reaches the field's prime, so each equation holds for integers, and together they
//! give the congruence.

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

/// The quotient k and the carries, each with [`CARRY_OFFSET`] added, from the `sums` D_j.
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

/// The sum of the digits' equations, each times a factor f_j, without the terms f_j·D_j.
pub struct Weights {
    /// −Σf_j·q_j.
    pub quotient: u64,
    /// f_j − 2^13·f_(j−1), for carry j.
    pub carries: [u64; CARRIES],
    /// Σf_j·T_j, plus what the carries' offsets add.
    pub total: u64,
}

impl Weights {
    pub fn new(field: Field, factors: &[u64; DIGITS], modulus: Field, total: u64) -> Self {
        let combine_digits = |number| field.dot(factors, &digits(&[number]).concat());
        let carries: [u64; CARRIES] = std::array::from_fn(|place| {
            field.sub(factors[place + 1], field.mul(factors[place], 1 << LIMB_BITS))
        });
        Self {
            quotient: field.neg(combine_digits(modulus.prime())),
            total: field.add(combine_digits(total), field.dot(&carries, &[CARRY_OFFSET; CARRIES])),
            carries,
        }
    }
}
