//! Making a study.

use super::{Limits, Study, StudyFields, TableFields};
use crate::error::Result;
use crate::party::{Card, Group};
use crate::random::secret_seed;
use crate::storage::hex::Hex;

/// A [`Study`] in the making. `docs/study.md` says how columns and queries are written.
#[derive(Clone)]
pub struct Design(StudyFields);

impl Design {
    /// For three `servers`.
    pub fn new(servers: &Group) -> Self {
        Self(StudyFields {
            nonce: Hex::bytes(&[]),
            servers: servers.cards().iter().map(Card::fields).collect(),
            tables: Vec::new(),
            queries: Vec::new(),
            limits: Limits { least_rows: 5, least_owners: 1, pad_rows: 100, most_rows: None },
        })
    }

    /// Adds a table, to which each of the `owners` brings rows. A second is joined by the first's id.
    pub fn table(mut self, owners: &[Card], columns: &[impl AsRef<str>]) -> Self {
        self.0.tables.push(TableFields {
            owners: owners.iter().map(|card| card.without_address().fields()).collect(),
            columns: columns.iter().map(|column| column.as_ref().to_owned()).collect(),
        });
        self
    }

    /// Adds a query.
    pub fn query(mut self, text: &str) -> Self {
        self.0.queries.push(text.to_owned());
        self
    }

    /// No figure may show a group of fewer rows: 5 by default.
    pub fn least_rows(mut self, count: usize) -> Self {
        self.0.limits.least_rows = count;
        self
    }

    /// No figure may show a group of fewer owners: 1 by default.
    pub fn least_owners(mut self, count: usize) -> Self {
        self.0.limits.least_owners = count;
        self
    }

    /// Empty rows bring each submission to a multiple of this: 100 by default.
    pub fn pad_rows(mut self, multiple: usize) -> Self {
        self.0.limits.pad_rows = multiple;
        self
    }

    /// An owner may bring so many rows. By default all have an equal part of what a study can hold.
    pub fn most_rows(mut self, count: usize) -> Self {
        self.0.limits.most_rows = Some(count);
        self
    }

    /// Checks it all. Each call gives another study, with a fingerprint of its own.
    pub fn finish(self) -> Result<Study> {
        Study::from_fields(StudyFields {
            nonce: Hex::bytes(&secret_seed()?.as_bytes()[..16]),
            ..self.0
        })
    }
}
