//! One use of a private key. Every way to reach a quorum takes a request, and gives an outcome.

pub mod job;
pub mod kinds;
mod message;
pub mod partial;
mod review;

use std::path::Path;

use biprime_math::Nat;
use biprime_threshold::pkcs1;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use self::job::{Content, Job, MAX_CARRIED, Wrapping};
pub use self::kinds::Description;
use self::kinds::Subject;
pub use self::kinds::token::Algorithm;
pub use self::message::Message;
pub use self::partial::Partial;
use crate::error::{ErrorReason, Result};
use crate::key::{Hash, KeyRecord, Oaep, SignatureScheme};
use crate::random::random_bytes;
use crate::storage::document::{Document, checksum};
use crate::storage::files;
use crate::storage::hex::Hex;

/// What a quorum is asked to do. It is bound to one sharing of one key.
///
/// ```
/// use biprime::{Hash, Keyring, Request};
///
/// # let load = |n| biprime::Share::load(format!("../../tests/fixtures/key-v1/party-{n}.share"), &Default::default());
/// # let shares = vec![load(1)?, load(2)?, load(3)?];
/// # let record = shares[0].record();
/// let request = Request::sign(record, Hash::Sha256, "notes.txt", &b"release 1.0"[..])?;
///
/// // Each holder, on a machine of their own, reads what is asked and approves it.
/// assert_eq!(request.describe()[0], ("sign", "a file of 11 bytes".into()));
/// let partials = [request.approve(&shares[0])?, request.approve(&shares[2])?];
///
/// let signature = request.combine(record, &partials, &Keyring::default(), |_| {})?;
/// record.public_key().verify(Hash::Sha256, &b"release 1.0"[..], &signature.bytes)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Request {
    pub(crate) fields: RequestFields,
    /// Whether this process hashed the message itself.
    pub(crate) is_seen: bool,
}

/// What a quorum has done.
#[non_exhaustive]
pub struct Outcome {
    /// The signature, token, certificate or plaintext, as it goes into a file.
    pub bytes: Zeroizing<Vec<u8>>,
    /// Whether it is a plaintext.
    pub is_secret: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RequestFields {
    pub key: String,
    pub epoch: u32,
    pub sharing: String,
    nonce: Hex,
    pub job: Job,
    /// The age key that partials of a decryption are encrypted to.
    pub reply_to: Option<String>,
}

impl Document for RequestFields {
    const KIND: &str = "request";
    const VERSION: u32 = 1;
}

impl Request {
    /// To sign the bare digest in a DigestInfo of PKCS #1 v1.5, as other libraries pass it.
    pub fn sign_digest_info(record: &KeyRecord, info: &[u8]) -> Result<Self> {
        let parts = |name: &&str| {
            let hash: Hash = name.parse().ok()?;
            let digest = info.get(info.len().checked_sub(hash.length())?..)?;
            (pkcs1::digest_info(hash.function(), digest) == info).then_some((hash, digest))
        };
        let unknown = || {
            ErrorReason::InvalidInput.error("this is not the DigestInfo of a SHA-1 or SHA-2 digest")
        };
        let (hash, digest) = Hash::NAMES.iter().find_map(parts).ok_or_else(unknown)?;
        Self::sign_digest(record, hash, digest)
    }

    /// To sign a bare digest. Holders cannot tell what it stands for, and a key may refuse it.
    pub fn sign_digest(
        record: &KeyRecord,
        scheme: impl Into<SignatureScheme>,
        digest: &[u8],
    ) -> Result<Self> {
        let content = Content::Digest { name: None, digest: Hex::bytes(digest) };
        let request = Self::signing(record, &scheme.into(), content, Wrapping::None)?;
        request.expect_visible(record).map(|()| request)
    }

    /// To decrypt `ciphertext`. Every fault in it gives the same error, here or later.
    pub fn decrypt(record: &KeyRecord, oaep: &Oaep, ciphertext: &[u8]) -> Result<Self> {
        let ciphertext = Hex::bytes(ciphertext);
        let label = Hex::bytes(&oaep.label);
        Self::new(
            record,
            Job::Decrypt { ciphertext, hash: oaep.hash, mgf_hash: oaep.mgf_hash, label },
        )
    }

    /// Reads a request's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::parse(path.as_ref(), Self::from_bytes)
    }

    /// Reads the contents of a request's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self { fields: RequestFields::from_json(bytes)?, is_seen: false })
    }

    /// The contents of its file. Only [`Self::save`] gives a decryption the reply key that it needs.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.fields.to_json().to_vec()
    }

    /// A hash of the whole request, by which people and partials name it.
    pub fn id(&self) -> String {
        checksum(&self.fields)
    }

    /// The folder of the certificate authority that made this request, if one did.
    pub fn authority_folder(&self) -> Option<&Path> {
        match &self.fields.job {
            Job::Sign { wrapping: Wrapping::X509 { folder }, .. } => Some(Path::new(folder)),
            _ => None,
        }
    }

    /// The hash of the signature, if this asks for one. A holder should refuse SHA-1.
    pub fn signature_hash(&self) -> Option<Hash> {
        if let Job::Sign { hash, .. } = self.fields.job { Some(hash) } else { None }
    }

    /// Whether the outcome will be a plaintext.
    pub fn is_decryption(&self) -> bool {
        !matches!(self.fields.job, Job::Sign { .. })
    }

    pub(crate) fn wrapped(
        record: &KeyRecord,
        scheme: &SignatureScheme,
        data: &[u8],
        wrapping: Wrapping,
    ) -> Result<Self> {
        if data.len() > MAX_CARRIED {
            return Err(ErrorReason::OverLimit.error(format!(
                "what is to be signed has {} bytes; the limit is {MAX_CARRIED}",
                data.len()
            )));
        }
        Self::signing(
            record,
            scheme,
            Content::Bytes { name: String::new(), data: Hex::bytes(data) },
            wrapping,
        )
    }

    pub(crate) fn signing(
        record: &KeyRecord,
        scheme: &SignatureScheme,
        content: Content,
        wrapping: Wrapping,
    ) -> Result<Self> {
        let salt = Hex::bytes(&scheme.draw_salt()?);
        Self::new(
            record,
            Job::Sign { padding: scheme.padding, hash: scheme.hash, salt, content, wrapping },
        )
    }

    pub(crate) fn new(record: &KeyRecord, job: Job) -> Result<Self> {
        let key = record.public_key().fingerprint();
        let nonce = Hex::bytes(&random_bytes(16)?);
        let fields = RequestFields {
            key,
            epoch: record.epoch(),
            sharing: record.sharing(),
            nonce,
            job,
            reply_to: None,
        };
        let request = Self { fields, is_seen: false };
        request.input(record).map(|_| request)
    }

    /// The number that the shares raise. Every holder derives it anew, and takes no one's word.
    pub(crate) fn input(&self, record: &KeyRecord) -> Result<Nat> {
        let fields = &self.fields;
        if fields.key != record.public_key().fingerprint() {
            return Err(ErrorReason::WrongKey.error("the request is for another key"));
        }
        if fields.sharing != record.sharing() || fields.epoch != record.epoch() {
            let theirs = fields.epoch;
            let ours = record.epoch();
            return Err(ErrorReason::WrongSharing.error(format!(
                "the request is for another sharing of the key: epoch {theirs}, and this is epoch {ours}"
            )));
        }
        fields.job.input(record)
    }

    /// Refuses a digest whose message has not been seen, if the key was made to.
    pub(crate) fn expect_visible(&self, record: &KeyRecord) -> Result<()> {
        if self.is_seen { Ok(()) } else { self.fields.job.expect_visible(record) }
    }

    /// From the result of the private operation to what was asked for.
    pub(crate) fn finish(&self, record: &KeyRecord, result: &Nat) -> Result<Outcome> {
        let public = &record.key().public;
        let raw = result.to_be_bytes(public.byte_length());
        let bytes = match &self.fields.job {
            Job::Sign { wrapping: Wrapping::None, .. } => raw,
            _ => kinds::recognise(self.subject(None)).assemble(&raw, public)?.into(),
        };
        Ok(Outcome { bytes, is_secret: self.is_decryption() })
    }

    /// What the key would be applied to. `copy` is the holder's own copy of a file that is too long to
    /// be carried.
    fn subject<'a>(&'a self, copy: Option<&'a [u8]>) -> Subject<'a> {
        match &self.fields.job {
            Job::Sign { content: Content::Bytes { data, .. }, .. } => Subject::Bytes(&data.0),
            Job::Sign { .. } => {
                copy.map_or(Subject::Digest { is_seen: self.is_seen }, Subject::Bytes)
            }
            job => Subject::Ciphertext(job),
        }
    }
}

impl std::fmt::Debug for Request {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Request({})", self.id())
    }
}
