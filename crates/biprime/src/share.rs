//! One party's share, `party-K.share`.

use std::path::Path;

use biprime_session::Party;
use biprime_threshold::KeyShare;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::document::{Document, Hex};
use crate::record::RecordFields;
use crate::{Error, KeyRecord, Keyring, Result, files};

/// One party's secret share of a key, with a copy of the key record. Wiped on drop.
#[derive(Clone, Debug)]
pub struct Share {
    record: KeyRecord,
    secret: KeyShare,
    /// What errors call it.
    name: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ShareFields {
    party: usize,
    key: RecordFields,
    secret: Hex,
}

impl Document for ShareFields {
    const KIND: &str = "share";
    const VERSION: u32 = 1;
}

impl Share {
    /// Reads a share's file, which may be encrypted.
    pub fn load(path: impl AsRef<Path>, keyring: &Keyring) -> Result<Self> {
        let share = keyring.parse(path.as_ref(), Self::from_bytes)?;
        Ok(Self { name: files::name(path.as_ref()), ..share })
    }

    /// Reads the plain contents of a share's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let fields = ShareFields::from_json(bytes)?;
        let (record, value) = (KeyRecord::from_fields(fields.key)?, fields.secret.number());
        let bits = record.key().share_bits();
        if !(1..=record.parties()).contains(&fields.party) || value.bits() > bits {
            return Err(Error::input(
                "this share is false: its party or its secret is out of range",
            ));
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
            Err(Error::input("this share belongs to another key than the key record"))
        } else if self.record != *record {
            Err(Error::input(
                "this share belongs to another sharing of the key than the key record",
            ))
        } else if !record.key().matches(&self.secret) {
            Err(Error::input("this share is damaged: it does not match the key record"))
        } else {
            record.check()
        }
    }

    pub(crate) fn new(record: KeyRecord, secret: KeyShare) -> Self {
        Self { name: format!("the share of {}", secret.party), record, secret }
    }

    /// A mark that only this share's holder can make, of the sharing that replaces it.
    pub(crate) fn release(&self, new: &KeyRecord) -> String {
        let secret = self.secret.value.to_be_bytes(8 * self.secret.value.width());
        let parts =
            [&b"biprime release, version 1\n"[..], new.sharing().as_bytes(), &secret].concat();
        crate::document::sha256_hex(&Zeroizing::new(parts))
    }

    pub(crate) fn secret(&self) -> &KeyShare {
        &self.secret
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }
}
