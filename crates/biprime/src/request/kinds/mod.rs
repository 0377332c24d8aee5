//! The kinds of request: one file for each, and one row in [`KINDS`].
//!
//! A kind is told from the very bytes that would be signed, and never from what a request calls
//! them. What a holder is shown, what a policy allows and what a requester gets back all come from
//! this table.

mod certificate;
mod certificate_request;
mod cms;
mod crl;
mod digest;
mod file;
mod oaep;
mod openpgp;
mod paillier;
mod ssh_certificate;
mod ssh_login;
mod ssh_signature;
mod tally;
mod token;
mod x509;

pub use certificate::describe_certificate;
pub use openpgp::{PgpKeyOptions, PgpRevocation};
pub use ssh_certificate::SshCertificateOptions;

use super::job::{Job, Wrapping};
use crate::clock::{date, now};
use crate::error::{Error, ErrorReason, Result};
use crate::key::{Hash, PublicKey};
use crate::named::named;
use crate::x509::structures::{CertificateBody, CrlBody, RequestBody};

named! {
    /// What a request would sign or decrypt, as its bytes show it.
    RequestKind {
        /// Bytes of no other kind.
        #[default]
        File = "file",
        /// A digest, without the bytes that it was made from.
        Digest = "digest",
        /// An X.509 certificate.
        Certificate = "certificate",
        /// A list of revoked certificates.
        Crl = "crl",
        /// A request for a certificate.
        CertificateRequest = "certificate-request",
        /// A JSON Web Token.
        Token = "token",
        /// An OpenPGP signature of a file.
        Pgp = "pgp",
        /// Any other OpenPGP signature: of a user id, a subkey or a revocation.
        PgpKey = "pgp-key",
        /// An SSH signature of a file.
        Ssh = "ssh",
        /// An SSH certificate.
        SshCertificate = "ssh-certificate",
        /// A login to an SSH server.
        SshLogin = "ssh-login",
        /// The signed attributes of CMS.
        Cms = "cms",
        /// A ciphertext of OAEP.
        Oaep = "oaep",
        /// A Paillier number.
        Paillier = "paillier",
        /// The sum of a tally's entries.
        Tally = "tally",
    }
}

/// Labelled lines, in which every invisible character is escaped.
pub type Description = Vec<(&'static str, String)>;

/// The label of a line that a holder must not miss.
pub const WARNING: &str = "WARNING";

/// What the private key would be applied to.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Signed(Signed<'a>),
    /// Only the digest of bytes. It `is_seen` if this process has hashed them itself.
    Digest {
        is_seen: bool,
    },
    /// The job of a decryption.
    Ciphertext(&'a Job),
}

#[derive(Clone, Copy)]
pub struct Signed<'a> {
    /// What is hashed and signed.
    pub bytes: &'a [u8],
    pub hash: Hash,
    /// The fingerprint of the key that signs.
    pub key: &'a str,
}

/// A subject that has been parsed as one kind.
pub trait Kind {
    fn name(&self) -> RequestKind;

    /// All that a holder must know before approving, but for the [`Self::file`]. The first line
    /// says what it is.
    fn describe(&self) -> Description;

    /// Whether the description accounts for every byte. A kind is recognised leniently, so bytes
    /// that only resemble it are also a plain file, and are shown as one.
    fn is_exact(&self) -> bool {
        true
    }

    /// Refuses what has parts that no description can explain.
    fn expect_showable(&self) -> Result<()> {
        Ok(())
    }

    /// The file that the signature vouches for, if it is about one.
    fn file(&self) -> Option<File<'_>> {
        None
    }

    /// What goes into the result's file. Nothing, if this kind makes no such wrapping.
    fn assemble(&self, _: &Assembly) -> Option<Result<Vec<u8>>> {
        None
    }
}

/// How signed bytes hold a file.
#[derive(Clone, Copy)]
pub enum File<'a> {
    Whole(&'a [u8]),
    /// With OpenPGP's line ends.
    Text(&'a [u8]),
    /// Only its digest, by a hash that may be unknown.
    Digest(Option<Hash>, &'a [u8]),
}

/// What a result is made from.
pub struct Assembly<'a> {
    /// That of the private operation: big-endian, and as long as the modulus.
    pub result: &'a [u8],
    pub key: &'a PublicKey,
    pub wrapping: &'a Wrapping,
    /// The digest that was signed.
    pub digest: &'a [u8],
    /// What was assembled for the request's job before this one.
    pub previous: &'a [u8],
}

pub type Recognised<'a> = Box<dyn Kind + 'a>;

const KINDS: &[fn(Subject) -> Option<Recognised>] = &[
    x509::recognise::<CertificateBody>,
    x509::recognise::<CrlBody>,
    x509::recognise::<RequestBody>,
    ssh_certificate::recognise,
    ssh_login::recognise,
    ssh_signature::recognise,
    cms::recognise,
    openpgp::recognise,
    token::recognise,
    digest::recognise,
    oaep::recognise,
    paillier::recognise,
    tally::recognise,
];

/// Every kind that `subject` is. Bytes can be crafted to be several, and a signature is then good
/// for each. Bytes that are none, or not exactly one, are a file.
pub fn recognise(subject: Subject) -> Vec<Recognised> {
    let mut kinds: Vec<_> = KINDS.iter().filter_map(|recognise| recognise(subject)).collect();
    if kinds.is_empty() || !kinds.iter().all(|kind| kind.is_exact()) {
        kinds.extend(file::recognise(subject));
    }
    kinds
}

impl<'a> Subject<'a> {
    fn signed(self) -> Option<Signed<'a>> {
        if let Self::Signed(signed) = self { Some(signed) } else { None }
    }

    fn bytes(self) -> Option<&'a [u8]> {
        self.signed().map(|signed| signed.bytes)
    }
}

/// The line for bytes that have a format's mark, but that its parser refuses. Another parser may
/// take them.
fn unparsable() -> (&'static str, String) {
    (WARNING, "it cannot be read in full, so it could say anything".into())
}

/// The line for something that ends at `end`, if that has passed.
fn expiry_warning(end: u64) -> Option<(&'static str, String)> {
    (end < now()).then(|| (WARNING, format!("it has expired, at {}", date(end))))
}

pub fn malformed() -> Error {
    ErrorReason::Damaged.error("the request does not hold what its result is to be made of")
}
