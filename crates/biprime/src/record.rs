//! The key record, `key.json`.

use std::path::Path;
use std::sync::Arc;

use biprime_math::Nat;
use biprime_threshold::{Committee, Kind, SharedKey};
use serde::{Deserialize, Serialize};

use crate::document::{Document, Hex};
use crate::options::MAX_PARTIES;
use crate::{Error, Method, PublicKey, Result, Usage, files};

/// The longest modulus of a shared key.
pub(crate) const MAX_BITS: usize = 8192;

/// All that is public about a shared key: the public key, who holds it, how it was made, and the
/// values that check a share.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct KeyRecord {
    key: Arc<SharedKey>,
    usage: Usage,
    epoch: u32,
    method: Option<Method>,
    refuses_digests: bool,
    /// The checksum of all the above. Every request names it.
    sharing: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RecordFields {
    fingerprint: String,
    bits: usize,
    usage: Usage,
    parties: usize,
    quorum: usize,
    epoch: u32,
    method: Option<Method>,
    modulus: Hex,
    exponent: Hex,
    check_base: Hex,
    check_values: Vec<Hex>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    theta: Option<Hex>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    refuses_digests: bool,
}

impl Document for RecordFields {
    const KIND: &str = "key record";
    const VERSION: u32 = 1;
}

impl KeyRecord {
    /// Reads a key record's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), Self::from_bytes)
    }

    /// Reads the contents of a key record's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_fields(RecordFields::from_json(bytes)?)
    }

    /// The contents of this record's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.fields().to_json().to_vec()
    }

    /// The key that outsiders use.
    pub fn public_key(&self) -> PublicKey {
        PublicKey(self.key.public.clone())
    }

    /// How many parties hold a share.
    pub fn parties(&self) -> usize {
        self.key.committee.parties
    }

    /// How many it takes to use the key.
    pub fn quorum(&self) -> usize {
        self.key.committee.quorum
    }

    /// The one job of the key.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// Which sharing of the key this is, from 1. Only shares of one epoch work together.
    pub fn epoch(&self) -> u32 {
        self.epoch
    }

    /// How the key was made. There is none if it was imported, and so once was whole.
    pub fn method(&self) -> Option<Method> {
        self.method
    }

    /// Whether holders refuse to sign a digest without seeing its message.
    pub fn refuses_digests(&self) -> bool {
        self.refuses_digests
    }

    /// Checks that the check values belong to a sharing of this key's private exponent.
    pub fn check(&self) -> Result<()> {
        let wrong =
            || Error::input("the key record is false: its check values do not fit its public key");
        self.key.is_consistent().then_some(()).ok_or_else(wrong)
    }

    pub(crate) fn new(
        key: SharedKey,
        usage: Usage,
        method: Option<Method>,
        refuses_digests: bool,
    ) -> Self {
        Self::at_epoch(1, key, usage, method, refuses_digests)
    }

    pub(crate) fn next_epoch(&self, key: SharedKey) -> Self {
        let epoch = self.epoch.saturating_add(1);
        Self::at_epoch(epoch, key, self.usage, self.method, self.refuses_digests)
    }

    fn at_epoch(
        epoch: u32,
        key: SharedKey,
        usage: Usage,
        method: Option<Method>,
        refuses_digests: bool,
    ) -> Self {
        let (key, sharing) = (Arc::new(key), String::new());
        let record = Self { key, usage, epoch, method, refuses_digests, sharing };
        Self { sharing: crate::document::checksum(&record.fields()), ..record }
    }

    /// Stands for this whole record, and so for one sharing of the key.
    pub fn sharing(&self) -> String {
        self.sharing.clone()
    }

    pub(crate) fn expect_usage(&self, usage: Usage) -> Result<()> {
        let other = || {
            Error::input(format!(
                "this key was made with --usage {}, and does no other job",
                self.usage
            ))
        };
        (self.usage == usage).then_some(()).ok_or_else(other)
    }

    pub(crate) fn key(&self) -> &SharedKey {
        &self.key
    }

    pub(crate) fn fields(&self) -> RecordFields {
        let public = self.public_key();
        RecordFields {
            fingerprint: public.fingerprint(),
            bits: public.bits(),
            usage: self.usage,
            parties: self.parties(),
            quorum: self.quorum(),
            epoch: self.epoch,
            method: self.method,
            modulus: Hex::public(&public.0.modulus),
            exponent: Hex::public(&public.0.exponent),
            check_base: Hex::public(&self.key.check_base),
            check_values: self.key.check_values.iter().map(Hex::public).collect(),
            theta: if let Kind::Paillier { theta } = &self.key.kind {
                Some(Hex::public(theta))
            } else {
                None
            },
            refuses_digests: self.refuses_digests,
        }
    }

    pub(crate) fn from_fields(fields: RecordFields) -> Result<Self> {
        let wrong = |what: &str| Error::input(format!("the key record is false: {what}"));
        let RecordFields { parties, quorum, usage, epoch, method, refuses_digests, .. } = fields;
        let public = PublicKey::new(&fields.modulus.number(), &fields.exponent.number())?;
        if public.bits() > MAX_BITS {
            return Err(wrong(&format!("its modulus is longer than {MAX_BITS} bits")));
        }
        if public.bits() != fields.bits || public.fingerprint() != fields.fingerprint {
            return Err(wrong("its length or fingerprint is not that of its modulus"));
        }
        if quorum < 2
            || quorum > parties
            || parties > MAX_PARTIES
            || fields.check_values.len() != parties
        {
            return Err(wrong("its numbers of parties, quorum and check values do not fit"));
        }
        let kind =
            match (usage, fields.theta.as_ref().map(|theta| theta.number().trimmed_vartime())) {
                (Usage::Paillier, Some(theta))
                    if theta < public.0.modulus && 2 * public.bits() <= MAX_BITS =>
                {
                    Kind::Paillier { theta }
                }
                (Usage::Sign | Usage::Decrypt, None) => Kind::Rsa,
                _ => return Err(wrong("its values do not fit its usage")),
            };
        let ring = kind.ring(&public.0);
        let residue = |hex: &Hex| -> Result<Nat> {
            let number = hex.number().trimmed_vartime();
            let in_range = number.bits() > 1 && number < *ring.modulus();
            in_range.then_some(number).ok_or_else(|| wrong("a check value is out of range"))
        };
        let key = SharedKey {
            kind,
            committee: Committee { parties, quorum },
            check_base: residue(&fields.check_base)?,
            check_values: fields.check_values.iter().map(residue).collect::<Result<_>>()?,
            public: public.0,
        };
        Ok(Self::at_epoch(epoch, key, usage, method, refuses_digests))
    }
}
