//! A study: many owners submit tables and leave, and three servers answer fixed queries on them.
//! See `docs/study.md`.

mod checks;
mod design;
mod encoding;
mod findings;
mod notice;
mod once;
mod received;
mod roll_call;
mod run;
mod seal;
mod submission;

use std::path::Path;

use biprime_compute::tables::Question;
use serde::{Deserialize, Serialize};

pub use self::design::Design;
pub use self::findings::{Findings, LeftOut};
pub use self::received::{Ignored, Received};
pub use self::submission::Submission;
use super::query::{Field, Kind, Query};
use crate::error::Result;
use crate::party::card::CardFields;
use crate::party::{Card, Group, group};
use crate::storage::document::Document;
use crate::storage::files;
use crate::storage::hex::Hex;

/// The most values of all owners together. A server holds 32 bytes for each.
const MAX_CELLS: usize = 1 << 26;

/// What servers and owners agree on before any data is given.
///
/// ```
/// use biprime::compute::{Design, Table, TableOptions};
/// use biprime::{Group, Identity, Local};
///
/// # let scratch = tempfile::tempdir()?;
/// # let folder = scratch.path();
/// let [a, b, c, acme] = ["a", "b", "c", "acme"].map(|name| Identity::generate(name, None).unwrap());
/// let servers = [a, b, c];
/// let study = Design::new(&Group::new(servers.iter().map(|one| one.card().clone()).collect())?)
///     .table(&[acme.card().clone()], &["pay:integer:0..100"])
///     .query("median pay")
///     .least_rows(3)
///     .finish()?;
///
/// let table = Table::Bytes(b"pay\n10\n25\n40\n", "pay");
/// study.submit(table, &TableOptions::default(), &acme)?.save(folder.join("acme.submission"))?;
///
/// let receive = |server: &Identity| {
///     study.receive(server, &[folder.join("acme.submission")], folder.join(server.card().name()))
/// };
/// let received = servers.iter().map(receive).collect::<Result<Vec<_>, _>>()?;
/// assert_eq!(Local::new(3).study(&received)?.results[0].rows[0][0].to_string(), "25");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Study {
    stored: Vec<u8>,
    id: [u8; 32],
    servers: Group,
    /// Those of the first table, and then those of the second.
    owners: Vec<Owner>,
    fields: Vec<Field>,
    /// For each table, the places of its columns among the `fields`.
    tables: Vec<Vec<usize>>,
    queries: Vec<Query>,
    questions: Vec<Question>,
    limits: Limits,
}

#[derive(Clone, Debug)]
struct Owner {
    card: Card,
    table: usize,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Limits {
    least_rows: usize,
    least_owners: usize,
    pad_rows: usize,
    most_rows: Option<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StudyFields {
    /// So that two studies are never one.
    nonce: Hex,
    servers: Vec<CardFields>,
    tables: Vec<TableFields>,
    queries: Vec<String>,
    limits: Limits,
}

#[derive(Clone, Serialize, Deserialize)]
struct TableFields {
    owners: Vec<CardFields>,
    columns: Vec<String>,
}

impl Document for StudyFields {
    const KIND: &str = "study";
    const VERSION: u32 = 1;
}

impl Study {
    /// Reads a study's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), Self::from_bytes)
    }

    /// From the contents of that file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_fields(StudyFields::from_json(bytes)?)
    }

    /// The contents of that file, which is public.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.stored.clone()
    }

    /// Writes that file. It replaces no other study.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        files::Output::public(path.as_ref())?.write(&self.stored)
    }

    /// It covers all of the study but the servers' addresses.
    pub fn fingerprint(&self) -> String {
        group::spelled(&self.id[..group::FINGERPRINT_BYTES])
    }

    /// The three servers.
    pub fn servers(&self) -> &Group {
        &self.servers
    }

    /// The most rows of all owners together.
    fn max_rows(&self) -> usize {
        (MAX_CELLS / self.fields.len()).min(biprime_compute::tables::MAX_ROWS)
    }

    /// The most rows of one owner, with its padding.
    fn most_rows(&self) -> usize {
        let Limits { most_rows, pad_rows, .. } = self.limits;
        let asked = most_rows.map(|rows| rows.min(self.max_rows()).next_multiple_of(pad_rows));
        asked.unwrap_or(self.max_rows() / self.owners.len()).min(self.max_rows()) / pad_rows
            * pad_rows
    }

    /// How many owners of this table must have a part in a group.
    fn least_owners(&self, table: usize) -> usize {
        self.limits
            .least_owners
            .min(self.owners.iter().filter(|owner| owner.table == table).count())
    }

    /// The place of the column that joins the tables, if there are two.
    fn id_column(&self) -> Option<usize> {
        self.fields.iter().position(|field| matches!(field.kind, Kind::Id))
    }
}
