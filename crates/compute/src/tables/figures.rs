//! Opening the figures of the groups that are not withheld.
//!
//! The rows are shuffled, and then each one's group is opened. That shows the groups' sizes and
//! nothing else. Sums then take no message, and quantiles a selection within each group.

use std::ops::Range;

use biprime_math::Wiped;
use biprime_session::Result;

use super::groups::Groups;
use super::{Frame, Opened, QUANTILE_PARTS, Question};
use crate::sort::arrange;
use crate::{Shared, Shuffle, Word};

/// The shuffled rows, group by group.
struct Listing {
    shuffle: Shuffle,
    order: Vec<u32>,
    groups: Vec<Range<usize>>,
}

pub async fn open(
    frame: &Frame,
    question: &Question,
    groups: Groups,
) -> Result<Vec<Option<Opened>>> {
    let mut listing = Listing::of(&groups).await?;
    let counted = |rows: &Range<usize>| Opened { count: rows.len() as u64, ..Opened::default() };
    let mut opened = Vec::from_iter(listing.groups.iter().map(counted));

    let mut columns = Vec::new();
    for &column in &question.sums {
        columns.push(listing.rows_of(&frame.columns[column].secrets).await?);
        let sums = columns[columns.len() - 1].sums(&listing.groups).open_as("sums").await?;
        opened.iter_mut().zip(sums).for_each(|(group, sum)| group.sums.push(sum));
    }
    if question.has_products {
        let products = listing
            .products(&columns, if question.pools_products { question.span } else { 1 })
            .await?;
        for (group, own) in
            opened.iter_mut().zip(products.chunks(products.len() / listing.groups.len()))
        {
            group.products = own.to_vec();
        }
    }
    drop(columns);
    if let Some((column, parts)) = &question.quantiles {
        let codes = &frame.columns[*column];
        let quantiles = listing.quantiles(&codes.secrets, codes.bits(), parts).await?;
        let filled = opened.iter_mut().filter(|group| group.count > 0);
        filled
            .zip(quantiles.chunks(parts.len()))
            .for_each(|(group, own)| group.quantiles = own.into());
    }
    Ok(opened
        .into_iter()
        .zip(groups.is_withheld)
        .map(|(group, is)| (!is).then_some(group))
        .collect())
}

impl Listing {
    async fn of(groups: &Groups) -> Result<Self> {
        let labels = groups.labels().await?;
        let shuffle = Shuffle::new(labels.trio(), labels.len());
        let mut members = vec![Vec::new(); groups.is_withheld.len() + 1];
        for (at, label) in (0u32..).zip(shuffle.apply(&labels).await?.open_as("groups").await?) {
            let malformed = || {
                let step = labels.trio().step();
                step.blame(step.others(), "a row's group is none of the query's")
            };
            members.get_mut(label as usize).ok_or_else(malformed)?.push(at);
        }
        let mut listing = Self { shuffle, order: Vec::new(), groups: Vec::new() };
        for rows in &members[1..] {
            listing.groups.push(listing.order.len()..listing.order.len() + rows.len());
            listing.order.extend(rows);
        }
        Ok(listing)
    }

    async fn rows_of(&self, column: &Shared<u128>) -> Result<Shared<u128>> {
        Ok(self.shuffle.apply(column).await?.gather(self.order.len(), |at| self.order[at] as usize))
    }

    /// The dot product of each column with itself and with those before it. Those of `pooled` groups in
    /// a row are added up, and stand at the first of them.
    async fn products(&self, columns: &[Shared<u128>], pooled: usize) -> Result<Vec<u128>> {
        let count = columns.len() * (columns.len() + 1) / 2;
        let mut terms = Wiped::zeros(self.groups.len() * count);
        for (group, rows) in self.groups.iter().enumerate() {
            let own = Vec::from_iter(columns.iter().map(|column| column.slice(rows.clone())));
            let pairs = (0..own.len()).flat_map(|i| (0..=i).map(move |j| (i, j)));
            for ((i, j), term) in pairs.zip(&mut terms[group / pooled * pooled * count..]) {
                *term = own[i].product_terms(&own[j]).fold(*term, Word::plus);
            }
        }
        columns[0].trio().sum_of(terms).await?.open_as("products").await
    }

    /// For each group that has rows. Of the two values that a quantile lies between, only their
    /// weighted sum is opened.
    async fn quantiles(
        &mut self,
        column: &Shared<u128>,
        bits: usize,
        parts: &[u64],
    ) -> Result<Vec<u128>> {
        let mut weighted: Vec<[(usize, u128); 2]> = Vec::new();
        for rows in self.groups.iter().filter(|rows| !rows.is_empty()) {
            for part in parts {
                let position = part * (rows.len() as u64 - 1);
                let below = rows.start + (position / QUANTILE_PARTS) as usize;
                let beyond = position % QUANTILE_PARTS;
                let above = below + usize::from(beyond > 0);
                weighted.push([(below, (QUANTILE_PARTS - beyond).into()), (above, beyond.into())]);
            }
        }
        let mut ranks = Vec::from_iter(weighted.iter().flatten().map(|&(rank, _)| rank));
        ranks.sort();
        let has_rank = |rows: &Range<usize>| {
            let first = ranks.partition_point(|&rank| rank < rows.start);
            ranks.get(first).is_some_and(|rank| rows.contains(rank))
        };
        arrange(column, bits, &self.shuffle, &mut self.order, self.groups.clone(), has_rank)
            .await?;
        let shuffled = self.shuffle.apply(column).await?;
        let mixed = shuffled.linear(|part| {
            let term =
                |(rank, weight): (usize, u128)| part[self.order[rank] as usize].times(weight);
            Wiped::map(&weighted, |[below, above]| term(below).plus(term(above)))
        });
        mixed.open_as("quantiles").await
    }
}
