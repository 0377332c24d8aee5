//! Auditing a transcript, at once or in shards.

use std::path::Path;

use biprime_keygen::{Diogenes, Shard};
use serde::{Deserialize, Serialize};

use super::{RsaModulus, Transcript};
use crate::error::{Error, ErrorKind, ErrorReason, Result};
use crate::run::Progress;
use crate::storage::document::Document;
use crate::storage::files;
use crate::storage::hex::Hex;

/// The result of a part of an audit. It is not signed: merge only shards that you ran.
#[derive(Clone)]
pub struct AuditShard(ShardFields);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ShardFields {
    transcript: String,
    shard: usize,
    shards: usize,
    modulus: Option<Hex>,
    failure: Option<String>,
    suspects: Vec<usize>,
}

impl Document for ShardFields {
    const KIND: &str = "audit shard";
    const VERSION: u32 = 1;
}

impl Transcript {
    /// An audit has at most so many shards.
    pub const MAX_SHARDS: usize = 1 << 16;

    /// Recomputes every sum, checks every signature, opening and proof, and returns the modulus.
    /// Every party that was dropped for cheating has then cheated.
    ///
    /// If the transcript is false or holds no modulus, the error is [`ErrorKind::Cheated`].
    pub fn audit(&self, progress: impl Fn(Progress) + Sync) -> Result<RsaModulus> {
        self.merge(&[self.audit_shard(1, 1, progress)?])
    }

    /// Part `shard` of `shards`, counted from 1. The parts can run anywhere and in any order. A
    /// part that finds the transcript false keeps that as its [`AuditShard::failure`].
    pub fn audit_shard(
        &self,
        shard: usize,
        shards: usize,
        progress: impl Fn(Progress) + Sync,
    ) -> Result<AuditShard> {
        check_numbers(shard, shards)?;
        let part = Shard { index: shard - 1, count: shards };
        let tell = |step| progress(Progress::new(step));
        let outcome = self.terms.ceremony().audit(&self.inner, part, tell);
        let (modulus, failure) = match outcome.map_err(|error| self.error(error)) {
            Ok(modulus) => (modulus.as_ref().map(Hex::public), None),
            Err(error) if error.kind() == ErrorKind::Cheated => (None, Some(error)),
            Err(error) => return Err(error),
        };
        let suspects = failure.iter().flat_map(Error::suspects).copied().collect();
        let transcript = self.fingerprint();
        let failure = failure.map(|error| error.to_string());
        Ok(AuditShard(ShardFields { transcript, shard, shards, modulus, failure, suspects }))
    }

    /// The result of [`Self::audit`], from all of its shards. They vouch for the run, and
    /// not for this copy of its messages, which is not read.
    pub fn merge(&self, shards: &[AuditShard]) -> Result<RsaModulus> {
        let count = shards.first().map_or(1, AuditShard::shards);
        let mut is_given = vec![false; count];
        for AuditShard(ShardFields { transcript, shard, shards, .. }) in shards {
            let refused =
                |why| Err(ErrorReason::InvalidInput.error(format!("shard {shard}/{shards} {why}")));
            if *transcript != self.fingerprint() {
                return refused("is of another transcript".to_owned());
            } else if *shards != count {
                return refused(format!("does not go with shards of {count}"));
            }
            is_given[shard - 1] = true;
        }
        if let Some(failure) = shards.iter().find_map(AuditShard::failure) {
            return Err(failure);
        }
        if let Some(missing) = is_given.iter().position(|is_given| !is_given) {
            return Err(ErrorReason::InvalidInput
                .error(format!("shard {}/{count} is missing", missing + 1)));
        }
        let modulus = shards.iter().find_map(|shard| shard.0.modulus.as_ref()).map(Hex::number);
        Diogenes::conclude(&self.inner, modulus).map(RsaModulus).map_err(|error| self.error(error))
    }
}

impl AuditShard {
    /// Reads a shard's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), Self::from_bytes)
    }

    /// Reads the contents of a shard's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let fields = ShardFields::from_json(bytes)?;
        check_numbers(fields.shard, fields.shards).map(|()| Self(fields))
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.to_json().to_vec()
    }

    /// Which part it is, from 1.
    pub fn shard(&self) -> usize {
        self.0.shard
    }

    /// How many parts there are.
    pub fn shards(&self) -> usize {
        self.0.shards
    }

    /// The [fingerprint](Transcript::fingerprint) of its transcript.
    pub fn transcript(&self) -> &str {
        &self.0.transcript
    }

    /// What it found to be false, if anything.
    pub fn failure(&self) -> Option<Error> {
        self.0.failure.as_ref().map(|failure| {
            ErrorReason::FalseRecord.error(failure).suspecting(self.0.suspects.clone())
        })
    }
}

impl std::fmt::Debug for AuditShard {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "AuditShard({}/{})", self.0.shard, self.0.shards)
    }
}

pub(super) fn check_numbers(shard: usize, shards: usize) -> Result<()> {
    let most = Transcript::MAX_SHARDS;
    match (1..=shards).contains(&shard) && shards <= most {
        true => Ok(()),
        false => Err(ErrorReason::InvalidInput.error(format!(
            "there is no shard {shard}/{shards}: they count from 1, and there are at most {most}"
        ))),
    }
}
