//! Telling what a file is.

use std::path::Path;

use crate::document::{Document, kind_of};
use crate::files::{self, text};
use crate::share::ShareFields;
use crate::{Error, KeyRecord, PublicKey, Result, Share};

/// The contents of one of biprime's files.
#[derive(Debug)]
#[non_exhaustive]
pub enum Inspected {
    /// A share that matches its key record.
    Share(Share),
    /// A key record whose check values fit its public key.
    KeyRecord(KeyRecord),
    /// A public key.
    PublicKey(PublicKey),
}

/// Reads any of biprime's files and checks it as far as it can be checked offline. If `record` is
/// given, the file must also belong to it.
pub fn inspect(path: impl AsRef<Path>, record: Option<&KeyRecord>) -> Result<Inspected> {
    let foreign =
        |what: &str| Err(Error::input(format!("this is not the given key record's {what}")));
    files::parse(path.as_ref(), |bytes| match kind_of(&text::decode(bytes)) {
        Some(ShareFields::KIND) => {
            let share = Share::from_bytes(bytes)?;
            share.check(record.unwrap_or(share.record()))?;
            Ok(Inspected::Share(share))
        }
        Some(_) => match KeyRecord::from_bytes(bytes)? {
            found if record.is_some_and(|record| *record != found) => foreign("copy"),
            found => found.check().map(|()| Inspected::KeyRecord(found)),
        },
        None => match PublicKey::from_bytes(bytes) {
            Ok(key) if record.is_some_and(|record| record.public_key() != key) => {
                foreign("public key")
            }
            Ok(key) => Ok(Inspected::PublicKey(key)),
            Err(error) => Err(error.about("not one of biprime's files")),
        },
    })
}
