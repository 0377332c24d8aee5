//! The folder that a new key is saved in.

use std::fs;
use std::path::{Path, PathBuf};

use super::NewKey;
use super::receipt::SavedShare;
use super::record::CEREMONY;
use crate::error::{ErrorReason, Result};
use crate::key::KeyFormat;
use crate::storage::Protection;
use crate::storage::encryption::Sealer;
use crate::storage::files::unusable;
use crate::storage::files::{Access, Staged, make_folder};
use crate::storage::recognise::RECEIPT;

const PUBLIC_KEY: &str = "public.pem";
const RECORD: &str = "key.json";

/// More than one party's files take, in the largest group with the longest key.
const ROOM: usize = 512 << 10;

/// A folder that can be written to and holds no key yet.
#[derive(Debug)]
pub struct KeyFolder {
    path: PathBuf,
    protection: Protection,
}

/// A folder, with the slow part of encrypting its shares done.
pub(crate) struct ReadyFolder {
    path: PathBuf,
    sealers: Vec<Sealer>,
}

/// A key's files, on the disk but without their names.
pub(crate) struct StagedKey {
    files: Vec<Staged>,
    shares: Vec<SavedShare>,
}

/// A key's files, before it is known that the other parties have saved theirs.
pub(crate) struct SavedKey {
    /// A share comes first, if there is one.
    pub files: Vec<PathBuf>,
    shares: Vec<SavedShare>,
}

impl KeyFolder {
    /// Makes the folder if need be, and tests it. Do this before the ceremony, not after it.
    pub fn prepare(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        make_folder(path, "a key")?;
        let unusable = |cause| unusable(path, cause);
        for entry in fs::read_dir(path).map_err(unusable)? {
            let file = entry.map_err(unusable)?.path();
            let is_public_part =
                [PUBLIC_KEY, RECORD, CEREMONY].iter().any(|name| file.ends_with(name));
            if is_public_part || file.extension() == Some("share".as_ref()) {
                let file = file.display();
                return Err(ErrorReason::WouldOverwrite.error(format!(
                    "{file} exists, and no key is ever overwritten; choose another folder"
                )));
            }
        }
        Staged::rehearse(path, ROOM, Access::Secret)?;
        Ok(Self { path: path.to_owned(), protection: Protection::none() })
    }

    /// How the shares are stored. By default they are not encrypted.
    pub fn protection(self, protection: Protection) -> Self {
        Self { protection, ..self }
    }

    /// Writes each `party-K.share`, `public.pem`, `key.json` and, after a ceremony in a group,
    /// `ceremony.json`: all of them, or none. Returns their paths.
    pub fn save(self, key: &NewKey) -> Result<Vec<PathBuf>> {
        self.ready_for(key.shares.len())?.stage(key)?.name_files()?.finish(key)
    }

    pub(crate) fn ready_for(self, shares: usize) -> Result<ReadyFolder> {
        let sealers = (0..shares).map(|_| self.protection.sealer()).collect::<Result<_>>()?;
        Ok(ReadyFolder { path: self.path, sealers })
    }
}

impl ReadyFolder {
    /// Shares come first: they hold the key record too, so they are what must outlive a crash.
    pub fn stage(self, key: &NewKey) -> Result<StagedKey> {
        assert_eq!(self.sealers.len(), key.shares.len());
        let stage =
            |name: &str, bytes: &[u8], access| Staged::new(&self.path.join(name), bytes, access);
        let mut files = Vec::new();
        let mut shares = Vec::new();
        for (share, sealer) in key.shares.iter().zip(self.sealers) {
            let name = format!("party-{}.share", share.party());
            let sealed = sealer.seal(share.to_bytes());
            files.push(stage(&name, &sealed, Access::Secret)?);
            shares.push(SavedShare::new(share, name, &sealed));
        }
        files.push(stage(PUBLIC_KEY, key.record.public_key().to_pem().as_bytes(), Access::Public)?);
        files.push(stage(RECORD, &key.record.to_bytes(), Access::Public)?);
        if let Ok(json) = key.record.export_public(KeyFormat::Paillier) {
            files.push(stage("public.json", &json, Access::Public)?);
        }
        if let Some(ceremony) = &key.ceremony {
            files.push(stage(CEREMONY, &ceremony.to_bytes(), Access::Public)?);
        }
        Ok(StagedKey { files, shares })
    }
}

impl StagedKey {
    pub fn name_files(self) -> Result<SavedKey> {
        Ok(SavedKey { files: Staged::create_all(self.files)?, shares: self.shares })
    }
}

impl SavedKey {
    /// Once every party has saved `key`, adds a handover's receipt. Returns the paths of all files.
    pub fn finish(mut self, key: &NewKey) -> Result<Vec<PathBuf>> {
        if let Some(receipt) = &key.receipt {
            let mut receipt = receipt.clone();
            receipt.saved = self.shares;
            let text = receipt.to_text(key.record.epoch());
            let path = self.files[0].with_file_name(RECEIPT);
            let staged = Staged::new(&path, text.as_bytes(), Access::Public)?;
            self.files.extend(Staged::create_all(vec![staged])?);
        }
        Ok(self.files)
    }
}
