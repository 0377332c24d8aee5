//! Unsigned division, rounded down. Both kinds are exact, and so need no bound on an error.

use biprime_math::{Wiped, mask};
use biprime_session::Result;

use crate::{Bits, Integer, Shared, planes};

impl<W: Integer> Shared<W> {
    /// Each secret by its own public divisor. There is no result if one is zero.
    ///
    /// As in Algorithm 8, both cases of the halves' overflow are computed, and one is chosen. But each
    /// party divides its own half, and only the carry of the two remainders is left to find.
    ///
    /// # Panics
    /// For a type of more than 64 bits.
    pub async fn divide_public(&self, divisors: &[W]) -> Result<Option<Self>> {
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
            let plain = divisor.divide(x.into() as u64);
            // The second half takes the overflow, and is offset so that its remainder carries at d.
            let (wrapped, offset) = if trio.has_first_half() {
                (plain, 0)
            } else {
                (divisor.less_size(plain), divisor.value)
            };
            addends[at] = x;
            for (case, (quotient, remainder)) in [plain, wrapped].into_iter().enumerate() {
                quotients[case * len + at] = W::of(quotient.into());
                addends[(case + 1) * stride + at] = W::of(remainder.wrapping_sub(offset).into());
            }
        }
        let first = trio.input(biprime_session::Party::at(0), len, &quotients[..len]).await?;
        let second = trio.second_half(&quotients).split(2);
        let [left, right] = trio.integer_planes(&addends).await?;
        let carries = planes::carries(&left, &right, &[W::BITS - 1]).await?[0]
            .convert()
            .await?
            .unstack(3, len);
        let [plain, wrapped] = [0, 1].map(|case| &second[case] + &carries[case + 1]);
        let change = &wrapped - &plain;
        Ok(Some(&(&first + &plain) + &(&carries[0] * &change).await?))
    }

    /// The quotients by secret `divisors`, and whether each divisor is zero. Its quotient is then zero.
    ///
    /// This is long division on planes, in place of Algorithm 9's iteration in a ring eight times as wide.
    pub async fn divide(&self, divisors: &Self) -> Result<(Self, Bits)> {
        let both = Self::stack(&[self.clone(), divisors.clone()]).bits().await?;
        let split = |plane: &Bits| {
            let mut pair = Bits::unstack(&plane.words, 2, self.len());
            (pair.remove(0), pair.remove(0))
        };
        let (dividend, divisor): (Vec<Bits>, Vec<Bits>) = both.iter().map(split).unzip();
        let reaches = planes::prefix_or(&divisor).await?;

        // The complement of the remainder: adding the divisor to it carries if that does not fit.
        let mut rest = Vec::new();
        let mut quotient = Vec::new();
        for bit in dividend.iter().rev() {
            rest.insert(0, !bit);
            let width = rest.len();
            let sum = planes::add(&rest, &divisor[..width]).await?;
            let is_short =
                reaches.get(width).map_or(reaches[0].clone(), |is_long| &reaches[0] ^ is_long);
            let fits = (&!&sum[width] & &is_short).await?;
            if width < W::BITS {
                rest = planes::select(&fits, &sum, &rest).await?;
            }
            quotient.insert(0, fits);
        }
        Ok((Self::from_bits(&quotient).await?, !&reaches[0]))
    }
}

/// A public divisor, prepared to divide in constant time.
struct Divisor {
    value: u64,
    reciprocal: u64,
    /// The quotient and remainder of the ring's size.
    size: (u64, u64),
}

impl Divisor {
    fn new(value: u64, bits: usize) -> Self {
        let size = 1u128 << bits;
        let wide = u128::from(value);
        Self {
            value,
            reciprocal: u64::MAX / value,
            size: ((size / wide) as u64, (size % wide) as u64),
        }
    }

    /// The estimate is at most one too small.
    fn divide(&self, x: u64) -> (u64, u64) {
        let estimate = x.carrying_mul(self.reciprocal, 0).1;
        self.mend(estimate + 1, (x - estimate * self.value).overflowing_sub(self.value))
    }

    /// From the quotient and remainder of x to those of x less the ring's size.
    fn less_size(&self, (quotient, remainder): (u64, u64)) -> (u64, u64) {
        self.mend(quotient.wrapping_sub(self.size.0), remainder.overflowing_sub(self.size.1))
    }

    fn mend(&self, quotient: u64, (remainder, is_negative): (u64, bool)) -> (u64, u64) {
        let mask = mask(is_negative);
        (quotient.wrapping_add(mask), remainder.wrapping_add(self.value & mask))
    }
}
