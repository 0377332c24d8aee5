//! A holder's signed no.

use biprime_session::Party;
use serde::{Deserialize, Serialize};

use super::Request;
use super::asking::check_note;
use crate::error::{ErrorReason, Result};
use crate::key::{KeyRecord, Share};
use crate::printable::printable;
use crate::random::secret_rng;
use crate::storage::document::Document;
use crate::storage::hex::Hex;

/// One holder's refusal of one request. It is signed with the share, so nobody else can make it.
#[derive(Clone)]
pub struct Refusal(RefusalFields);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RefusalFields {
    request: String,
    party: usize,
    note: String,
    signature: Hex,
}

impl Document for RefusalFields {
    const KIND: &str = "refusal";
    const VERSION: u32 = 1;
}

impl Request {
    /// This holder's refusal, with a `note` of up to 1,000 characters for the requester.
    pub fn decline(&self, share: &Share, note: &str) -> Result<Refusal> {
        self.expect_key(share.record())?;
        check_note(note)?;
        let request = self.id();
        let key = share.record().key();
        let signature =
            key.sign_as_holder(share.secret(), &message(&request, note), &mut secret_rng()?);
        let signature = Hex(signature.into());
        Ok(Refusal(RefusalFields { request, party: share.party(), note: note.into(), signature }))
    }
}

impl Refusal {
    /// Reads the contents of its file. Only [`Self::check`] checks it.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        RefusalFields::from_json(bytes).map(Self)
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.to_json().to_vec()
    }

    /// The number of the holder that it says it is from.
    pub fn party(&self) -> usize {
        self.0.party
    }

    /// The [id](Request::id) of the request that it answers.
    pub fn request_id(&self) -> &str {
        &self.0.request
    }

    /// Why, with invisible characters escaped. It may be empty.
    pub fn note(&self) -> String {
        printable(&format!("{:.1000}", self.0.note))
    }

    /// Checks that this holder of the sharing `record` has signed it.
    pub fn check(&self, record: &KeyRecord) -> Result<()> {
        let RefusalFields { request, party, note, signature } = &self.0;
        let is_good = (1..=record.parties()).contains(party)
            && record.key().is_signed_by(
                Party::at(party - 1),
                &message(request, note),
                &signature.0,
            );
        is_good.then_some(()).ok_or_else(|| {
            ErrorReason::FalseRecord.error(
                "this is forged or was changed: the holder whose number it bears has not signed it",
            )
        })
    }
}

impl std::fmt::Debug for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Refusal(party {})", self.party())
    }
}

fn message(request: &str, note: &str) -> Vec<u8> {
    format!("biprime refusal, version 1\n{request}\n{note}").into_bytes()
}
