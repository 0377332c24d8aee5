//! Sorting and selection, after Hamada, Kikuchi, Ikarashi, Chida and Takahashi, "Practically
//! Efficient Multi-party Sorting Protocols from Comparison Sort Algorithms".
//!
//! Keys are first made distinct by their index, and then shuffled. Their order is then a uniform
//! permutation whatever they are, so comparisons may be opened. See "Order" in
//! `docs/protocols/study.md`.

use std::ops::Range;

use biprime_math::Wiped;
use biprime_session::Result;

use crate::short::length_of;
use crate::{Integer, Shared, Shuffle, Trio, Word};

/// The permutation that sorts some keys, and keeps equal ones in their order. No party knows it.
pub struct Sorting {
    shuffle: Shuffle,
    /// Which of the shuffled places comes first, and so on.
    order: Vec<u32>,
}

impl Sorting {
    /// For `keys` below 2^`bits`.
    ///
    /// # Panics
    /// Unless the type has room for those, an index and a sign.
    pub async fn of<W: Integer>(keys: &Shared<W>, bits: usize) -> Result<Self> {
        let shuffle = Shuffle::new(keys.trio(), keys.len());
        let mut order = Vec::from_iter(0..keys.len() as u32);
        let whole = std::iter::once(0..keys.len()).collect();
        arrange(keys, bits, &shuffle, &mut order, whole, |_| true).await?;
        Ok(Self { shuffle, order })
    }

    /// Moves `secrets` as it would the keys.
    pub async fn apply<W: Word>(&self, secrets: &Shared<W>) -> Result<Shared<W>> {
        let shuffled = self.shuffle.apply(secrets).await?;
        Ok(shuffled.gather(secrets.len(), |at| self.order[at] as usize))
    }

    /// The inverse of [`Self::apply`].
    pub async fn undo<W: Word>(&self, secrets: &Shared<W>) -> Result<Shared<W>> {
        let mut ranks = vec![0; self.order.len()];
        self.order.iter().enumerate().for_each(|(rank, &at)| ranks[at as usize] = rank);
        self.shuffle.undo(&secrets.gather(secrets.len(), |at| ranks[at])).await
    }
}

/// Sorts each of the `segments` of `order`, which lists places of the shuffled `keys`. A part of a
/// segment is left as it is unless `is_wanted` holds for it. `shuffle` must sort nothing else.
pub(crate) async fn arrange<W: Integer>(
    keys: &Shared<W>,
    bits: usize,
    shuffle: &Shuffle,
    order: &mut [u32],
    segments: Vec<Range<usize>>,
    is_wanted: impl Fn(&Range<usize>) -> bool,
) -> Result<()> {
    let index_bits = length_of(keys.len().saturating_sub(1) as u128);
    let bits = bits + index_bits;
    assert!(bits < W::BITS, "the keys are too long");
    let indices = keys.trio().constant(&Vec::from_iter((0..keys.len() as u128).map(W::of)));
    let distinct = &(keys * W::of(1 << index_bits)) + &indices;
    drop(indices);
    if W::BITS > 64 && bits < 64 {
        let shuffled = shuffle.apply(&{ distinct }.narrow::<u64>()).await?;
        quicksort(&shuffled, bits, order, segments, is_wanted).await
    } else {
        let shuffled = shuffle.apply(&{ distinct }).await?;
        quicksort(&shuffled, bits, order, segments, is_wanted).await
    }
}

/// All segments are split at once, each by its first key.
async fn quicksort<W: Integer>(
    keys: &Shared<W>,
    bits: usize,
    order: &mut [u32],
    mut segments: Vec<Range<usize>>,
    is_wanted: impl Fn(&Range<usize>) -> bool,
) -> Result<()> {
    let mut higher = Vec::new();
    loop {
        segments.retain(|segment| segment.len() > 1 && is_wanted(segment));
        if segments.is_empty() {
            return Ok(());
        }
        let mut pairs = Vec::new();
        for segment in &segments {
            let (&pivot, rest) = order[segment.clone()].split_first().expect("it has two");
            pairs.extend(rest.iter().map(|&at| (at, pivot)));
        }
        let are_lower = compare_openly(keys, bits, &pairs).await?;
        let mut are_lower = are_lower.into_iter();
        for Range { start, end } in std::mem::take(&mut segments) {
            let (pivot, mut middle) = (order[start], start);
            for (at, is_lower) in (start + 1..end).zip(&mut are_lower) {
                if is_lower {
                    order[middle] = order[at];
                    middle += 1;
                } else {
                    higher.push(order[at]);
                }
            }
            order[middle] = pivot;
            order[middle + 1..end].copy_from_slice(&higher);
            higher.clear();
            segments.extend([start..middle, middle + 1..end]);
        }
    }
}

/// Whether the key at the first place of each pair is less than that at the second.
async fn compare_openly<W: Integer>(
    keys: &Shared<W>,
    bits: usize,
    pairs: &[(u32, u32)],
) -> Result<Vec<bool>> {
    let batch = |trio: Trio, range: Range<usize>| {
        let differences = keys.part(&trio, 0..keys.len()).linear(|part| {
            Wiped::map(&pairs[range.clone()], |(x, y)| part[x as usize].minus(part[y as usize]))
        });
        async move { differences.is_below_zero(bits).await?.open_as("order").await }
    };
    let mut verdicts = Vec::with_capacity(pairs.len());
    keys.trio().pipeline(pairs.len(), Trio::BATCH, batch, |part| verdicts.extend(part)).await?;
    Ok(verdicts)
}
