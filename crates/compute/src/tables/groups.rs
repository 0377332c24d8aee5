//! The groups of one question, and which of them are withheld.

use std::ops::Range;

use biprime_session::Result;

use super::{Condition, Frame, Question};
use crate::short::length_of;
use crate::{Bits, Shared, Trio, planes};

pub struct Groups {
    /// Each row's group, from 0. It means nothing where the row is not selected.
    numbers: Shared<u32>,
    selected: Bits,
    /// One for each group.
    pub is_withheld: Vec<bool>,
}

impl Groups {
    pub async fn new(frame: &Frame, question: &Question, selected: &Bits) -> Result<Self> {
        let mut numbers = selected.words.trio().constant(&vec![0u32; selected.len()]);
        let mut selected = selected.clone();
        let mut count = 1;
        let mut split = |codes: &Shared<u128>, ways: u32| {
            numbers = &(&numbers * ways) + &(&codes.narrow() - 1);
            count *= ways as usize;
        };
        for &column in &question.by {
            split(&frame.columns[column].secrets, frame.columns[column].most as u32);
        }
        if let Some(Condition { column, edges }) = &question.bins {
            split(&frame.bin_numbers(*column, edges).await?, edges.len() as u32 - 1);
            let ends = Condition { column: *column, edges: vec![edges[0], edges[edges.len() - 1]] };
            selected = (&selected & &frame.select(&[ends]).await?).await?;
        }
        Ok(Self { numbers, selected, is_withheld: vec![false; count] })
    }

    /// Opens which groups have any of the `unsafe_rows`, and drops all the rows of those.
    pub async fn withhold(&mut self, unsafe_rows: &Bits, span: usize) -> Result<()> {
        let span = span.max(1);
        let covered = (&self.selected & unsafe_rows).await?;
        let any_by_span = move |members: Vec<Bits>| async move {
            let spans = members.chunks(span).map(|span| planes::xor(span.iter()));
            Bits::any_in_each(&Vec::from_iter(spans)).await
        };
        let by_batch = self.with_members(&covered, any_by_span).await?;
        let verdicts = planes::any(by_batch).await?.open_as("withheld").await?;
        self.is_withheld = (0..self.is_withheld.len()).map(|at| verdicts[at / span]).collect();

        if verdicts.contains(&true) {
            let is_withheld = &self.is_withheld;
            let dropped = |members: Vec<Bits>| {
                let withheld = members.iter().zip(is_withheld).filter(|(_, is)| **is);
                std::future::ready(Ok(planes::xor(withheld.map(|(members, _)| members))))
            };
            let dropped = self.with_members(&self.selected, dropped).await?;
            self.selected = &self.selected ^ &Bits::concat(self.numbers.trio(), &dropped);
        }
        Ok(())
    }

    /// Each row's group from 1, or 0 if it is in none that is opened.
    pub async fn labels(&self) -> Result<Shared<u32>> {
        (&self.selected.convert().await? * &(&self.numbers + 1)).await
    }

    /// For each batch of rows, what `work` makes of one vector for each group: which of `rows` it has.
    async fn with_members<F: Future<Output = Result<Bits>>>(
        &self,
        rows: &Bits,
        work: impl Fn(Vec<Bits>) -> F,
    ) -> Result<Vec<Bits>> {
        let (count, work) = (self.is_withheld.len(), &work);
        let batch = |trio: Trio, range: Range<usize>| {
            let (numbers, rows) =
                (self.numbers.part(&trio, range.clone()), rows.part(&trio, range));
            async move {
                let planes = numbers.low_bits(length_of(count as u128 - 1).max(1)).await?;
                let mut members = planes::one_hot(&planes, rows).await?;
                members.truncate(count);
                work(members).await
            }
        };
        let mut results = Vec::new();
        let trio = self.numbers.trio();
        trio.pipeline(rows.len(), Trio::BATCH, batch, |result| results.push(result)).await?;
        Ok(results)
    }
}
