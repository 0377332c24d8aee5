//! All that an authority has done: numbered files, each written whole and never changed.
//!
//! So a crash loses at most the entry that was being added. A lock makes commands take turns. A
//! summary beside the entries spares most commands from reading them, and shows when the last are gone.

mod entry;
mod history;
mod lock;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::entry::EntryFields;
pub use self::entry::{Entry, Imported, Pending, Revocation, Standing};
pub use self::history::{History, Known, LatestCrl};
use crate::clock::now;
use crate::error::{Error, ErrorReason, Result};
use crate::storage::document::{Document, checksum, expect_small};
use crate::storage::files::{self, Access, Staged};
use crate::storage::hex::Hex;

/// So many entries are in memory at once.
const BATCH: usize = 256;

/// So far past its end a ledger is searched for entries that its summary does not know.
const LOOK_AHEAD: usize = 16;

/// The most bytes of JSON in an entry that holds a list.
const LIST_BYTES: usize = 400_000;

/// A ledger that this process has locked.
pub struct Ledger {
    /// The authority's.
    folder: PathBuf,
    summary: Summary,
    _lock: Option<File>,
}

#[derive(Default, Serialize, Deserialize)]
struct Summary {
    /// A copy of the last entry, from which that is restored.
    last: Option<EntryFields>,
    /// A running hash of all entries, which shows one that came from another copy of the folder.
    digest: String,
    standing: Standing,
}

impl Summary {
    fn apply(&mut self, fields: EntryFields) {
        self.digest = checksum(&(&self.digest, &fields));
        self.standing.apply(&fields.entry);
        self.last = Some(fields);
    }
}

impl Document for Summary {
    const KIND: &str = "ledger summary";
    const VERSION: u32 = 1;
}

impl Ledger {
    pub fn create(folder: &Path, notices: &mut Vec<String>) -> Result<Self> {
        files::make_folder(&folder.join("ledger"), "a ledger")?;
        Self::open(folder, notices)
    }

    pub fn open(folder: &Path, notices: &mut Vec<String>) -> Result<Self> {
        let mut ledger = Self::lock(folder, notices)?;
        let length = ledger.length();
        let is_last = |last: &EntryFields| {
            ledger.read(length).is_ok_and(|found| checksum(&found) == checksum(last))
        };
        let is_summarised = ledger.summary.last.as_ref().is_some_and(is_last)
            && (1..=LOOK_AHEAD).all(|ahead| !ledger.path(length + ahead).exists());
        if !is_summarised {
            ledger.summarise()?;
        }
        Ok(ledger)
    }

    /// Marks as lost every entry that is missing or damaged. A damaged file is kept under another name.
    pub fn repair(folder: &Path, notices: &mut Vec<String>) -> Result<Self> {
        if summary_path(folder).exists() {
            files::make_folder(&folder.join("ledger"), "a ledger")?;
        }
        let mut ledger = Self::lock(folder, notices)?;
        for number in 1..=ledger.highest_number()? {
            let path = ledger.path(number);
            match ledger.read(number).map_err(|error| (error.reason(), error)) {
                Ok(_) => continue,
                Err((ErrorReason::NeedsNewerVersion, error)) => return Err(error),
                Err((ErrorReason::Unreadable, error)) if path.exists() => return Err(error),
                Err(_) if path.exists() => {
                    let aside = path.with_extension(format!("damaged-{}", now()));
                    fs::rename(&path, &aside).map_err(|cause| files::unwritable(&aside, cause))?;
                }
                Err(_) => {}
            }
            if let Some(last) = ledger.summary.last.as_ref().filter(|last| last.number == number) {
                ledger.write(last)?;
                notices.push(format!("{} is restored from the summary", path.display()));
            } else {
                ledger.write(&EntryFields {
                    number,
                    entry: Entry::Lost,
                    approved_by: Vec::new(),
                })?;
                notices.push(format!("{} is lost", path.display()));
            }
        }
        let old = std::mem::take(&mut ledger.summary);
        ledger.summarise()?;
        if ledger.summary.digest != old.digest {
            notices.push("what the ledger has lost may be a revocation: import the latest CRL, and revoke again what was revoked after it".into());
        }
        ledger.restore(old.standing).map(|()| ledger)
    }

    /// Enters again what the old summary knew, where its entries are lost.
    fn restore(&mut self, old: Standing) -> Result<()> {
        let Some(public_key) = old.key else { return Ok(()) };
        if self.standing().key.is_none() {
            self.add(Entry::Founded { public_key, crl_url: None, issuer_url: None })?;
        }
        let digests = |own: &[Hex], parents: &[Hex]| checksum(&(own.last(), parents));
        if let Some(own) = old.own.last()
            && digests(&old.own, &old.parents)
                != digests(&self.standing().own, &self.standing().parents)
        {
            self.add(Entry::Parents(old.parents))?;
            self.add(Entry::OwnCertificate(own.clone()))?;
        }
        if old.settings != self.standing().settings {
            self.add(Entry::Settings(old.settings))?;
        }
        Ok(())
    }

    pub fn standing(&self) -> &Standing {
        &self.summary.standing
    }

    pub fn last(&self) -> Option<&Entry> {
        self.summary.last.as_ref().map(|last| &last.entry)
    }

    /// Reads and checks every entry.
    pub fn history(&self) -> Result<History> {
        let mut history = History::default();
        self.replay(self.highest_number()?, |fields| history.apply(fields))?;
        Ok(history)
    }

    pub fn add(&mut self, entry: Entry) -> Result<()> {
        self.add_approved(entry, &[])
    }

    pub fn add_approved(&mut self, entry: Entry, approved_by: &[usize]) -> Result<()> {
        let fields =
            EntryFields { number: self.length() + 1, entry, approved_by: approved_by.into() };
        self.write(&fields)?;
        self.summary.apply(fields);
        self.save_summary();
        Ok(())
    }

    /// Adds `items` in as many entries as they need.
    pub fn add_list<T: Serialize>(
        &mut self,
        items: Vec<T>,
        entry: fn(Vec<T>) -> Entry,
    ) -> Result<()> {
        let mut items = items.into_iter().peekable();
        while items.peek().is_some() {
            let mut bytes = 0;
            let mut has_room = |item: &T| {
                let is_first = bytes == 0;
                bytes += serde_json::to_vec_pretty(item).map_or(0, |json| json.len());
                is_first || bytes <= LIST_BYTES
            };
            self.add(entry(std::iter::from_fn(|| items.next_if(&mut has_room)).collect()))?;
        }
        Ok(())
    }

    fn lock(folder: &Path, notices: &mut Vec<String>) -> Result<Self> {
        if !folder.join("ledger").is_dir() && summary_path(folder).exists() {
            return Err(ErrorReason::Damaged
                .error(format!("{} has lost its ledger", folder.display()))
                .hinting("restore it, or see `ca repair`"));
        } else if !folder.join("ledger").is_dir() {
            return Err(ErrorReason::NoAuthority
                .error(format!("{} holds no certificate authority", folder.display()))
                .hinting("see `ca init`, or name another folder[dir]"));
        }
        let _lock = lock::take(folder)?;
        // It can always be made again.
        let summary = files::parse(&summary_path(folder), Summary::from_json).unwrap_or_default();
        let ledger = Self { folder: folder.into(), summary, _lock };
        if let Some(last) =
            ledger.summary.last.as_ref().filter(|last| !ledger.path(last.number).exists())
        {
            let path = ledger.path(last.number);
            let is_only_one = last.number == 1 || ledger.path(last.number - 1).exists();
            if is_only_one && ledger.write(last).is_ok() {
                notices.push(format!(
                    "{} was missing, and is restored from the summary",
                    path.display()
                ));
            }
        }
        Ok(ledger)
    }

    fn length(&self) -> usize {
        self.summary.last.as_ref().map_or(0, |last| last.number)
    }

    /// Of those that are there, or that the summary knows.
    fn highest_number(&self) -> Result<usize> {
        let folder = self.folder.join("ledger");
        let number = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            name.strip_suffix(".json").filter(|digits| digits.len() == 8)?.parse().ok()
        };
        let entries = fs::read_dir(&folder).map_err(|cause| files::unusable(&folder, cause))?;
        Ok(entries.flatten().filter_map(number).fold(self.length(), usize::max))
    }

    fn summarise(&mut self) -> Result<()> {
        let mut summary = Summary::default();
        self.replay(self.highest_number()?, |fields| summary.apply(fields))?;
        self.summary = summary;
        self.save_summary();
        Ok(())
    }

    /// A folder that is only read needs none, and after a failure the next command makes it anew.
    fn save_summary(&self) {
        if self.length() > 0 {
            _ = Staged::replace(
                &summary_path(&self.folder),
                &self.summary.to_json(),
                Access::Public,
            );
        }
    }

    fn replay(&self, length: usize, mut take: impl FnMut(EntryFields)) -> Result<()> {
        let mut digest = String::new();
        for first in (1..=length).step_by(BATCH) {
            let numbers = (first..=length.min(first + BATCH - 1)).into_par_iter();
            for read in numbers.map(|number| self.read(number)).collect::<Vec<_>>() {
                let fields = read.map_err(with_remedy)?;
                digest = checksum(&(&digest, &fields));
                if fields.number == self.length() && digest != self.summary.digest {
                    return Err(ErrorReason::Damaged
                        .error(format!("{}: an entry is not the one that was written there, but from another copy of the folder", self.folder.display()))
                        .hinting("put the right one back, or see `ca repair`"));
                }
                take(fields);
            }
        }
        Ok(())
    }

    fn read(&self, number: usize) -> Result<EntryFields> {
        files::parse(&self.path(number), |bytes| match EntryFields::from_json(bytes)? {
            fields if fields.number == number => Ok(fields),
            _ => Err(ErrorReason::Damaged.error("this ledger entry is out of place")),
        })
    }

    fn write(&self, fields: &EntryFields) -> Result<()> {
        let json = fields.to_json();
        expect_small(EntryFields::KIND, &json)?;
        Staged::new(&self.path(fields.number), &json, Access::Public)?.create()
    }

    fn path(&self, number: usize) -> PathBuf {
        self.folder.join("ledger").join(format!("{number:08}.json"))
    }
}

fn summary_path(folder: &Path) -> PathBuf {
    folder.join("summary.json")
}

fn with_remedy(error: Error) -> Error {
    match error.reason() {
        ErrorReason::NeedsNewerVersion => error,
        _ => error.hinting("copy that entry from a backup, or see `ca repair`"),
    }
}
