//! One party's rows, as they are kept until the parties have agreed on their codes.

use std::collections::{BTreeMap, BTreeSet};

use biprime_compute::tables::{MAX_CODE, MAX_GROUPS};

use super::Breakdown;
use crate::compute::table::{self, Number, Record, Shape, Table, TableOptions, is_missing};
use crate::error::{ErrorReason, Result};

/// The most values of one party.
const MAX_CELLS: usize = 1 << 24;

/// The largest size of a value, in units of its column's last place.
pub const LARGEST: i128 = (MAX_CODE / 2) as i128 - 1;

/// One party's rows for a [`Breakdown`]. The default has none.
#[derive(Clone, Default)]
pub struct Rows {
    pub(super) shape: Shape,
    pub(super) len: usize,
    pub(super) numbers: Vec<Vec<Option<Number>>>,
    pub(super) categories: Vec<Category>,
}

#[derive(Clone, Default)]
pub(super) struct Category {
    /// Each name, and its number from 1.
    pub(super) names: BTreeMap<String, u32>,
    /// For each row. It is 0 where the value is missing.
    numbers: Vec<u32>,
}

impl Breakdown {
    /// Reads a table of at most 2^24 values, each with at most 15 digits before the point.
    pub fn read(&self, table: Table, options: &TableOptions) -> Result<Rows> {
        let names = BTreeSet::from_iter(self.by.iter().map(|name| name.to_lowercase()));
        if names.len() < self.by.len() {
            return Err(ErrorReason::Duplicate.error("the groups name a column twice"));
        }
        let mut options = options.clone();
        options.labels = self.by.clone();
        let mut own =
            Rows { categories: vec![Category::default(); self.by.len()], ..Rows::default() };
        let beyond =
            |place: usize, limit: String| Err((place, ErrorReason::OverLimit.error(limit)));
        own.shape = table::read(table, &options, |row: Record| {
            own.len += 1;
            if own.len * (row.numbers.len() + row.labels.len()) > MAX_CELLS {
                return beyond(0, format!("groups and chosen figures take {MAX_CELLS} values"));
            }
            own.numbers.resize(row.numbers.len(), Vec::new());
            for (place, (column, &number)) in own.numbers.iter_mut().zip(row.numbers).enumerate() {
                if number.is_some_and(|number| !fits(number, 0)) {
                    return beyond(place, "a value may have 15 digits before the point".into());
                }
                column.push(number);
            }
            for (place, (category, &name)) in own.categories.iter_mut().zip(row.labels).enumerate()
            {
                if !category.add(name) {
                    let limit =
                        format!("there can be {MAX_GROUPS} groups, with names of 100 bytes");
                    return beyond(row.numbers.len() + place, limit);
                }
            }
            Ok(())
        })?;
        for (name, category) in self.by.iter().zip(&own.categories) {
            let missing = category.numbers.iter().filter(|&&number| number == 0).count();
            let notice = || {
                format!("{missing} of {} rows have no '{name:.60}', and are in no group", own.len)
            };
            own.shape.notices.extend((missing > 0).then(notice));
        }
        Ok(own)
    }
}

impl Rows {
    /// Stands in for a table that could not be read, so that the other parties are told.
    pub fn unreadable() -> Self {
        Self { shape: Shape::unreadable(), ..Self::default() }
    }

    /// What the user should know of how the file was read.
    pub fn notices(&self) -> &[String] {
        &self.shape.notices
    }
}

impl Category {
    /// Says whether it is within the limits.
    fn add(&mut self, name: &str) -> bool {
        // NA may be Namibia, and None a kind of treatment.
        let is_absent = is_missing(name) && !["NA", "None", "none"].contains(&name);
        if !is_absent && !self.names.contains_key(name) {
            self.names.insert(name.into(), self.names.len() as u32 + 1);
        }
        self.numbers.push(self.names.get(name).copied().unwrap_or(0));
        self.names.len() <= MAX_GROUPS && name.len() <= 100
    }

    /// Each row's code among `all` parties' names.
    pub fn codes(&self, all: &[String]) -> impl Iterator<Item = u64> {
        let mut codes = vec![0; self.names.len() + 1];
        for (name, code) in all.iter().zip(1..) {
            self.names.get(name).into_iter().for_each(|&own| codes[own as usize] = code);
        }
        self.numbers.iter().map(move |&own| codes[own as usize])
    }
}

pub fn fits(number: Number, places: i32) -> bool {
    number.rounded(places).is_some_and(|value| value.abs() <= LARGEST)
}
