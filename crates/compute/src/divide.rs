//! Unsigned division, rounded down. Both kinds are exact, and so need no bound on an error.
//!
//! They take the place of Algorithms 8 and 9 of Bogdanov, Niitsoo, Toft and Willemson,
//! "High-performance secure multi-party computation for data mining applications", and are this
//! project's own. See "Operations" in `docs/protocols/compute.md`.

use biprime_math::{Wiped, mask};
use biprime_session::{Party, Result};

use crate::{Bits, Integer, Shared, planes};

impl<W: Integer> Shared<W> {
    /// Each secret by its own public divisor d. There is no result if one is zero.
    ///
    /// With x = h_0 + h_1 − λ·2ⁿ, each party divides its own half in the clear. As in Algorithm 8,
    /// both cases of the overflow λ are computed, and λ selects one in secret:
    ///
    /// ```text
    /// h_0 = q·d + r,  h_1 − λ·2ⁿ = q_λ·d + r_λ
    /// ⌊x/d⌋ = q + q_λ + (1 if r + r_λ ≥ d, else 0)
    /// ```
    ///
    /// # Panics
    /// For a type of more than 64 bits.
    pub async fn divide_public(&self, divisors: &[W]) -> Result<Option<Self>> {
        self.divide_less(divisors, |_| 0).await
    }

    /// As [`Self::divide_public`], for ⌊(x − `less`)/d⌋, where `less` is given for each place. The
    /// difference may be negative. It is taken from the first half.
    pub async fn divide_less(
        &self,
        divisors: &[W],
        less: impl Fn(usize) -> u64,
    ) -> Result<Option<Self>> {
        assert!(
            W::BITS <= 64 && divisors.len() == self.len(),
            "the type is too long, or the lengths differ"
        );
        let trio = self.trio();
        let half = self.half();
        let len = self.len();
        let stride = len.next_multiple_of(64);
        let mut quotients = Wiped::zeros(2 * len);
        let mut addends = Wiped::zeros(3 * stride);
        let mut divisor = Divisor::new(1, W::BITS);
        for (at, (&x, &d)) in half.iter().zip(divisors).enumerate() {
            match d.into() as u64 {
                0 => return Ok(None),
                d if d != divisor.value => divisor = Divisor::new(d, W::BITS),
                _ => {}
            }
            let mut plain = divisor.divide(x.into() as u64);
            if trio.has_first_half() {
                plain = divisor.difference(plain, divisor.divide(less(at)));
            }
            // The second half takes the overflow, and is offset so that its remainder carries at d.
            let (wrapped, offset) = if trio.has_first_half() {
                (plain, 0)
            } else {
                (divisor.difference(plain, divisor.ring_size), divisor.value)
            };
            addends[at] = x;
            for (case, (quotient, remainder)) in [plain, wrapped].into_iter().enumerate() {
                quotients[case * len + at] = W::of(quotient.into());
                addends[(case + 1) * stride + at] = W::of(remainder.wrapping_sub(offset).into());
            }
        }
        let first = trio.input(Party::at(0), len, &quotients[..len]).await?;
        let second = trio.second_half(&quotients).split(2);
        let [left, right] = trio.integer_planes(&addends).await?;
        let carries = planes::carries(&left, &right, &[W::BITS - 1]).await?;
        // The overflow of the halves, and the remainders' carry without and with it.
        let carries = carries[0].convert().await?.unstack(3, len);
        let [plain, wrapped] = [0, 1].map(|case| &second[case] + &carries[case + 1]);
        let change = &wrapped - &plain;
        Ok(Some(&(&first + &plain) + &(&carries[0] * &change).await?))
    }

    /// The quotients by secret `divisors`, and whether each divisor is zero. Its quotient is then
    /// zero.
    ///
    /// This is long division on planes, in place of Algorithm 9's iteration in a ring eight times
    /// as wide. For each bit x_i of the dividend, from the top:
    ///
    /// ```text
    /// r ← 2r + x_i,  q_i = (d ≠ 0 and r ≥ d),  r ← r − q_i·d
    /// ```
    ///
    /// After k steps r has k bits. So only the lowest k bits of d are compared with it, and a
    /// prefix-OR tells whether d has a higher one.
    pub async fn divide(&self, divisors: &Self) -> Result<(Self, Bits)> {
        let both = Self::stack(&[self.clone(), divisors.clone()]).bits().await?;
        let split = |plane: &Bits| {
            let mut pair = Bits::unstack(&plane.words, 2, self.len());
            (pair.remove(0), pair.remove(0))
        };
        let (dividend, divisor): (Vec<Bits>, Vec<Bits>) = both.iter().map(split).unzip();
        let divisor_prefix_or = planes::prefix_or(&divisor).await?;
        let is_nonzero = &divisor_prefix_or[0];

        // This is the complement of the remainder, so adding a larger divisor to it carries.
        let mut complement = Vec::new();
        let mut quotient = Vec::new();
        for bit in dividend.iter().rev() {
            complement.insert(0, !bit);
            let width = complement.len();
            let sum = planes::add(&complement, &divisor[..width]).await?;
            let is_short_and_nonzero = match divisor_prefix_or.get(width) {
                Some(is_long) => is_nonzero ^ is_long,
                None => is_nonzero.clone(),
            };
            let fits = (&!&sum[width] & &is_short_and_nonzero).await?;
            if width < W::BITS {
                complement = planes::select(&fits, &sum, &complement).await?;
            }
            quotient.insert(0, fits);
        }
        Ok((Self::from_bits(&quotient).await?, !is_nonzero))
    }
}

/// A public divisor, prepared to divide in constant time.
struct Divisor {
    value: u64,
    /// ⌊(2^64 − 1)/`value`⌋.
    reciprocal: u64,
    /// The quotient and remainder of the ring's size.
    ring_size: (u64, u64),
}

impl Divisor {
    fn new(value: u64, bits: usize) -> Self {
        let size = 1u128 << bits;
        let wide = u128::from(value);
        Self {
            value,
            reciprocal: u64::MAX / value,
            ring_size: ((size / wide) as u64, (size % wide) as u64),
        }
    }

    /// The quotient and remainder of `x`. The estimate ⌊x·reciprocal/2^64⌋ is at most one too
    /// small.
    fn divide(&self, x: u64) -> (u64, u64) {
        let estimate = x.carrying_mul(self.reciprocal, 0).1;
        let remainder = (x - estimate * self.value).overflowing_sub(self.value);
        self.fix_negative_remainder(estimate + 1, remainder)
    }

    /// From the quotients and remainders of x and y to those of x − y.
    fn difference(&self, x: (u64, u64), y: (u64, u64)) -> (u64, u64) {
        self.fix_negative_remainder(x.0.wrapping_sub(y.0), x.1.overflowing_sub(y.1))
    }

    /// (q − 1, r + d) if the remainder r is negative, and otherwise (q, r), without a branch.
    fn fix_negative_remainder(
        &self,
        quotient: u64,
        (remainder, is_negative): (u64, bool),
    ) -> (u64, u64) {
        let mask = mask(is_negative);
        (quotient.wrapping_add(mask), remainder.wrapping_add(self.value & mask))
    }
}
