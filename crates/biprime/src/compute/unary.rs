//! Operations on one vector of secrets, with public arguments.

use std::sync::Arc;

use biprime_compute::power::raise_word;
use biprime_compute::{Integer, Shared, Sorting, length_of};
use biprime_math::Wiped;

use super::operation::in_batches;
use super::{Computation, Secrets};
use crate::error::{ErrorReason, Result};
use crate::run::Step;

/// Added to a signed number, it gives an unsigned one in the same order.
const SIGN: u64 = 1 << 63;

impl Computation {
    /// Each element by its own public divisor, rounded down, or 0 where that is 0. It takes a fifth
    /// of the rounds of a division by a secret.
    pub fn divide_by(&self, x: &Secrets, divisors: &[i64]) -> Result<Secrets> {
        if divisors.len() != x.len() {
            return Err(
                ErrorReason::InvalidInput.error("there must be one divisor for each element")
            );
        }
        self.mention(divisors.iter().map(|divisor| divisor.cast_unsigned()));
        let divisors: Arc<[i64]> = divisors.into();
        self.make("divide by", &[x], move |trio, parts| {
            let divisors = divisors.clone();
            async move {
                in_batches(&trio, divisors.len(), |trio, range| {
                    divide_signed(parts[0].part(&trio, range.clone()), &divisors[range])
                })
                .await
            }
        })
    }

    /// Each element by 2^`places`, rounded down.
    pub fn shift_right(&self, x: &Secrets, places: u32) -> Result<Secrets> {
        let places = places.min(63) as usize;
        self.make(&format!("shift by {places}"), &[x], move |trio, parts| async move {
            in_batches(&trio, parts[0].len(), |trio, range| {
                let unsigned = &parts[0].part(&trio, range) + SIGN;
                async move { Ok(&unsigned.shift_right(places).await? - (SIGN >> places)) }
            })
            .await
        })
    }

    /// `base` to each element, modulo 2^64. An exponent counts as unsigned.
    pub fn power(&self, base: i64, exponents: &Secrets) -> Result<Secrets> {
        self.make(&format!("powers of {base}"), &[exponents], move |trio, parts| async move {
            in_batches(&trio, parts[0].len(), |trio, range| {
                let exponents = parts[0].part(&trio, range);
                async move { raise_word(base.cast_unsigned(), &exponents).await }
            })
            .await
        })
    }

    /// Cuts `x` into `count` equally long runs, and sorts each. Narrow `bounds` make that faster. They
    /// must hold: an element beyond them ends up anywhere, and the opened comparisons may show that.
    pub fn sort(&self, x: &Secrets, count: usize, bounds: (i64, i64)) -> Result<Secrets> {
        let run = x.len().checked_div(count).unwrap_or(0);
        if run * count != x.len() {
            return Err(ErrorReason::InvalidInput
                .error(format!("{} elements make no {count} equal runs", x.len())));
        }
        let bits = length_of(bounds.1.abs_diff(bounds.0).into());
        self.make(&format!("sort {count} within {bounds:?}"), &[x], move |trio, parts| async move {
            let (values, len) = (&parts[0], parts[0].len());
            let keys = values - bounds.0.cast_unsigned();
            let sorting = if bits + length_of(count as u128) + length_of(len as u128) < 64 {
                sorting_of_runs(&keys, bits, run).await?
            } else {
                let wide = in_batches(&trio, len, |trio, range| {
                    let keys = keys.part(&trio, range);
                    async move { keys.widen::<u128>().await }
                });
                sorting_of_runs(&wide.await?, bits, run).await?
            };
            sorting.apply(values).await
        })
    }
}

/// ⌊x/d⌋ = ⌊±x/|d|⌋, and an offset makes ±x unsigned.
async fn divide_signed(x: Shared<u64>, divisors: &[i64]) -> Step<Shared<u64>> {
    let offset = |at: usize| SIGN - u64::from(divisors[at] < 0);
    let sign = |at: usize| divisors[at].signum().cast_unsigned();
    let turned = x.linear(|part| Wiped::from_fn(part.len(), |at| part[at].wrapping_mul(sign(at))));
    let unsigned = &turned + &x.trio().constant(&Vec::from_iter((0..x.len()).map(offset)));
    let sizes = Vec::from_iter(divisors.iter().map(|divisor| divisor.unsigned_abs().max(1)));
    Ok(unsigned.divide_less(&sizes, offset).await?.expect("no size is zero"))
}

/// Each key gets the number of its run above its own `bits`.
async fn sorting_of_runs<W: Integer>(keys: &Shared<W>, bits: usize, run: usize) -> Step<Sorting> {
    let numbers = Vec::from_iter((0..keys.len()).map(|at| W::of(((at / run) as u128) << bits)));
    let last = keys.len().saturating_sub(1) / run.max(1);
    Sorting::of(&(keys + &keys.trio().constant(&numbers)), bits + length_of(last as u128)).await
}
