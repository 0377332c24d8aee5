//! What each partner has used up since the last key that came of a ceremony with it.
//!
//! Without an honest majority, a cheater can bet on secret bits or discard a modulus that it has seen,
//! and that looks like bad luck or a broken line. Only a count that outlasts the process limits how often.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use biprime_keygen::{Exposure, TwoParty};
use biprime_session::lock;
use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, ErrorReason, Result};
use crate::party::Card;
use crate::storage::document::Document;
use crate::storage::files::{self, Access, Staged};

/// A partner is refused once so many searches with it have broken off unchecked.
const MAX_BROKEN_OFF: u64 = 3;

#[derive(Clone, Default, Serialize, Deserialize)]
struct AttemptFields {
    partner: String,
    batches: u64,
    barred: bool,
    #[serde(default, skip_serializing_if = "is_zero")]
    broken_off: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Document for AttemptFields {
    const KIND: &str = "count of attempts";
    const VERSION: u32 = 2;

    fn version(&self) -> u32 {
        if self.broken_off == 0 { 1 } else { 2 }
    }
}

/// The counts of all partners in one ceremony.
pub struct Attempts {
    folder: PathBuf,
    counts: Vec<Count>,
}

/// One partner's, locked against other ceremonies until this is dropped.
struct Count {
    /// Its number in the group.
    party: usize,
    file: PathBuf,
    fields: Mutex<AttemptFields>,
    /// As they stood before this ceremony, if there was a file.
    before: Option<AttemptFields>,
    _lock: File,
}

impl Attempts {
    /// Opens the counts in `folder` for the numbered `partners`, and refuses one that allows no more.
    pub fn open<'a>(
        folder: &Path,
        partners: impl Iterator<Item = (usize, &'a Card)>,
    ) -> Result<Self> {
        files::make_folder(folder, "a count of attempts")
            .map_err(|error| error.hinting("choose another folder[attempts]"))?;
        let counts = partners.map(|(party, card)| Count::open(folder, party, card));
        let attempts = Self { folder: folder.to_owned(), counts: counts.collect::<Result<_>>()? };
        attempts.expect_room()?;
        attempts.save(|_| {}).map(|()| attempts)
    }

    /// Writes down a bet before it can be made. A proof bars the partner until it has given a key.
    pub fn spend(&self, exposure: Exposure) -> Result<()> {
        match exposure {
            Exposure::Batch => {
                self.expect_room()?;
                self.save(|fields| {
                    fields.batches += 1;
                    fields.broken_off += 1;
                })
            }
            Exposure::BatchOpened => self.save(|fields| fields.broken_off -= 1),
            Exposure::Proof => self.save(|fields| fields.barred = true),
            Exposure::Search => self.save(|fields| fields.broken_off += 1),
        }
    }

    /// Notes how a ceremony ended. Cheating bars a partner, if no other can have done it.
    ///
    /// A key that `is_for_use` clears the counts. Any other success takes back only its own, or a
    /// cheater could behave in a trial between its attempts.
    pub fn settle<T>(self, outcome: Result<T>, is_for_use: bool) -> Result<T> {
        let Err(error) = outcome else {
            // If this fails a later ceremony may be refused, and says what to delete.
            for count in &self.counts {
                match count.before.as_ref().filter(|_| !is_for_use) {
                    Some(before) => _ = count.save(|fields| *fields = before.clone()),
                    None => _ = fs::remove_file(&count.file),
                }
            }
            return outcome;
        };
        let is_suspect = |count: &&Count| {
            let is_named = error.suspects().is_empty() || error.suspects().contains(&count.party);
            error.kind() == ErrorKind::Cheated && is_named
        };
        // A report of another's cheating has two suspects, and must not bar the honest one.
        if let [culprit] = Vec::from_iter(self.counts.iter().filter(is_suspect))[..]
            && let Err(cause) = culprit.save(|fields| fields.barred = true)
        {
            return Err(error.and(format!("Do not try again with the same parties: {cause}")));
        }
        Err(self.with_advice(error))
    }

    fn expect_room(&self) -> Result<()> {
        match self.counts.iter().find_map(Count::refusal) {
            Some(refusal) => Err(self.with_advice(ErrorReason::Barred.error(refusal))),
            None => Ok(()),
        }
    }

    fn save(&self, change: impl Fn(&mut AttemptFields)) -> Result<()> {
        self.counts.iter().try_for_each(|count| count.save(&change))
    }

    /// Says how to go on, if any partner would now be refused.
    fn with_advice(&self, error: Error) -> Error {
        let refused = Vec::from_iter(self.counts.iter().filter(|count| count.refusal().is_some()));
        let files = match refused[..] {
            [] => return error,
            [count] => count.file.display().to_string(),
            _ => format!(
                "the files of these {} partners in {}",
                refused.len(),
                self.folder.display()
            ),
        };
        let advice = format!(
            "Each new try lets a cheater guess at the next key or discard it, so find the cause first. \
             Then delete {files} to allow more"
        );
        if error.to_string().contains(&advice) { error } else { error.and(advice) }
    }
}

impl Count {
    fn open(folder: &Path, party: usize, partner: &Card) -> Result<Self> {
        let file = folder
            .join(base16ct::lower::encode_string(partner.key.as_bytes()))
            .with_extension("json");
        let unusable = |cause: std::io::Error| {
            ErrorReason::Unwritable
                .error(format!("cannot count attempts in {}: {cause}", folder.display()))
                .hinting("choose another folder[attempts]")
                .caused_by(cause)
        };
        let lock = File::create(file.with_extension("lock")).map_err(unusable)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => ErrorReason::InUse
                .error(format!("another ceremony with {} is running", partner.name())),
            TryLockError::Error(cause) => unusable(cause),
        })?;
        let is_there = file.try_exists().map_err(unusable)?;
        let before = is_there.then(|| files::parse(&file, AttemptFields::from_json)).transpose()?;
        let fresh = || AttemptFields { partner: partner.name().to_owned(), ..Default::default() };
        let fields = before.clone().unwrap_or_else(fresh).into();
        Ok(Self { party, file, fields, before, _lock: lock })
    }

    /// Why this partner is allowed no more, if so.
    fn refusal(&self) -> Option<String> {
        let AttemptFields { partner, batches, barred, broken_off } = &*lock(&self.fields);
        let partner = partner.escape_debug();
        if *barred {
            Some(format!(
                "an earlier ceremony with {partner} ended in cheating, or broke off after the search"
            ))
        } else if *batches >= TwoParty::MAX_BATCHES {
            Some(format!(
                "{batches} batches of candidates with {partner} have given no key, where 4 are usual"
            ))
        } else if *broken_off >= MAX_BROKEN_OFF {
            Some(format!("{broken_off} ceremonies with {partner} have broken off without a key"))
        } else {
            None
        }
    }

    fn save(&self, change: impl FnOnce(&mut AttemptFields)) -> Result<()> {
        let mut fields = lock(&self.fields);
        change(&mut fields);
        Staged::replace(&self.file, &fields.to_json(), Access::Public)
    }
}
