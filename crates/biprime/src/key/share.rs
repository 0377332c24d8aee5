//! One party's share, `party-K.share`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use biprime_session::Party;
use biprime_threshold::KeyShare;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::KeyRecord;
use super::record::RecordFields;
use crate::error::{ErrorReason, Result};
use crate::storage::document::Document;
use crate::storage::hex::Hex;
use crate::storage::recognise::kind_of;
use crate::storage::{Keyring, files, text};

/// One party's secret share of a key, with a copy of the key record. Wiped on drop.
#[derive(Clone, Debug)]
pub struct Share {
    record: KeyRecord,
    secret: KeyShare,
    /// What errors call it.
    name: String,
    origin: Origin,
}

/// Where to find what was saved with a share.
#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Unknown,
    File(PathBuf),
    /// A handover in this process, with the text of its receipt.
    Handover(Arc<str>),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ShareFields {
    party: usize,
    key: RecordFields,
    secret: Hex,
}

impl Document for ShareFields {
    const KIND: &str = "share";
    const VERSION: u32 = RecordFields::VERSION;

    fn version(&self) -> u32 {
        self.key.version()
    }
}

impl KeyRecord {
    /// Reads a key record's file, or takes the copy out of a share's file, which may be encrypted.
    /// So a share that outlived the rest of its folder gives the record back.
    pub fn load_or_recover(path: impl AsRef<Path>, keyring: &Keyring) -> Result<Self> {
        keyring.parse(path.as_ref(), |bytes| {
            if kind_of(&text::decode(bytes)) != Some(ShareFields::KIND) {
                return Self::from_bytes(bytes);
            }
            let share = Share::from_bytes(bytes)?;
            share.check(&share.record).map(|()| share.record)
        })
    }
}

impl Share {
    /// Reads a share's file, which may be encrypted.
    pub fn load(path: impl AsRef<Path>, keyring: &Keyring) -> Result<Self> {
        keyring.parse(path.as_ref(), Self::from_bytes).map(|share| share.read_from(path.as_ref()))
    }

    /// Reads the plain contents of a share's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let fields = ShareFields::from_json(bytes)?;
        let record = KeyRecord::from_fields(fields.key)?;
        let value = fields.secret.number();
        let bits = record.key().share_bits();
        if !(1..=record.parties()).contains(&fields.party) || value.bits() > bits {
            return Err(ErrorReason::Damaged
                .error("this share is false: its party or its secret is out of range"));
        }
        let secret = KeyShare {
            party: Party::at(fields.party - 1),
            value: value.resized(bits.div_ceil(64)),
        };
        Ok(Self::new(record, secret))
    }

    /// The plain contents of this share's file. They are secret.
    pub fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        let secret = Hex(self.secret.value.to_be_bytes(self.record.key().share_bits().div_ceil(8)));
        ShareFields { party: self.party(), key: self.record.fields(), secret }.to_json()
    }

    /// Its holder's number, from 1.
    pub fn party(&self) -> usize {
        self.secret.party.number()
    }

    /// The record of its key.
    pub fn record(&self) -> &KeyRecord {
        &self.record
    }

    /// Checks, alone and offline, that this share is the right one for its place in `record`.
    pub fn check(&self, record: &KeyRecord) -> Result<()> {
        if self.record.public_key() != record.public_key() {
            Err(ErrorReason::WrongKey
                .error("this share belongs to another key than the key record"))
        } else if self.record != *record {
            Err(ErrorReason::WrongSharing
                .error("this share belongs to another sharing of the key than the key record"))
        } else if !record.key().matches(&self.secret) {
            Err(ErrorReason::Damaged
                .error("this share is damaged: it does not match the key record"))
        } else {
            record.check()
        }
    }

    pub(crate) fn new(record: KeyRecord, secret: KeyShare) -> Self {
        Self {
            name: format!("the share of {}", secret.party),
            record,
            secret,
            origin: Origin::Unknown,
        }
    }

    pub(crate) fn read_from(self, path: &Path) -> Self {
        let origin = match std::path::absolute(path) {
            Ok(absolute) if path != Path::new("-") => Origin::File(absolute),
            _ => Origin::Unknown,
        };
        Self { name: files::name(path), origin, ..self }
    }

    pub(crate) fn dealt_with(self, receipt: &Arc<str>) -> Self {
        Self { origin: Origin::Handover(receipt.clone()), ..self }
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.origin
    }

    pub(crate) fn secret(&self) -> &KeyShare {
        &self.secret
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }
}
