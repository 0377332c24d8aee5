//! One holder's answer to one request.

use std::path::Path;

use biprime_session::Party;
use serde::{Deserialize, Serialize};

use crate::error::{ErrorReason, Result};
use crate::key::{KeyRecord, Share};
use crate::random::secret_rng;
use crate::storage::document::Document;
use crate::storage::files::{self, Output};
use crate::storage::hex::{Hex, sha256_hex};

/// One holder's answer to one request, with a proof that it is right.
#[derive(Clone)]
pub struct Partial {
    pub(super) fields: PartialFields,
    /// What errors call it.
    pub(crate) name: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PartialFields {
    pub(super) request: String,
    pub(super) key: String,
    pub(super) epoch: u32,
    pub(super) party: usize,
    /// For each job, the power and then its proof; for a decryption, encrypted to the requester.
    pub(super) answer: Hex,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    signed: Option<Signed>,
}

/// The holder's signature of the answer.
#[derive(Clone, Serialize, Deserialize)]
struct Signed {
    /// The answer's SHA-256, so that a changed answer can be told from a forged one.
    digest: String,
    signature: Hex,
}

impl Document for PartialFields {
    const KIND: &str = "partial";
    const VERSION: u32 = 2;

    fn version(&self) -> u32 {
        if self.signed.is_some() { 2 } else { 1 }
    }
}

impl Partial {
    /// Reads a partial's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self {
            name: files::name(path.as_ref()),
            ..files::parse(path.as_ref(), Self::from_bytes)?
        })
    }

    /// Reads the contents of a partial's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        PartialFields::from_json(bytes).map(Self::from_fields)
    }

    /// The contents of this partial's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.fields.to_json().to_vec()
    }

    /// Writes its file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Output::public(path.as_ref())?.write(&self.to_bytes())
    }

    /// The number of the holder that it says it is from.
    pub fn party(&self) -> usize {
        self.fields.party
    }

    /// The [id](super::Request::id) of the request that it answers.
    pub fn request_id(&self) -> &str {
        &self.fields.request
    }

    pub(crate) fn is_for(&self, record: &KeyRecord) -> bool {
        self.fields.key == record.public_key().fingerprint() && self.fields.epoch == record.epoch()
    }

    /// Whether it bears its holder's signature, as all do but those of version 1.
    ///
    /// An error suspects that holder only if they did sign an answer to this request. They or
    /// whoever carried it must then have changed that answer.
    pub(crate) fn is_signed(&self, record: &KeyRecord) -> Result<bool> {
        let PartialFields { request, party, answer, signed, .. } = &self.fields;
        let Some(Signed { digest, signature }) = signed else { return Ok(false) };
        let is_holders = (1..=record.parties()).contains(party)
            && record.key().is_signed_by(
                Party::at(party - 1),
                &message(request, digest),
                &signature.0,
            );
        if !is_holders {
            Err(ErrorReason::FalseRecord.error(
                "this is forged or was changed: the holder whose number it bears has not signed it",
            ))
        } else if *digest != sha256_hex(&answer.0) {
            let fault =
                format!("this was changed after party {party} signed it, by them or on its way");
            Err(ErrorReason::PartyCheated.error(fault).suspecting(vec![*party]))
        } else {
            Ok(true)
        }
    }

    pub(super) fn signed(share: &Share, request: String, answer: Hex) -> Result<Self> {
        let record = share.record();
        let digest = sha256_hex(&answer.0);
        let signature = record.key().sign_as_holder(
            share.secret(),
            &message(&request, &digest),
            &mut secret_rng()?,
        );
        Ok(Self::from_fields(PartialFields {
            request,
            key: record.public_key().fingerprint(),
            epoch: record.epoch(),
            party: share.party(),
            answer,
            signed: Some(Signed { digest, signature: Hex(signature.into()) }),
        }))
    }

    pub(super) fn from_fields(fields: PartialFields) -> Self {
        Self { fields, name: "a partial".into() }
    }
}

impl std::fmt::Debug for Partial {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Partial(party {})", self.party())
    }
}

fn message(request: &str, digest: &str) -> Vec<u8> {
    format!("biprime partial, version 2\n{request}\n{digest}").into_bytes()
}
