//! Which rows no figure may cover. See "Small cells" in `docs/protocols/study.md`.
//!
//! Rows are in one cell if no question tells them apart. Every group is then a union of cells, and so
//! is whatever can be had from groups by subtraction.

use std::collections::{BTreeMap, BTreeSet};

use biprime_session::Result;

use super::{Codes, Frame, MAX_ROWS, Question, appended};
use crate::short::length_of;
use crate::{Bits, Shared, Sorting, planes};

const COUNT_BITS: usize = MAX_ROWS.ilog2() as usize + 1;

pub struct Cells<'a> {
    frame: &'a Frame,
    questions: &'a [Question],
    keys: Keys,
    /// The results so far, by the column whose bins cut the cells further.
    found: BTreeMap<Option<usize>, Bits>,
}

/// A number for each row.
#[derive(Clone)]
struct Keys {
    secrets: Shared<u128>,
    bits: usize,
}

impl Keys {
    fn and(&self, codes: &Codes) -> Self {
        let secrets = &(&self.secrets * (1 << codes.bits())) + &codes.secrets;
        Self { secrets, bits: self.bits + codes.bits() }
    }
}

impl<'a> Cells<'a> {
    /// There are none if one row is enough.
    pub async fn new(
        frame: &'a Frame,
        questions: &'a [Question],
        selections: &[Bits],
    ) -> Result<Option<Self>> {
        if frame.least_rows <= 1 && frame.owners.iter().all(|&(_, least)| least <= 1) {
            return Ok(None);
        }
        let mut marks = selections.to_vec();
        if frame.owners.len() > 1 {
            for (owners, _) in &frame.owners {
                marks.push(owners.reach(1).await?);
            }
        }
        let secrets = appended(frame.columns[0].secrets.filled(0), marks.iter()).await?;
        let mut keys = Keys { secrets, bits: marks.len() };
        for &column in BTreeSet::from_iter(questions.iter().flat_map(|question| &question.by)) {
            keys = keys.and(&frame.columns[column]);
        }
        Ok(Some(Self { frame, questions, keys, found: BTreeMap::new() }))
    }

    /// The rows of small cells. For a histogram of the `binned` column, its bins cut the cells too.
    pub async fn unsafe_rows(&mut self, binned: Option<usize>) -> Result<Bits> {
        if let Some(found) = self.found.get(&binned) {
            return Ok(found.clone());
        }
        let mut bins = None;
        if let Some(column) = binned {
            let mut edges = BTreeSet::new();
            for bins in self.questions.iter().flat_map(|question| &question.bins) {
                edges.extend(if bins.column == column { &bins.edges[..] } else { &[] });
            }
            let edges = Vec::from_iter(edges);
            let secrets = self.frame.bin_numbers(column, &edges).await?;
            bins = Some(Codes { secrets, most: edges.len() as u64 });
        }
        let mut verdicts = Vec::new();
        for (table, (owners, least)) in self.frame.owners.iter().enumerate() {
            if table == 0 || *least > 1 {
                verdicts.push(self.small(bins.as_ref(), owners, *least).await?);
            }
        }
        let found = planes::any(verdicts).await?;
        self.found.insert(binned, found.clone());
        Ok(found)
    }

    /// The rows of cells with too few rows, or with some but fewer than `least` of these `owners`.
    async fn small(&self, bins: Option<&Codes>, owners: &Codes, least: usize) -> Result<Bits> {
        let cells = bins.map_or_else(|| self.keys.clone(), |bins| self.keys.and(bins));
        let finest = if least > 1 { cells.and(owners) } else { cells.clone() };
        let sorting = Sorting::of(&finest.secrets, finest.bits).await?;
        let links = links_of(&cells, &sorting).await?;

        // One sum counts a cell's rows in its low half, and its owners in its high half.
        let mut terms = links.filled(1);
        if least > 1 {
            let is_new_owner = &-&links_of(&finest, &sorting).await? + 1;
            terms = &terms + &(&is_new_owner * (1 << 32));
        }
        drop((cells, finest));
        let totals = terms.run_totals(&links).await?;
        let mut is_small = is_below(&totals, self.frame.least_rows as u64, COUNT_BITS).await?;
        if least > 1 {
            let are_few = is_below(&totals, (least as u64) << 32, 32 + COUNT_BITS).await?;
            let sorted = sorting.apply(&owners.secrets.narrow::<u64>()).await?;
            let has_owner = !&is_below(&sorted, 1, length_of(owners.most.into())).await?;
            is_small = (&is_small | &(&are_few & &has_owner).await?).await?;
        }
        let mut marks = is_small.convert::<u64>().await?;

        // A cell's count less its open bins would give a small one. So its neighbours are hidden too.
        if bins.is_some() {
            let wide_links = links_of(&self.keys, &sorting).await?;
            let after_small = (&wide_links * &marks.preceding()).await?;
            let before_small = (&wide_links * &marks).await?.following();
            marks = (&(&marks + &after_small) + &before_small).run_totals(&links).await?;
        }
        Ok(!&is_below(&sorting.undo(&marks).await?, 1, COUNT_BITS + 1).await?)
    }
}

/// In sorted order, 1 where a key is that of the row before, and elsewhere 0.
async fn links_of(keys: &Keys, sorting: &Sorting) -> Result<Shared<u64>> {
    let repeats = match keys.bits <= 64 {
        true => sorting.apply(&keys.secrets.narrow::<u64>()).await?.repeats(keys.bits).await?,
        false => sorting.apply(&keys.secrets).await?.repeats(keys.bits).await?,
    };
    repeats.convert().await
}

/// Whether the lowest `bits` of each number, above which one more is zero, are below `bound`.
async fn is_below(numbers: &Shared<u64>, bound: u64, bits: usize) -> Result<Bits> {
    numbers.test_all(|part| async move { (&part - bound).is_below_zero(bits).await }).await
}
