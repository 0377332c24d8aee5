//! The checks of owners' rows, and the join of two tables. Each check opens one bit for an owner.

use std::ops::Range;

use biprime_session::Result;

use super::{Codes, Frame, MAX_OWNERS};
use crate::short::length_of;
use crate::{Bits, Shared, Sorting, planes};

/// An id is so many bits of a hash, and zero if it is missing. A sort needs the rest for an index.
pub const ID_BITS: usize = 103;

/// For the `owners` of runs of rows, whether any of their secrets is above its column's greatest.
pub async fn out_of_range(
    columns: &[(Shared<u128>, u128)],
    owners: &[Range<usize>],
) -> Result<Vec<bool>> {
    let mut verdicts = Vec::new();
    for &(ref secrets, most) in columns {
        verdicts.push(secrets.test_all(|part| async move { part.is_at_most(most).await }).await?);
    }
    any_in(&(!&planes::all(verdicts).await?).convert().await?, owners).await
}

/// The ids of two tables, sorted together.
pub struct Identifiers {
    sorting: Sorting,
    /// In sorted order, whether an id is that of the row before, and is not missing.
    repeats: Bits,
}

impl Identifiers {
    /// For `ids` of [`ID_BITS`], with each owner's together and the first table's before the second's.
    pub async fn sort(ids: &Shared<u128>) -> Result<Self> {
        let sorting = Sorting::of(ids, ID_BITS).await?;
        let sorted = sorting.apply(ids).await?;
        let is_missing = sorted.test_all(|part| async move { part.is_zero(ID_BITS).await }).await?;
        let repeats = (&sorted.repeats(ID_BITS).await? & &!&is_missing).await?;
        Ok(Self { sorting, repeats })
    }

    /// For the `owners` of runs of rows, whether they give any id twice.
    pub async fn repeated(&self, owners: &[Range<usize>]) -> Result<Vec<bool>> {
        let numbers =
            (0u32..).zip(owners).flat_map(|(owner, rows)| rows.clone().map(move |_| owner));
        let numbers = self.repeats.words.trio().constant(&Vec::from_iter(numbers));
        let bits = length_of(2 * MAX_OWNERS as u128);
        let is_same_owner = self.sorting.apply(&numbers).await?.repeats(bits).await?;
        let faults = (&self.repeats & &is_same_owner).await?.convert().await?;
        any_in(&self.sorting.undo(&faults).await?, owners).await
    }

    /// The full outer join. Where an id stands once in each table, the second table's codes move into
    /// the first's row, and leave an empty one. The column of ids, at `place`, becomes 1 in such a row.
    ///
    /// Also opens whether two owners of one table have an id in common. It matches nothing.
    pub async fn join(
        self,
        mut frame: Frame,
        place: usize,
        second: usize,
    ) -> Result<(Frame, bool)> {
        let (trio, len) = (self.repeats.words.trio(), self.repeats.len());
        let sides = trio.constant(&Vec::from_iter((0..len).map(|at| u128::from(at >= second))));
        let sides = self.sorting.apply(&sides).await?;
        let links = self.repeats.convert::<u128>().await?;
        let crossings = (&links * &(&sides - &sides.preceding())).await?;
        let whole = Vec::from_iter(std::iter::once(0..len));
        let has_shared_ids = any_in(&(&links - &crossings).narrow(), &whole).await?[0];
        let not = |bits: Shared<u128>| &-&bits + 1;
        let is_pair = (&not(links.preceding()) * &not(links.following())).await?;
        let moves = (&crossings * &is_pair).await?;

        let owners = frame.owners.iter_mut().map(|(codes, _)| codes);
        for (at, codes) in frame.columns.iter_mut().chain(owners).enumerate() {
            if at == place {
                *codes = Codes { secrets: moves.following(), most: 1 };
                continue;
            }
            let sorted = self.sorting.apply(&codes.secrets).await?;
            let moving = (&moves * &sorted).await?;
            codes.secrets = &(&sorted - &moving) + &moving.following();
        }
        Ok((frame, has_shared_ids))
    }
}

/// Opens whether each of the `ranges` has any of the `faults`, which are 0 or 1, and not how many.
async fn any_in(faults: &Shared<u32>, ranges: &[Range<usize>]) -> Result<Vec<bool>> {
    (!&faults.sums(ranges).is_zero(32).await?).open_as("checks").await
}
