//! Questions about a shared table, which are answered only for groups that are large enough.
//! See `docs/protocols/study.md`.

mod admission;
mod cells;
mod figures;
mod groups;

use biprime_session::Result;

pub use self::admission::{ID_BITS, Identifiers, out_of_range};
use self::cells::Cells;
use self::groups::Groups;
use crate::short::length_of;
use crate::{Bits, Shared, planes};

/// A table has at most so many rows.
pub const MAX_ROWS: usize = 1 << 24;

/// The greatest code. The sum of [`MAX_ROWS`] products of two fits 128 bits.
pub const MAX_CODE: u64 = (1 << 51) - 1;

/// The most owners of a table, and the most groups of a question.
pub const MAX_OWNERS: usize = 4095;
/// See [`MAX_OWNERS`].
pub const MAX_GROUPS: usize = 4096;

/// The most bits that tell a row's cell. A sort needs the rest for a bin, an owner and an index.
pub const MAX_CELL_BITS: usize = 78;

/// A quantile is given in parts of this.
pub const QUANTILE_PARTS: u64 = 10_000;

/// A column: 0 for a missing value, and otherwise a code from 1 to `most`.
#[derive(Clone)]
pub struct Codes {
    /// One for each row.
    pub secrets: Shared<u128>,
    /// The greatest code.
    pub most: u64,
}

/// Shared rows, of one table or of two that are joined.
pub struct Frame {
    /// There is at least one, with at least one row.
    pub columns: Vec<Codes>,
    /// For each table, whose each row is, and how many owners a cell must have.
    pub owners: Vec<(Codes, usize)>,
    /// How many rows a cell must have.
    pub least_rows: usize,
}

/// The codes of a column that are at or above an odd number of the `edges`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Condition {
    /// Its place in the frame.
    pub column: usize,
    /// From 1 to one more than the greatest code.
    pub edges: Vec<u64>,
}

/// What is asked about each group of rows.
#[derive(Clone, Default, Debug)]
pub struct Question {
    /// They rule out missing values in all the columns below. Without any, a row needs some value.
    pub conditions: Vec<Condition>,
    /// The columns whose codes make the groups. The last varies fastest.
    pub by: Vec<usize>,
    /// Rising edges, which split each group further into the bins between them.
    pub bins: Option<Condition>,
    /// So many groups in a row are withheld together, if that is more than one.
    pub span: usize,
    /// The columns to add up.
    pub sums: Vec<usize>,
    /// Whether to add up the products of each two of those, and their squares.
    pub has_products: bool,
    /// Whether to open those only for a whole span, as if they were all of its first group.
    pub pools_products: bool,
    /// A column, and quantiles of it in [`QUANTILE_PARTS`].
    pub quantiles: Option<(usize, Vec<u64>)>,
}

/// What is opened of one group. All is in codes.
#[derive(Clone, Default, Debug)]
pub struct Opened {
    /// Its rows.
    pub count: u64,
    /// One for each column that was asked for.
    pub sums: Vec<u128>,
    /// For columns i and j ≤ i of those, at the place i·(i + 1)/2 + j.
    pub products: Vec<u128>,
    /// Each times [`QUANTILE_PARTS`]. An empty group has none.
    pub quantiles: Vec<u128>,
}

impl Codes {
    /// Whether each code is at least `edge`.
    async fn reach(&self, edge: u64) -> Result<Bits> {
        let bits = self.bits();
        let test = |part: Shared<u128>| async move {
            (&part.narrow::<u64>() - edge).is_below_zero(bits).await
        };
        Ok(!&self.secrets.test_all(test).await?)
    }

    fn bits(&self) -> usize {
        length_of(self.most.into())
    }
}

impl Frame {
    /// For each question and each of its groups, what is opened, unless it is withheld. What is
    /// withheld is decided for all of them first.
    pub async fn answer(&self, questions: &[Question]) -> Result<Vec<Vec<Option<Opened>>>> {
        let mut selections: Vec<(&[Condition], Bits)> = Vec::new();
        let mut all = Vec::new();
        for question in questions {
            let conditions = &question.conditions[..];
            let known = selections.iter().position(|(known, _)| *known == conditions);
            if known.is_none() {
                selections.push((conditions, self.select(conditions).await?));
            }
            let selected = &selections[known.unwrap_or(selections.len() - 1)].1;
            all.push(Groups::new(self, question, selected).await?);
        }
        let selections = Vec::from_iter(selections.into_iter().map(|(_, selected)| selected));
        if let Some(mut cells) = Cells::new(self, questions, &selections).await? {
            for (groups, question) in all.iter_mut().zip(questions) {
                let binned = question.bins.as_ref().map(|bins| bins.column);
                groups.withhold(&cells.unsafe_rows(binned).await?, question.span).await?;
            }
        }
        let mut answers = Vec::new();
        for (groups, question) in all.into_iter().zip(questions) {
            answers.push(figures::open(self, question, groups).await?);
        }
        Ok(answers)
    }

    /// Which rows meet all the `conditions`.
    async fn select(&self, conditions: &[Condition]) -> Result<Bits> {
        let mut verdicts = Vec::new();
        for Condition { column, edges } in conditions {
            let codes = &self.columns[*column];
            let mut holds = Bits::zeros(codes.secrets.trio(), codes.secrets.len());
            for &edge in edges {
                holds = &holds ^ &codes.reach(edge).await?;
            }
            verdicts.push(holds);
        }
        if verdicts.is_empty() {
            for codes in &self.columns {
                verdicts.push(codes.reach(1).await?);
            }
            return planes::any(verdicts).await;
        }
        planes::all(verdicts).await
    }

    /// How many of the rising `edges` each code of `column` reaches. Bit j of that number is the XOR
    /// of the verdicts at every 2^j-th edge.
    async fn bin_numbers(&self, column: usize, edges: &[u64]) -> Result<Shared<u128>> {
        let codes = &self.columns[column];
        let zeros = Bits::zeros(codes.secrets.trio(), codes.secrets.len());
        let mut planes = vec![zeros; length_of(edges.len() as u128)];
        for (number, &edge) in (1usize..).zip(edges) {
            let reaches = codes.reach(edge).await?;
            let changing = &mut planes[..=number.trailing_zeros() as usize];
            changing.iter_mut().for_each(|plane| *plane = &*plane ^ &reaches);
        }
        appended(codes.secrets.filled(0), planes.iter().rev()).await
    }
}

/// `numbers` with each of `bits` in turn written after them.
async fn appended<'a>(
    mut numbers: Shared<u128>,
    bits: impl Iterator<Item = &'a Bits>,
) -> Result<Shared<u128>> {
    for bit in bits {
        numbers = &(&numbers * 2) + &bit.convert().await?;
    }
    Ok(numbers)
}
