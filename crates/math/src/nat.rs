//! Single natural numbers, on top of `crypto-bigint`.

use std::fmt;
use std::ops::{Add, Mul, Shl, Shr};

use crypto_bigint::{BoxedUint, ConcatenatingMul, Gcd, NonZero};
use zeroize::Zeroizing;

use crate::valgrind::declassify;
use crate::words;

/// A natural number of a public width. It may be secret: it is wiped on drop and never printed.
///
/// Sums, products and left shifts widen, so they never overflow.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Nat(pub(crate) BoxedUint);

impl Nat {
    /// From little-endian words, which give the width.
    pub fn from_words(words: &[u64]) -> Self {
        let width = words.len().max(1) as u32;
        Self(BoxedUint::from_words_with_precision(words.iter().copied(), 64 * width))
    }

    /// From big-endian bytes, which give the width.
    pub fn from_be_bytes(bytes: &[u8]) -> Self {
        Self(BoxedUint::from_be_slice_truncated(bytes, 8 * bytes.len().max(1) as u32))
    }

    /// From decimal digits and nothing else.
    pub fn from_decimal_vartime(digits: &str) -> Option<Self> {
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let parsed = Self(BoxedUint::from_str_radix_vartime(digits, 10).ok()?);
        Some(parsed.trimmed_vartime())
    }

    /// 2^`exponent`.
    pub fn power_of_two(exponent: usize) -> Self {
        let mut words = vec![0; exponent / 64 + 1];
        words[exponent / 64] = 1 << (exponent % 64);
        Self::from_words(&words)
    }

    /// `n`!, trimmed.
    pub fn factorial(n: usize) -> Self {
        (2..=n as u64).fold(Self::from(1), |product, i| (&product * i).trimmed_vartime())
    }

    /// The little-endian words.
    pub fn words(&self) -> &[u64] {
        self.0.as_words()
    }

    /// The number of words.
    pub fn width(&self) -> usize {
        self.0.nlimbs()
    }

    /// The lowest `length` bytes, big-endian.
    pub fn to_be_bytes(&self, length: usize) -> Zeroizing<Vec<u8>> {
        let byte = |index: usize| words::bit_field(self.words(), 8 * index, 8) as u8;
        Zeroizing::new((0..length).rev().map(byte).collect())
    }

    /// Big-endian bytes without leading zeros.
    pub fn to_be_bytes_vartime(&self) -> Zeroizing<Vec<u8>> {
        self.to_be_bytes(self.bits().div_ceil(8).max(1))
    }

    /// Decimal digits.
    pub fn to_decimal_vartime(&self) -> String {
        self.0.to_string_radix_vartime(10)
    }

    /// The length in bits.
    pub fn bits(&self) -> usize {
        self.0.bit_width() as usize
    }

    /// Whether this is zero.
    pub fn is_zero(&self) -> bool {
        self.0.is_zero().to_bool()
    }

    /// Whether this is one.
    pub fn is_one(&self) -> bool {
        self.0.is_one().to_bool()
    }

    /// Whether this is odd.
    pub fn is_odd(&self) -> bool {
        self.words()[0] & 1 == 1
    }

    /// Whether this is a prime, by the test of Baillie, Pomerance, Selfridge and Wagstaff.
    pub fn is_prime_vartime(&self) -> bool {
        crypto_primes::is_prime(crypto_primes::Flavor::Any, &self.0)
    }

    /// The bit of weight 2^`index`.
    pub fn bit(&self, index: usize) -> bool {
        words::bit_field(self.words(), index, 1) == 1
    }

    /// The same value in `width` words, or its lowest `width` words.
    pub fn resized(&self, width: usize) -> Self {
        let words = self.words().iter().copied().take(width);
        Self(BoxedUint::from_words_with_precision(words, 64 * width.max(1) as u32))
    }

    /// The same value in the fewest words.
    pub fn trimmed_vartime(&self) -> Self {
        self.resized(self.bits().div_ceil(64))
    }

    /// `self - other`, unless that is negative. Whether it is, is no secret.
    pub fn checked_sub(&self, other: &Self) -> Option<Self> {
        let mut difference = self.resized(self.width().max(other.width()));
        let borrow = words::sub(difference.0.as_mut_words(), other.words());
        declassify(!borrow).then_some(difference)
    }

    /// Quotient and remainder.
    ///
    /// # Panics
    /// If `divisor` is zero.
    pub fn div_rem(&self, divisor: &Self) -> (Self, Self) {
        let (quotient, remainder) = self.0.div_rem(&*divisor.nonzero());
        (Self(quotient), Self(remainder))
    }

    /// Quotient and remainder, in time that depends on the divisor, though not on `self`.
    ///
    /// # Panics
    /// If `divisor` is zero.
    pub fn div_rem_vartime(&self, divisor: &Self) -> (Self, Self) {
        let (quotient, remainder) = self.0.div_rem_vartime(&*divisor.nonzero());
        (Self(quotient), Self(remainder))
    }

    /// The greatest common divisor.
    pub fn gcd(&self, other: &Self) -> Self {
        let width = self.width().max(other.width());
        Self(self.resized(width).0.gcd(&other.resized(width).0))
    }

    /// The odd part of a non-zero number, and the exponent of two in it.
    pub fn odd_part(&self) -> (Self, usize) {
        let zeros = self.0.trailing_zeros();
        (Self(self.0.unbounded_shr(zeros)), zeros as usize)
    }

    /// The square root, rounded down and trimmed.
    pub fn sqrt_vartime(&self) -> Self {
        Self(self.0.floor_sqrt_vartime()).trimmed_vartime()
    }

    pub(crate) fn nonzero(&self) -> Zeroizing<NonZero<BoxedUint>> {
        Zeroizing::new(self.0.to_nz().expect("the divisor is not zero"))
    }
}

impl From<u64> for Nat {
    fn from(word: u64) -> Self {
        Self::from_words(&[word])
    }
}

impl Add for &Nat {
    type Output = Nat;
    fn add(self, other: &Nat) -> Nat {
        let mut sum = self.resized(self.width().max(other.width()) + 1);
        words::add(sum.0.as_mut_words(), other.words());
        sum
    }
}

impl Add<u64> for &Nat {
    type Output = Nat;
    fn add(self, word: u64) -> Nat {
        self + &Nat::from(word)
    }
}

impl Mul for &Nat {
    type Output = Nat;
    fn mul(self, other: &Nat) -> Nat {
        Nat(self.0.concatenating_mul(&other.0))
    }
}

impl Mul<u64> for &Nat {
    type Output = Nat;
    fn mul(self, word: u64) -> Nat {
        self * &Nat::from(word)
    }
}

/// The distance is public.
impl Shl<usize> for &Nat {
    type Output = Nat;
    fn shl(self, distance: usize) -> Nat {
        let mut shifted = self.resized(self.width().strict_add(distance.div_ceil(64)));
        shifted.0.unbounded_shl_assign_vartime(distance as u32);
        shifted
    }
}

/// The distance is public.
impl Shr<usize> for &Nat {
    type Output = Nat;
    fn shr(self, distance: usize) -> Nat {
        Nat(self.0.unbounded_shr_vartime(distance as u32))
    }
}

impl Drop for Nat {
    fn drop(&mut self) {
        words::wipe(self.0.as_mut_words());
    }
}

impl fmt::Debug for Nat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("<secret>")
    }
}
