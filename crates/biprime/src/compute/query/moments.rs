//! The opened sums of a group, from which its figures are made.

use biprime_compute::tables::Opened;
use num_bigint::BigInt;

use super::{Field, Scale, group_count};
use crate::compute::Decimal;

/// One group's sums, in its columns' own units and no longer in codes.
pub struct Moments<'a> {
    pub opened: &'a Opened,
    pub scales: &'a [Scale],
}

impl Moments<'_> {
    pub fn count(&self) -> BigInt {
        self.opened.count.into()
    }

    pub fn sum(&self, at: usize) -> BigInt {
        self.opened.sums[at] + self.scales[at].offset() * self.opened.count
    }

    /// Σ(x + a)(y + b), for the codes x and y and the offsets a and b.
    pub fn product(&self, i: usize, j: usize) -> BigInt {
        let (i, j) = (i.max(j), i.min(j));
        self.opened.products[i * (i + 1) / 2 + j]
            + self.scales[i].offset() * self.sum(j)
            + self.scales[j].offset() * self.opened.sums[i]
    }
}

/// Infinite or not a number, if the `divisor` is zero.
pub fn ratio(dividend: &BigInt, divisor: &BigInt) -> f64 {
    match *divisor == BigInt::ZERO {
        true => f64::from(*dividend != BigInt::ZERO) / 0.0,
        false => Decimal::new(dividend.clone(), 0).over(divisor).to_f64(),
    }
}

/// The code, less one, of each of the `categories` in the group with this `number`.
pub fn places_in(fields: &[Field], categories: &[usize], number: usize) -> Vec<usize> {
    let place = |at: usize| {
        number / group_count(fields, &categories[at + 1..])
            % group_count(fields, &categories[at..=at])
    };
    (0..categories.len()).map(place).collect()
}
