//! What a party of the active lattice protocol takes home.

use std::path::Path;

use biprime_session::Party;
use biprime_session::star::Receipt;
use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorReason, Result};
use crate::storage::document::Document;
use crate::storage::files::{self, Access, Staged};
use crate::storage::hex::Hex;

/// The coordinator's signature of all that one party saw. It is public.
///
/// [`Transcript::check_receipt`](crate::modulus::Transcript::check_receipt) holds it against a transcript.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct ModulusReceipt(pub(super) Receipt);

#[derive(Serialize, Deserialize)]
pub(crate) struct ReceiptFields {
    party: usize,
    run: Hex,
    rounds: u32,
    history: Hex,
    signature: Hex,
}

impl Document for ReceiptFields {
    const KIND: &str = "modulus receipt";
    const VERSION: u32 = 1;
}

impl ModulusReceipt {
    /// Reads a receipt's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), Self::from_bytes)
    }

    /// Reads the contents of a receipt's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let fields = ReceiptFields::from_json(bytes)?;
        let receipt = || {
            Some(Receipt {
                party: Party::at(fields.party.checked_sub(1)?),
                run: fields.run.0[..].try_into().ok()?,
                rounds: fields.rounds as usize,
                history: fields.history.0[..].try_into().ok()?,
                signature: fields.signature.0[..].try_into().ok()?,
            })
        };
        receipt()
            .map(Self)
            .ok_or_else(|| ErrorReason::Damaged.error("this modulus receipt is malformed"))
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Receipt { party, run, rounds, history, signature } = &self.0;
        let [run, history, signature] = [&run[..], history, signature].map(Hex::bytes);
        let party = party.number();
        let rounds = *rounds as u32;
        ReceiptFields { party, run, rounds, history, signature }.to_json().to_vec()
    }

    /// Saves it `beside` a path. A coordinator could tell the others that the run went otherwise.
    pub(super) fn keep_after(&self, error: Error, beside: &Path) -> Error {
        let path = beside.with_file_name(format!(
            "failed-{:.8}-{}.receipt",
            self.transcript(),
            self.party()
        ));
        let staged = Staged::new(&path, &self.to_bytes(), Access::Public);
        match staged.and_then(|staged| Staged::create_all(vec![staged])) {
            Ok(_) => error.and(format!("What the coordinator signed is in {}", path.display())),
            Err(failure) => error.and(failure),
        }
    }

    /// The party's number, from 1.
    pub fn party(&self) -> usize {
        self.0.party.number()
    }

    /// The [fingerprint](crate::modulus::Transcript::fingerprint) of the transcript that it belongs to.
    pub fn transcript(&self) -> String {
        base16ct::lower::encode_string(&self.0.history)
    }
}
