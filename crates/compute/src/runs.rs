//! Neighbours and runs in a sorted vector, whose boundaries are secret.

use std::ops::Range;

use biprime_math::Wiped;
use biprime_session::Result;

use crate::{Bits, Integer, Shared};

impl<W: Integer> Shared<W> {
    /// At each place the secret before it, and zero at the first.
    pub fn preceding(&self) -> Self {
        let before = |part: &[W], at: usize| at.checked_sub(1).map_or(W::default(), |at| part[at]);
        self.linear(|part| Wiped::from_fn(part.len(), |at| before(part, at)))
    }

    /// At each place the secret after it, and zero at the last.
    pub fn following(&self) -> Self {
        let after = |part: &[W], at: usize| part.get(at + 1).copied().unwrap_or_default();
        self.linear(|part| Wiped::from_fn(part.len(), |at| after(part, at)))
    }

    /// Whether each secret, of `bits` bits, equals the one before it. The first does not.
    pub async fn repeats(&self, bits: usize) -> Result<Bits> {
        let change = |part: &[W], at: usize| part[at].minus(part[at.saturating_sub(1)]);
        let first = Vec::from_iter((0..self.len()).map(|at| W::of((at == 0).into())));
        let changes = &self.linear(|part| Wiped::from_fn(part.len(), |at| change(part, at)))
            + &self.trio().constant(&first);
        changes.test_all(|part| async move { part.is_zero(bits).await }).await
    }

    /// The sum of each of the public `ranges`.
    pub fn sums(&self, ranges: &[Range<usize>]) -> Self {
        let sum = |run: &[W]| run.iter().fold(W::default(), |sum, &x| sum.plus(x));
        self.linear(|part| ranges.iter().map(|range| sum(&part[range.clone()])).collect())
    }

    /// At each place, the sum of the secrets of its run. `links` is 1 where a place is in the run of
    /// the one before it, and elsewhere 0.
    pub async fn run_totals(&self, links: &Self) -> Result<Self> {
        let len = self.len();
        let reversed = |secrets: &Self| secrets.gather(len, |at| len - 1 - at);
        let from_start = self.running_sums(links).await?;
        let to_end = reversed(self).running_sums(&reversed(&links.following())).await?;
        Ok(&(&from_start + &reversed(&to_end)) - self)
    }

    /// s_i = x_i + l_i·s_(i−1), by Brent and Kung's network: 3n products in 3 log n rounds.
    async fn running_sums(&self, links: &Self) -> Result<Self> {
        let mut levels = Vec::new();
        let (mut sums, mut links) = (self.clone(), links.clone());
        while sums.len() > 1 {
            let len = sums.len();
            let evens = |all: &Self| all.gather(len.div_ceil(2), |at| 2 * at);
            let odds = |all: &Self| all.gather(len / 2, |at| 2 * at + 1);
            let (even_sums, even_links, odd_links) = (evens(&sums), evens(&links), odds(&links));
            sums = &odds(&sums) + &(&odd_links * &even_sums.slice(0..len / 2)).await?;
            links = (&odd_links * &even_links.slice(0..len / 2)).await?;
            levels.push((even_sums, even_links));
        }
        for (even_sums, even_links) in levels.into_iter().rev() {
            let (trio, count) = (self.trio(), even_sums.len());
            let before = Self::concat(trio, [&trio.constant(&[W::default()]), &sums]);
            let evens = &even_sums + &(&even_links * &before.slice(0..count)).await?;
            let both = Self::concat(trio, [&evens, &sums]);
            sums = both.gather(both.len(), |at| at / 2 + at % 2 * count);
        }
        Ok(sums)
    }
}
