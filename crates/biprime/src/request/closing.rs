//! The result of closing a tally, which a quorum's partials make and prove.

use std::collections::HashSet;
use std::path::Path;

use biprime_math::Nat;
use biprime_session::Party;
use serde::{Deserialize, Serialize};

use super::job::Closing;
use super::partial::PartialFields;
use super::{Partial, Proof, Request};
use crate::ballot::{Tally, Totals};
use crate::error::{Error, ErrorReason, Result};
use crate::key::KeyRecord;
use crate::key::record::RecordFields;
use crate::storage::document::Document;
use crate::storage::files;
use crate::storage::hex::Hex;

/// The outcome of a tally, with the holders' proofs. It is public.
#[derive(Clone)]
pub struct TallyResult(pub(crate) ResultFields);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ResultFields {
    pub tally: String,
    pub entries: usize,
    #[serde(flatten)]
    pub totals: Totals,
    pub codes: Vec<String>,
    pub ciphertext: Hex,
    /// The sharing that decrypted, which may be later than the tally's own.
    key: RecordFields,
    partials: Vec<PartialFields>,
}

impl Document for ResultFields {
    const KIND: &str = "tally result";
    const VERSION: u32 = 1;
}

/// N + 1, which holds 1. It is decrypted beside every sum, under the same proofs.
///
/// A quorum can make a consistent key record under which every plaintext is multiplied by a factor of
/// its choice. Only a known plaintext shows that.
pub(super) fn known_ciphertext(record: &KeyRecord) -> Nat {
    record.key().public.paillier_power(&Nat::from(1))
}

/// The sum, from the `plaintexts` of a closing's two inputs.
fn sum_in(plaintexts: &[Nat]) -> Result<&Nat> {
    match plaintexts {
        [sum, known] if known.is_one() => Ok(sum),
        _ => Err(falsehood("the key record is false: it decrypts a known number wrongly")),
    }
}

impl Closing {
    /// The contents of the result's file.
    pub(super) fn result(
        &self,
        record: &KeyRecord,
        plaintexts: &[Nat],
        partials: impl Iterator<Item = Partial>,
    ) -> Result<Vec<u8>> {
        let fields = ResultFields {
            tally: self.tally.fingerprint().into(),
            entries: self.codes.len(),
            totals: self.tally.decode(sum_in(plaintexts)?, self.codes.len()),
            codes: self.codes.clone(),
            ciphertext: self.ciphertext.clone(),
            key: record.fields(),
            partials: partials.map(|partial| partial.fields).collect(),
        };
        Ok(fields.to_json().to_vec())
    }
}

impl Request {
    /// The tally that this request would close, if it is such a request.
    pub fn tally(&self) -> Option<&Tally> {
        self.fields.job.closing().map(|closing| &closing.tally)
    }

    /// Refuses to close a tally whose entries this process has not added up.
    pub(crate) fn expect_added_up(&self) -> Result<()> {
        if self.tally().is_some() && !self.is_added_up {
            return Err(ErrorReason::InvalidInput
                .error("this request closes a tally, and its sum could be that of a single entry")
                .hinting("add up your own copy of the entries[entries]"));
        }
        Ok(())
    }
}

impl TallyResult {
    /// Reads a result's file. Only [`Tally::verify`] checks it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), Self::from_bytes)
    }

    /// Reads the contents of a result's file. One that was changed is false, and not just damaged.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        ResultFields::from_exact_json(bytes).map(Self).map_err(|error| match error.reason() {
            ErrorReason::Damaged => ErrorReason::FalseRecord.of(error),
            _ => error,
        })
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.to_json().to_vec()
    }

    /// The [fingerprint](Tally::fingerprint) of its tally.
    pub fn tally(&self) -> &str {
        &self.0.tally
    }

    /// The counts, or the sum.
    pub fn totals(&self) -> &Totals {
        &self.0.totals
    }

    /// The [code](crate::tally::Entry::code) of each entry that counts, in ascending order.
    pub fn codes(&self) -> &[String] {
        &self.0.codes
    }

    /// The numbers of the holders whose partials it carries.
    pub fn parties(&self) -> Vec<usize> {
        self.0.partials.iter().map(|partial| partial.party).collect()
    }

    /// Checks that the partials are proven, and that they decrypt its ciphertext to its totals.
    ///
    /// Its key record needs no trust: a consistent one that decrypts the known ciphertext rightly gives
    /// the one true sum.
    pub(crate) fn check_decryption(&self, tally: &Tally) -> Result<()> {
        let ResultFields { entries, totals, codes, ciphertext, key, partials, .. } = &self.0;
        let record = KeyRecord::from_fields(key.clone())?;
        tally.expect_key(&record)?;
        record.check()?;
        let inputs = [ciphertext.number(), known_ciphertext(&record)];
        let mut seen = HashSet::new();
        let proven = |PartialFields { request, party, answer, .. }: &PartialFields| {
            let is_new = (1..=record.parties()).contains(party) && seen.insert(*party);
            let read = || {
                Proof::read_answer(
                    &record,
                    Party::at(party - 1),
                    &inputs,
                    request.as_bytes(),
                    &answer.0,
                )
            };
            let fault =
                || format!("the proof in the name of party {party} fails, or is there twice");
            is_new.then(read).flatten().map(|(_, powers)| powers).ok_or_else(|| falsehood(fault()))
        };
        let powers = partials.iter().map(proven).collect::<Result<Vec<_>>>()?;
        for partial in partials.iter().cloned().map(Partial::from_fields) {
            let is_in_place =
                partial.is_for(&record) && partial.request_id() == partials[0].request;
            if !is_in_place || !partial.is_signed(&record)? {
                return Err(falsehood("a partial is unsigned, or names another key or request"));
            }
        }
        let plaintext = |(at, x): (usize, &Nat)| {
            let quorum = powers.get(..record.quorum())?.iter().map(|both| both[at].clone());
            record.key().combine(x, &Vec::from_iter(quorum))
        };
        let plaintexts: Option<Vec<Nat>> = inputs.iter().enumerate().map(plaintext).collect();
        let plaintexts =
            plaintexts.ok_or_else(|| falsehood("its partials are no quorum, or do not combine"))?;
        if *entries != codes.len() || *totals != tally.decode(sum_in(&plaintexts)?, codes.len()) {
            return Err(falsehood("its figures are not those that the holders decrypted"));
        }
        Ok(())
    }
}

fn falsehood(cause: impl std::fmt::Display) -> Error {
    ErrorReason::FalseRecord.error(cause)
}

impl std::fmt::Debug for TallyResult {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "TallyResult({:?})", self.totals())
    }
}
