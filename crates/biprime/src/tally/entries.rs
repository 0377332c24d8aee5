//! Where a tally's entries are.

use std::path::{Path, PathBuf};

use crate::ballot::Entry;
use crate::ballot::entry::EntryFields;
use crate::error::{ErrorReason, Result};
use crate::interrupt::Interrupt;
use crate::storage::document::Document;
use crate::storage::files;
use crate::storage::recognise::size_limit;

/// Entries in files and in memory. Files are read when they are counted, a batch at a time.
#[derive(Clone, Default)]
pub struct Entries {
    pub(super) sources: Vec<Source>,
    pub(super) interrupt: Interrupt,
}

#[derive(Clone)]
pub(super) enum Source {
    File(PathBuf),
    Memory(String, Box<Entry>),
}

impl Entries {
    /// Adds a file, or every file in a folder and below it, whatever its name.
    pub fn path(mut self, path: impl AsRef<Path>) -> Result<Self> {
        self.sources.extend(files::within(path.as_ref())?.into_iter().map(Source::File));
        Ok(self)
    }

    /// Adds an `entry`, which a count calls `name`.
    pub fn entry(mut self, name: &str, entry: Entry) -> Self {
        self.sources.push(Source::Memory(name.into(), entry.into()));
        self
    }

    /// Lets `interrupt` stop their count.
    pub fn interrupt(self, interrupt: &Interrupt) -> Self {
        Self { interrupt: interrupt.clone(), ..self }
    }
}

impl Source {
    pub fn name(&self) -> String {
        match self {
            Self::File(path) => files::name(path),
            Self::Memory(name, _) => name.clone(),
        }
    }

    /// The inner error is why this is no entry. A file that cannot be read might be one, so that
    /// stops the count.
    pub fn read(&self) -> Result<Result<Entry>> {
        let path = match self {
            Self::File(path) if path.is_symlink() && !path.exists() => {
                return Ok(Err(ErrorReason::Unreadable.error("this is a link to nothing")));
            }
            Self::File(path) => path,
            Self::Memory(_, entry) => return Ok(Ok(Entry::clone(entry))),
        };
        match files::parse_large(path, size_limit(EntryFields::KIND), |bytes| {
            Ok(Entry::from_bytes(bytes))
        }) {
            Err(error) if error.reason() == ErrorReason::OverLimit => {
                Ok(Err(ErrorReason::OverLimit.error("this is too large to be an entry")))
            }
            read => read,
        }
    }
}
