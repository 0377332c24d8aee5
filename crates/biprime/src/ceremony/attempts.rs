//! What a partner has used up, in ceremonies of two, since the last key that came of one.
//!
//! A cheater can bet on secret bits, and a lost bet looks like bad luck or a broken line. Only a
//! count that outlasts the process limits how often it may bet.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use biprime_keygen::{Exposure, TwoParty};
use biprime_session::lock;
use serde::{Deserialize, Serialize};

use crate::error::{ErrorKind, ErrorReason, Result};
use crate::party::Card;
use crate::storage::document::Document;
use crate::storage::files::{self, Access, Staged};

#[derive(Serialize, Deserialize)]
struct AttemptFields {
    partner: String,
    batches: u64,
    barred: bool,
}

impl Document for AttemptFields {
    const KIND: &str = "count of attempts";
    const VERSION: u32 = 1;
}

/// One partner's count, locked against other ceremonies until this is dropped.
pub struct Attempts {
    file: PathBuf,
    fields: Mutex<AttemptFields>,
    _lock: File,
}

impl Attempts {
    /// Opens the count for `partner` in `folder`, and refuses one that allows no more.
    pub fn open(folder: &Path, partner: &Card) -> Result<Self> {
        let file = folder
            .join(base16ct::lower::encode_string(partner.key.as_bytes()))
            .with_extension("json");
        let unusable = |cause: std::io::Error| {
            ErrorReason::Unwritable
                .error(format!("cannot count attempts in {}: {cause}", folder.display()))
                .hinting("choose another folder[attempts]")
                .caused_by(cause)
        };
        files::make_folder(folder, "a count of attempts")
            .map_err(|error| error.hinting("choose another folder[attempts]"))?;
        let lock = File::create(file.with_extension("lock")).map_err(unusable)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => ErrorReason::InUse
                .error(format!("another ceremony with {} is running", partner.name())),
            TryLockError::Error(cause) => unusable(cause),
        })?;
        let fields = match file.try_exists().map_err(unusable)? {
            true => files::parse(&file, AttemptFields::from_json)?,
            false => {
                AttemptFields { partner: partner.name().to_owned(), batches: 0, barred: false }
            }
        };
        let attempts = Self { file, fields: fields.into(), _lock: lock };
        attempts.expect_room()?;
        attempts.save(|_| {}).map(|()| attempts)
    }

    /// Writes down a bet before it can be made. A proof bars the partner until it has given a key.
    pub fn spend(&self, exposure: Exposure) -> Result<()> {
        match exposure {
            Exposure::Batch => {
                self.expect_room().and_then(|()| self.save(|fields| fields.batches += 1))
            }
            Exposure::Proof => self.save(|fields| fields.barred = true),
        }
    }

    /// Notes how a ceremony ended. A key clears the count, and cheating bars the partner.
    pub fn settle<T>(self, outcome: Result<T>) -> Result<T> {
        let Err(error) = outcome else {
            // If this fails the next ceremony is refused, and says what to delete.
            _ = fs::remove_file(&self.file);
            return outcome;
        };
        if error.kind() != ErrorKind::Cheated && !lock(&self.fields).barred {
            return Err(error);
        }
        Err(match self.save(|fields| fields.barred = true) {
            Ok(()) => error.and(self.advice()),
            Err(cause) => error.and(format!("Do not try again with this partner: {cause}")),
        })
    }

    fn expect_room(&self) -> Result<()> {
        let AttemptFields { partner, batches, barred } = &*lock(&self.fields);
        let partner = partner.escape_debug();
        let refusal = if *barred {
            format!(
                "an earlier ceremony with {partner} ended in cheating, or broke off after the search"
            )
        } else if *batches >= TwoParty::MAX_BATCHES {
            format!(
                "{batches} batches of candidates with {partner} have given no key, where 4 are usual"
            )
        } else {
            return Ok(());
        };
        Err(ErrorReason::Barred.error(refusal).and(self.advice()))
    }

    fn save(&self, change: impl FnOnce(&mut AttemptFields)) -> Result<()> {
        let mut fields = lock(&self.fields);
        change(&mut fields);
        Staged::replace(&self.file, &fields.to_json(), Access::Public)
    }

    fn advice(&self) -> String {
        format!(
            "Each new try lets a cheater guess at the next key, so find the cause first. Then delete {} to allow more",
            self.file.display()
        )
    }
}
