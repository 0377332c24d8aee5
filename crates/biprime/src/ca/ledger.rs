//! All that an authority has done: numbered files, each written whole and never changed.
//!
//! So a crash loses at most the entry that was being added. A lock makes commands take turns.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::error::{ErrorReason, Result};
use crate::storage::document::{Document, expect_small};
use crate::storage::files::{self, Access, Staged};
use crate::storage::hex::Hex;

const LOCK_TIME: Duration = Duration::from_secs(120);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// The authority's key and settings. Until it has a certificate it may be founded again.
    Founded {
        public_key: Hex,
        crl_url: Option<String>,
        issuer_url: Option<String>,
    },
    OwnCertificate(Hex),
    Issued(Hex),
    Revoked {
        serial: Hex,
        time: u64,
        reason: u8,
    },
    /// A number is used up when a CRL is asked for, whether or not it is ever signed.
    CrlNumber(u64),
    Crl {
        number: u64,
        next_update: u64,
        revoked: usize,
        der: Hex,
    },
}

#[derive(Serialize, Deserialize)]
pub struct EntryFields {
    number: usize,
    entry: Entry,
}

impl Document for EntryFields {
    const KIND: &str = "ledger entry";
    const VERSION: u32 = 1;
}

/// A ledger that this process has locked.
pub struct Ledger {
    folder: PathBuf,
    pub entries: Vec<Entry>,
    _lock: File,
}

impl Ledger {
    pub fn open(authority: &Path, create: bool) -> Result<Self> {
        let folder = authority.join("ledger");
        let unusable = |cause: std::io::Error| {
            ErrorReason::Unreadable
                .error(format!("{}: cannot use it: {cause}", folder.display()))
                .caused_by(cause)
        };
        if create {
            files::make_folder(&folder, "a ledger")?;
        } else if !folder.is_dir() {
            return Err(ErrorReason::NoAuthority
                .error(format!("{} holds no certificate authority", authority.display()))
                .hinting("see `ca init`, or name another folder[dir]"));
        }
        let lock = authority.join("lock");
        // A read-only folder can still be locked and read.
        let lock = File::create(&lock).or_else(|cause| File::open(&lock).map_err(|_| cause));
        let lock = lock.map_err(unusable)?;
        let start = Instant::now();
        while let Err(error) = lock.try_lock() {
            match error {
                TryLockError::WouldBlock if start.elapsed() < LOCK_TIME => {
                    std::thread::sleep(Duration::from_millis(10))
                }
                TryLockError::WouldBlock => {
                    return Err(ErrorReason::InUse
                        .error(format!("another command is using {}", authority.display())));
                }
                TryLockError::Error(cause) => return Err(unusable(cause)),
            }
        }

        let number = |entry: fs::DirEntry| {
            entry.file_name().to_str()?.strip_suffix(".json")?.parse::<usize>().ok()
        };
        let last = fs::read_dir(&folder)
            .map_err(unusable)?
            .flatten()
            .filter_map(number)
            .max()
            .unwrap_or(0);
        let read = |number| {
            files::parse(&path(&folder, number), |bytes| match EntryFields::from_json(bytes)? {
                fields if fields.number == number => Ok(fields.entry),
                _ => Err(ErrorReason::Damaged.error("this ledger entry is out of place")),
            })
        };
        Ok(Self { entries: (1..=last).map(read).collect::<Result<_>>()?, folder, _lock: lock })
    }

    pub fn add(&mut self, entry: Entry) -> Result<()> {
        let fields = EntryFields { number: self.entries.len() + 1, entry };
        expect_small(EntryFields::KIND, &fields.to_json())?;
        Staged::create_all(vec![Staged::new(
            &path(&self.folder, fields.number),
            &fields.to_json(),
            Access::Public,
        )?])?;
        self.entries.push(fields.entry);
        Ok(())
    }
}

fn path(folder: &Path, number: usize) -> PathBuf {
    folder.join(format!("{number:08}.json"))
}
