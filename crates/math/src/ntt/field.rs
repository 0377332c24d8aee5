//! Arithmetic on single residues.

use super::path::Path;
use crate::{Rng, mask};

/// The numbers modulo a prime between 2^49 and 2^50 that is 1 modulo 2^20.
///
/// Operands and results are residues, below the prime, unless a function says otherwise. Two
/// fields are equal if they have the same prime and run on the same instructions.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Field {
    prime: u64,
    /// 2^113 / prime, rounded down.
    reciprocal: u64,
    pub(super) path: Path,
}

impl Field {
    /// The length of every prime.
    pub const BITS: usize = 50;

    pub(super) fn new(prime: u64) -> Self {
        assert!((3 << 48..1 << Self::BITS).contains(&prime), "the reductions need a large prime");
        Self { prime, reciprocal: ((1 << 113) / u128::from(prime)) as u64, path: Path::chosen() }
    }

    /// The same field, without vector code.
    pub fn portable(self) -> Self {
        Self { path: Path::Portable, ..self }
    }

    /// The same field on each set of instructions that this processor has, slowest first.
    pub fn on_every_path(self) -> Vec<Self> {
        Path::available().map(|path| Self { path, ..self }).collect()
    }

    /// The modulus.
    #[inline]
    pub fn prime(self) -> u64 {
        self.prime
    }

    /// `a + b`.
    #[inline]
    pub fn add(self, a: u64, b: u64) -> u64 {
        self.reduce_once(a.wrapping_add(b))
    }

    /// `a - b`.
    #[inline]
    pub fn sub(self, a: u64, b: u64) -> u64 {
        self.signed(a.wrapping_sub(b) as i64)
    }

    /// `-a`.
    #[inline]
    pub fn neg(self, a: u64) -> u64 {
        self.sub(0, a)
    }

    /// `a * b`.
    #[inline]
    pub fn mul(self, a: u64, b: u64) -> u64 {
        self.reduce_product(wide_product(a, b))
    }

    /// The residue of any word.
    #[inline]
    pub fn reduce(self, value: u64) -> u64 {
        self.reduce_product(value.into())
    }

    /// The residue of any two words.
    #[inline]
    pub fn reduce_wide(self, value: u128) -> u64 {
        const LOW_BITS: u32 = 56;
        let high = u128::from(self.reduce_product(value >> LOW_BITS));
        self.reduce_product(high << LOW_BITS | value & ((1 << LOW_BITS) - 1))
    }

    /// The residue of a number whose magnitude is below the prime.
    #[inline]
    pub fn signed(self, value: i64) -> u64 {
        (value as u64).wrapping_add(self.prime & mask(value < 0))
    }

    /// The residue of a number of any length, in little-endian words.
    #[inline]
    pub fn residue(self, words: &[u64]) -> u64 {
        let one_word = self.reduce_product(1 << 64);
        let two_words = self.mul(one_word, one_word);
        // The sum stays below 2^101 + 2^114 + 2^64.
        self.reduce_wide(words.iter().rev().fold(0, |sum: u128, &word| {
            wide_product((sum >> 64) as u64, two_words)
                .wrapping_add(wide_product(sum as u64, one_word))
                .wrapping_add(word.into())
        }))
    }

    /// `base` to the power `exponent`, in time that depends on the exponent.
    #[inline]
    pub fn pow_vartime(self, mut base: u64, mut exponent: u64) -> u64 {
        let mut power = 1;
        while exponent != 0 {
            if exponent & 1 == 1 {
                power = self.mul(power, base);
            }
            base = self.mul(base, base);
            exponent >>= 1;
        }
        power
    }

    /// `1 / a`, or zero for zero.
    #[inline]
    pub fn invert_vartime(self, a: u64) -> u64 {
        self.pow_vartime(a, self.prime - 2)
    }

    /// Fills `out` with uniform residues.
    pub fn fill_random(self, rng: &mut Rng, out: &mut [u64]) {
        const LOW: u64 = (1 << Field::BITS) - 1;
        rng.fill(out);
        for value in out {
            *value &= LOW;
            while *value >= self.prime {
                *value = rng.word() & LOW;
            }
        }
    }

    /// Barrett's reduction, for `value < 2^111`. Before it is rounded down, the quotient is short
    /// by less than 2^49 / prime + value / 2^113 < 2/3 + 1/4, so one subtraction is left.
    #[inline]
    pub(super) fn reduce_product(self, value: u128) -> u64 {
        let quotient = (wide_product((value >> 49) as u64, self.reciprocal) >> 64) as u64;
        self.reduce_once((value as u64).wrapping_sub(quotient.wrapping_mul(self.prime)))
    }

    /// The residue of a number below twice the prime.
    #[inline]
    pub(super) fn reduce_once(self, value: u64) -> u64 {
        self.sub(value, self.prime)
    }
}

/// Wrapping, like all of the above, so that no overflow check is inlined into another crate.
#[inline]
pub fn wide_product(a: u64, b: u64) -> u128 {
    u128::from(a).wrapping_mul(b.into())
}
