//! Division by a secret in few rounds: Algorithm 9 of Bogdanov, Niitsoo, Toft and Willemson,
//! "High-performance secure multi-party computation for data mining applications". Its parameters
//! and its last pass are corrected: see "Operations" in `docs/protocols/compute.md`.

use std::ops::Range;
use std::time::Duration;

use biprime_math::Wiped;
use biprime_session::Result;

use crate::wide::Wide;
use crate::word::{Counting, Word};
use crate::{Bits, Integer, Shared, planes};

/// ⌊√2·2^127⌋.
const ROOT_OF_TWO: u128 = 0xb504_f333_f9de_6484_597d_89b3_754a_be9f;

/// What the iteration costs beyond long division, for each bit of one quotient.
const EXTRA_TIME: Duration = Duration::from_micros(1);

/// It holds 10 kB for each quotient, so longer vectors take long division.
const MAX_ITERATED: usize = 8192;

/// The rounds that it saves, for each bit of the type.
const SAVED_ROUNDS: u32 = 7;

impl<W: Integer> Shared<W> {
    /// As [`Self::divide`], by whichever way is faster at the parties' latency.
    pub async fn divide_fastest(&self, divisors: &Self) -> Result<(Self, Bits)> {
        let is_worth_it = EXTRA_TIME * self.len() as u32 <= self.trio().latency() * SAVED_ROUNDS;
        match is_worth_it && self.len() <= MAX_ITERATED && matches!(W::BITS, 32 | 64) {
            true => self.divide_by_iteration(divisors).await,
            false => self.divide(divisors).await,
        }
    }

    /// As [`Self::divide`], by Goldschmidt's iteration.
    ///
    /// # Panics
    /// Unless the type has 32 or 64 bits.
    pub async fn divide_by_iteration(&self, divisors: &Self) -> Result<(Self, Bits)> {
        // The ring needs n + (log n + 1)·n′ bits: 260 and 554.
        match W::BITS {
            32 => self.iterate::<5>(divisors, 38, 39).await,
            64 => self.iterate::<9>(divisors, 70, 80).await,
            _ => panic!("no precision is known for this type"),
        }
    }

    /// With n′ = `precision` bits after the point. N_0/2^`margin` makes up for what the iteration
    /// falls short by.
    async fn iterate<const L: usize>(
        &self,
        divisors: &Self,
        precision: usize,
        margin: usize,
    ) -> Result<(Self, Bits)> {
        let (trio, len) = (self.trio(), self.len());
        let half = Self::stack(&[self.clone(), divisors.clone()]).half();
        let [first, second] =
            trio.share_halves(&Wiped::map(&half, |x| Wide::<L>::of(x.into()))).await?;
        let [left, right] = trio.integer_planes(&half).await?;
        let sum = planes::add(&left, &right).await?;
        let of_both = |plane: &Bits| Bits::unstack(&plane.words, 2, len);
        let divisor = Vec::from_iter(sum[..W::BITS].iter().map(|plane| of_both(plane).remove(1)));
        let mut bits = planes::leading_one(&divisor).await?;
        let is_nonzero = planes::xor(bits.iter());
        bits.extend(of_both(&sum[W::BITS]));
        let bits = Bits::convert_all::<Wide<L>>(&bits).await?;

        // c_0 = 2^(n′ − 1 − i) for the divisor's top bit i, which brings it between 1/2 and 1.
        let doubled = |high: Shared<Wide<L>>, bit: &Shared<Wide<L>>| &(&high + &high) + bit;
        let scale = bits[1..W::BITS].iter().fold(bits[0].clone(), doubled);
        let scale = &scale * Wide::of(1 << (precision - W::BITS));
        let overflows = Shared::concat(trio, &bits[W::BITS..]);
        drop(bits);
        let operands = Shared::concat(trio, &(&first + &second).unstack(2, len));
        let operands = &operands - &(&overflows * Wide::of(1 << W::BITS));

        // N and D stand one after the other, and are multiplied by the same factor.
        let twice = |secrets: &Shared<Wide<L>>| Shared::concat(trio, [secrets, secrets]);
        let mut both = (&operands * &twice(&scale)).await?;
        let shortfall = rounded_up(&both.slice(0..len), margin);
        let denominator = both.slice(len..2 * len);
        let mut factor =
            &-&(&denominator + &denominator) + Wide::of(ROOT_OF_TWO >> (126 - precision));
        for _ in 0..W::BITS.ilog2() {
            let product = (&both * &twice(&factor)).await?;
            let denominator = rounded_down(&product.slice(len..2 * len), precision);
            factor = &-&denominator + Wide::of(2 << precision);
            let numerator = rounded_up(&product.slice(0..len), precision);
            both = Shared::concat(trio, [&numerator, &denominator]);
        }
        let quotient = whole_part(&(&both.slice(0..len) + &shortfall), precision).await?;
        Ok((quotient, !&is_nonzero))
    }
}

/// Each component is shifted by itself, so the result is up to 2 too low. Its top `places` are lost.
fn rounded_down<const L: usize>(secrets: &Shared<Wide<L>>, places: usize) -> Shared<Wide<L>> {
    secrets.linear(|part| Wiped::map(part, |x| x.shifted(places)))
}

/// The same with 1 added to each component, so that it is too high.
fn rounded_up<const L: usize>(secrets: &Shared<Wide<L>>, places: usize) -> Shared<Wide<L>> {
    secrets.linear(|part| Wiped::map(part, |x| x.shifted(places).plus(Wide::of(1))))
}

/// Algorithm 12, exactly. The halves' overflow lies above the bits that are kept.
async fn whole_part<W: Integer, const L: usize>(
    secrets: &Shared<Wide<L>>,
    places: usize,
) -> Result<Shared<W>> {
    let (trio, half) = (secrets.trio(), secrets.half());
    let whole = Wiped::map(&half, |x| W::of(x.shifted(places).0[0].into()));
    let [first, second] = trio.share_halves(&whole).await?;
    let limbs = |range: Range<usize>, limb: usize| half[range].iter().map(move |x| x.0[limb]);
    let [left, right] = trio.planes_of(half.len(), places, limbs).await?;
    let carry = planes::carries(&left, &right, &[places - 1]).await?.remove(0);
    Ok(&(&first + &second) + &carry.convert().await?)
}
