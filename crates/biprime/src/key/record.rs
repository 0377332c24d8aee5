//! The key record, `key.json`.

use std::path::Path;
use std::sync::Arc;

use biprime_math::Nat;
use biprime_threshold::{Committee, Kind, SharedKey};
use serde::{Deserialize, Serialize};

use super::{Method, PublicKey};
use crate::error::{ErrorReason, Result};
use crate::named::named;
use crate::party::group;
use crate::storage::document::{Document, checksum};
use crate::storage::files;
use crate::storage::hex::Hex;

/// The most holders of a key.
pub(crate) const MAX_PARTIES: usize = 64;

/// The longest modulus of a shared key.
pub(crate) const MAX_BITS: usize = 8192;

named! {
    /// The one job of a key.
    Usage {
        /// Signatures.
        #[default]
        Sign = "sign",
        /// Decryption with OAEP.
        Decrypt = "decrypt",
        /// Paillier decryption.
        Paillier = "paillier",
        /// Paillier decryption of the sums of tallies, and of nothing else.
        Tally = "tally",
    }
}

impl Usage {
    /// Whether such a key is one of Paillier's scheme, and not of RSA.
    pub fn is_paillier(self) -> bool {
        matches!(self, Self::Paillier | Self::Tally)
    }
}

/// All that is public about a shared key: the public key, who holds it, how it was made, and the
/// values that check a share.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct KeyRecord {
    key: Arc<SharedKey>,
    usage: Usage,
    epoch: u32,
    method: Option<Method>,
    refuses_digests: bool,
    history: History,
    /// The checksum of all the above. Every request names it.
    sharing: String,
}

/// What version 2 adds. All of it is empty in a record of version 1.
#[derive(Clone, PartialEq, Eq, Default, Debug)]
struct History {
    group: Option<String>,
    /// Left out for an imported key, whose lack of a method says it.
    was_whole: Option<bool>,
    previous: Option<PreviousSharing>,
    /// When an imported OpenPGP key was made. Its fingerprint depends on that.
    openpgp_created: Option<u32>,
}

/// The sharing from which a refresh or a reshare made the present one.
#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PreviousSharing {
    /// As [`KeyRecord::sharing`] gave it.
    pub sharing: String,
    /// The numbers of its holders who dealt the new shares.
    pub dealers: Vec<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    group: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    was_whole: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    previous: Option<PreviousSharing>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    openpgp_created: Option<u32>,
}

impl Document for RecordFields {
    const KIND: &str = "key record";
    const VERSION: u32 = 2;

    fn version(&self) -> u32 {
        if self.history() == History::default() && self.usage != Usage::Tally { 1 } else { 2 }
    }
}

impl RecordFields {
    fn history(&self) -> History {
        History {
            group: self.group.clone(),
            was_whole: self.was_whole,
            previous: self.previous.clone(),
            openpgp_created: self.openpgp_created,
        }
    }
}

impl History {
    fn is_well_formed(&self) -> bool {
        let is_previous = |PreviousSharing { sharing, dealers }: &PreviousSharing| {
            sharing.len() == 64
                && sharing.bytes().all(|c| c.is_ascii_hexdigit())
                && (2..=MAX_PARTIES).contains(&dealers.len())
                && dealers.iter().all(|dealer| (1..=MAX_PARTIES).contains(dealer))
        };
        self.group.as_deref().is_none_or(group::is_fingerprint)
            && self.previous.as_ref().is_none_or(is_previous)
    }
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

    /// The [fingerprint](crate::Group::fingerprint) of the group that holds this sharing. There is
    /// none if it was made on one machine, or if the record is of version 1.
    pub fn group(&self) -> Option<&str> {
        self.history.group.as_deref()
    }

    /// Whether this key was ever made, imported or reshared on one machine, which so could have kept
    /// all of it. Nothing if it stems from a record of version 1, which does not say.
    pub fn was_whole(&self) -> Option<bool> {
        if self.method.is_none() { Some(true) } else { self.history.was_whole }
    }

    /// The sharing before this one. There is none in the first epoch, or in a record of version 1.
    pub fn previous(&self) -> Option<&PreviousSharing> {
        self.history.previous.as_ref()
    }

    /// Whether holders refuse to sign a digest without seeing its message.
    pub fn refuses_digests(&self) -> bool {
        self.refuses_digests
    }

    /// Checks that the check values belong to a sharing of this key's private exponent.
    pub fn check(&self) -> Result<()> {
        let wrong = || {
            ErrorReason::Damaged
                .error("the key record is false: its check values do not fit its public key")
        };
        self.key.is_consistent().then_some(()).ok_or_else(wrong)
    }

    /// The first epoch of a key that is whole on this machine.
    pub(crate) fn new(
        key: SharedKey,
        usage: Usage,
        method: Option<Method>,
        refuses_digests: bool,
    ) -> Self {
        let history = History { was_whole: method.map(|_| true), ..History::default() };
        let key = Arc::new(key);
        Self { key, usage, epoch: 1, method, refuses_digests, history, sharing: String::new() }
            .with_checksum()
    }

    /// This first epoch, of a key that the parties of `group` have made each on their own machine.
    pub(crate) fn made_by(self, group: String) -> Self {
        let history = History { group: Some(group), was_whole: Some(false), ..History::default() };
        Self { history, ..self }.with_checksum()
    }

    /// This first epoch, of a key that OpenPGP says was made at `created`.
    pub(crate) fn with_openpgp_created(self, created: Option<u32>) -> Self {
        Self { history: History { openpgp_created: created, ..self.history }, ..self }
            .with_checksum()
    }

    pub(crate) fn openpgp_created(&self) -> Option<u32> {
        self.history.openpgp_created
    }

    /// The sharing `key` that `dealers` have made of this one: for `group`, or else on one machine.
    pub(crate) fn next_epoch(
        &self,
        key: SharedKey,
        dealers: Vec<usize>,
        group: Option<String>,
    ) -> Self {
        let history = History {
            was_whole: if group.is_some() {
                self.history.was_whole
            } else {
                self.method.map(|_| true)
            },
            group,
            previous: Some(PreviousSharing { sharing: self.sharing(), dealers }),
            openpgp_created: self.history.openpgp_created,
        };
        let epoch = self.epoch.saturating_add(1);
        Self { key: Arc::new(key), epoch, history, ..self.clone() }.with_checksum()
    }

    fn with_checksum(self) -> Self {
        Self { sharing: checksum(&self.fields()), ..self }
    }

    /// Stands for this whole record, and so for one sharing of the key.
    pub fn sharing(&self) -> String {
        self.sharing.clone()
    }

    pub(crate) fn expect_usage(&self, usage: Usage) -> Result<()> {
        let other = || {
            ErrorReason::WrongUsage
                .error(format!(
                    "this key was made with the usage {}, and does no other job",
                    self.usage
                ))
                .hinting(format!("for that, run `keygen`[usage={usage}]"))
        };
        (self.usage == usage).then_some(()).ok_or_else(other)
    }

    /// Refuses a key under which no tally can be held.
    pub(crate) fn expect_paillier(&self) -> Result<()> {
        if self.usage.is_paillier() { Ok(()) } else { self.expect_usage(Usage::Tally) }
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
            group: self.history.group.clone(),
            was_whole: self.history.was_whole,
            previous: self.history.previous.clone(),
            openpgp_created: self.history.openpgp_created,
        }
    }

    pub(crate) fn from_fields(fields: RecordFields) -> Result<Self> {
        let wrong =
            |what: &str| ErrorReason::Damaged.error(format!("the key record is false: {what}"));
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
        let history = fields.history();
        if !history.is_well_formed() || method.is_none() && history.was_whole.is_some() {
            return Err(wrong("its group or its history is malformed"));
        }
        let kind =
            match (usage, fields.theta.as_ref().map(|theta| theta.number().trimmed_vartime())) {
                (Usage::Paillier | Usage::Tally, Some(theta))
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
        let key = Arc::new(key);
        Ok(Self { key, usage, epoch, method, refuses_digests, history, sharing: String::new() }
            .with_checksum())
    }
}
