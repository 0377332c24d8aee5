//! Messages that were encrypted with OAEP: RFC 8017, section 7.1.

use biprime_threshold::oaep;

use super::{Assembly, Description, Kind, Recognised, RequestKind, Subject};
use crate::error::Result;
use crate::key::Hash;
use crate::request::job::{Job, decryption_failed};
use crate::storage::hex::sha256_hex;

struct Ciphertext<'a> {
    bytes: &'a [u8],
    hash: Hash,
    mgf_hash: Hash,
    label: &'a [u8],
}

pub fn recognise(subject: Subject) -> Option<Recognised> {
    let Subject::Ciphertext(Job::Decrypt { ciphertext, hash, mgf_hash, label }) = subject else {
        return None;
    };
    Some(Box::new(Ciphertext {
        bytes: &ciphertext.0,
        hash: *hash,
        mgf_hash: *mgf_hash,
        label: &label.0,
    }))
}

impl Kind for Ciphertext<'_> {
    fn name(&self) -> RequestKind {
        RequestKind::Oaep
    }

    fn describe(&self) -> Description {
        let what = "a ciphertext; unless you know its hash, it could be ANY message to this key";
        vec![("decrypt", what.into()), ("its sha256", sha256_hex(self.bytes))]
    }

    fn assemble(&self, assembly: &Assembly) -> Option<Result<Vec<u8>>> {
        let hash = self.hash.function();
        let message = oaep::unpad(hash, self.mgf_hash.function(), self.label, assembly.result);
        // Moved, so that no copy is left unwiped.
        Some(message.map(|mut message| std::mem::take(&mut *message)).ok_or_else(decryption_failed))
    }
}
