//! Which group holds a sharing. A key record of version 1 leaves that to its ceremony record.

use std::path::Path;

use super::CeremonyRecord;
use crate::error::Result;
use crate::key::share::Origin;
use crate::key::{KeyRecord, Share};
use crate::storage::document::Document;

impl KeyRecord {
    /// As [`Self::group`], but a record of version 1 goes by the ceremony record of this sharing,
    /// if that lies beside `file`.
    pub fn group_beside(&self, file: impl AsRef<Path>) -> Result<Option<String>> {
        if self.fields().version() > 1 {
            return Ok(self.group().map(String::from));
        }
        let ceremony = CeremonyRecord::beside(file.as_ref(), self)?;
        Ok(ceremony.map(|ceremony| ceremony.group_fingerprint()))
    }
}

impl Share {
    /// The [fingerprint](crate::Group::fingerprint) of the group that holds its sharing, if that is
    /// known: see [`KeyRecord::group_beside`].
    pub fn group(&self) -> Result<Option<String>> {
        match self.origin() {
            Origin::File(path) => self.record().group_beside(path),
            _ => Ok(self.record().group().map(String::from)),
        }
    }
}
