//! The kinds of request: one file for each, and one row in [`KINDS`].
//!
//! A kind is told from the very bytes that would be signed, and never from what a request calls
//! them. What a holder is shown and what a requester gets back both come from this table.

mod certificate;
mod certificate_request;
mod crl;
mod digest;
mod file;
mod oaep;
mod paillier;
pub mod token;
pub mod x509;

use biprime_threshold::PublicKey as RawKey;

use super::job::Job;
use crate::error::Result;

/// Labelled lines. Their text is the requester's, and must be escaped before it is shown.
pub type Description = Vec<(&'static str, String)>;

/// What the private key would be applied to.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// The bytes that are hashed and signed.
    Bytes(&'a [u8]),
    /// Only their digest. It `is_seen` if this process has hashed the bytes itself.
    Digest { is_seen: bool },
    /// The job of a decryption.
    Ciphertext(&'a Job),
}

/// A subject that has been parsed as one kind.
pub trait Kind {
    /// All that a holder must know before approving.
    fn describe(&self) -> Description;

    /// What goes into the result's file, given the `result` of the private operation under `key`:
    /// big-endian, and as long as the modulus.
    fn assemble(&self, result: &[u8], key: &RawKey) -> Result<Vec<u8>>;
}

pub type Recognised<'a> = Box<dyn Kind + 'a>;

/// The first that recognises a subject decides, so any bytes that are nothing else are a file.
const KINDS: &[fn(Subject) -> Option<Recognised>] = &[
    certificate::recognise,
    crl::recognise,
    certificate_request::recognise,
    token::recognise,
    file::recognise,
    digest::recognise,
    oaep::recognise,
    paillier::recognise,
];

pub fn recognise(subject: Subject) -> Recognised {
    KINDS.iter().find_map(|recognise| recognise(subject)).expect("every subject has a kind")
}

impl<'a> Subject<'a> {
    fn bytes(self) -> Option<&'a [u8]> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }
}
