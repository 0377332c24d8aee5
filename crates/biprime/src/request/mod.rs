//! One use of a private key. Every way to reach a quorum takes a request, and gives an outcome.

mod answer;
pub mod approvals;
pub mod asking;
pub mod closing;
pub mod combine;
pub mod job;
pub mod journal;
pub mod kinds;
mod message;
pub mod partial;
mod proof;
pub mod reading;
pub mod refusal;
mod review;
pub mod revocations;

use std::path::Path;

use biprime_math::Nat;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

pub use self::approvals::Approvals;
pub use self::asking::Asking;
use self::asking::{AskingFields, Standing};
use self::job::{Content, Job, Seen, Wrapping};
pub use self::journal::{Decision, Journal};
use self::kinds::{Assembly, Signed, Subject};
pub use self::kinds::{
    Description, PgpKeyOptions, PgpRevocation, RequestKind, SshCertificateOptions,
};
pub use self::message::Message;
pub use self::partial::Partial;
pub use self::proof::Proof;
use self::reading::Reading;
pub use self::refusal::Refusal;
use self::revocations::Evidence;
use crate::error::{ErrorReason, Result};
use crate::key::{Hash, KeyRecord, Oaep, SignatureScheme};
use crate::party::Identity;
use crate::random::random_bytes;
use crate::storage::document::{Document, checksum};
use crate::storage::files;
use crate::storage::hex::Hex;

/// The most signatures in one request.
const MAX_JOBS: usize = 16;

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
    seen: Option<Seen>,
    /// Whether the holder's own copy of the file has matched.
    is_compared: bool,
    /// Whether this process has found the same sum of a tally's entries.
    pub(crate) is_added_up: bool,
    pub(crate) standing: Standing,
    /// Who signs it again when it changes.
    signer: Option<Identity>,
}

/// What a quorum has done.
#[non_exhaustive]
pub struct Outcome {
    /// The signature, token, certificate, plaintext or result of a tally, as it goes into a file.
    pub bytes: Zeroizing<Vec<u8>>,
    /// Whether it is a plaintext.
    pub is_secret: bool,
    /// The holders whose shares made it. It is empty for servers, which keep their own logs.
    pub parties: Vec<usize>,
    /// The proof of who approved, if this is public and was made by files or through an inbox.
    pub approvals: Option<Approvals>,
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
    /// Further signatures that go into the same result, as for each user id of an OpenPGP key.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    more: Vec<Job>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asking: Option<AskingFields>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
}

impl Document for RequestFields {
    const KIND: &str = "request";
    const VERSION: u32 = 2;

    fn version(&self) -> u32 {
        let has_more = !self.more.is_empty() || self.asking.is_some() || self.evidence.is_some();
        if self.job.fits_version_1() && !has_more { 1 } else { 2 }
    }
}

impl RequestFields {
    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        [&self.job].into_iter().chain(&self.more)
    }
}

impl Request {
    /// To sign the bare digest in a DigestInfo of PKCS #1 v1.5, as other libraries pass it.
    pub fn sign_digest_info(record: &KeyRecord, info: &[u8]) -> Result<Self> {
        let unknown = || {
            ErrorReason::InvalidInput.error("this is not the DigestInfo of a SHA-1 or SHA-2 digest")
        };
        let (hash, digest) = Hash::in_digest_info(info).ok_or_else(unknown)?;
        Self::sign_digest(record, hash, digest)
    }

    /// To sign a bare digest. Holders cannot tell what it stands for, and a key may refuse it.
    pub fn sign_digest(
        record: &KeyRecord,
        scheme: impl Into<SignatureScheme>,
        digest: &[u8],
    ) -> Result<Self> {
        let content = Content::bare(Hex::bytes(digest));
        let request = Self::new(record, Job::signing(&scheme.into(), content, Wrapping::None)?)?;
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
        Self::from_fields(RequestFields::from_json(bytes)?)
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
            Job::Sign { wrapping: Wrapping::X509 { folder, .. }, .. } => Some(Path::new(folder)),
            _ => None,
        }
    }

    /// The weakest hash of its signatures, if it asks for any. A holder should refuse SHA-1.
    pub fn signature_hash(&self) -> Option<Hash> {
        let hash = |job: &Job| if let Job::Sign { hash, .. } = job { Some(*hash) } else { None };
        self.fields.jobs().filter_map(hash).min_by_key(|hash| hash.length())
    }

    /// Whether the outcome will be a secret plaintext. That of a tally is public.
    pub fn is_decryption(&self) -> bool {
        matches!(self.fields.job, Job::Decrypt { .. } | Job::Paillier { .. })
    }

    /// To sign `data`, of at most `limit` bytes, which the result is then made of.
    pub(crate) fn wrapped(
        record: &KeyRecord,
        scheme: &SignatureScheme,
        data: &[u8],
        wrapping: Wrapping,
        limit: usize,
    ) -> Result<Self> {
        if data.len() > limit {
            return Err(ErrorReason::OverLimit.error(format!(
                "what is to be signed has {} bytes; the limit is {limit}",
                data.len()
            )));
        }
        Self::new(record, Job::signing(scheme, Content::bytes("", data), wrapping)?)
    }

    pub(crate) fn new(record: &KeyRecord, job: Job) -> Result<Self> {
        Self::of_jobs(record, vec![job])
    }

    fn of_jobs(record: &KeyRecord, jobs: Vec<Job>) -> Result<Self> {
        let mut jobs = jobs.into_iter();
        let request = Self::from_fields(RequestFields {
            key: record.public_key().fingerprint(),
            epoch: record.epoch(),
            sharing: record.sharing(),
            nonce: Hex::bytes(&random_bytes(16)?),
            job: jobs
                .next()
                .ok_or_else(|| ErrorReason::InvalidInput.error("there is nothing to sign"))?,
            reply_to: None,
            more: jobs.collect(),
            asking: None,
            evidence: None,
        })?;
        let inputs = request.inputs(record)?;
        // Nobody is asked for a signature that could not be wrapped.
        if matches!(request.fields.job, Job::Sign { .. }) {
            request.finish(record, &inputs)?;
        }
        Ok(request)
    }

    fn from_fields(fields: RequestFields) -> Result<Self> {
        let all_sign = fields.jobs().all(|job| matches!(job, Job::Sign { .. }));
        if fields.more.len() >= MAX_JOBS || !(fields.more.is_empty() || all_sign) {
            return Err(ErrorReason::OverLimit
                .error(format!("a request has at most {MAX_JOBS} signatures, or one decryption")));
        }
        let request = Self {
            fields,
            seen: None,
            is_compared: false,
            is_added_up: false,
            standing: Standing::Unknown,
            signer: None,
        };
        request.check_requester().map(|()| request)
    }

    /// Refuses a request for another key, or for another sharing of this one.
    pub(crate) fn expect_key(&self, record: &KeyRecord) -> Result<()> {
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
        Ok(())
    }

    /// For each job, the number that the shares raise, and one more for a closing. Every holder
    /// derives them anew, and takes no one's word.
    pub(crate) fn inputs(&self, record: &KeyRecord) -> Result<Vec<Nat>> {
        self.expect_key(record)?;
        let inputs = self.fields.jobs().map(|job| job.input(record));
        inputs.chain(self.tally().map(|_| Ok(closing::known_ciphertext(record)))).collect()
    }

    /// Refuses a digest whose file has not been seen, if the key was made to.
    pub(crate) fn expect_visible(&self, record: &KeyRecord) -> Result<()> {
        if !record.refuses_digests() {
            return Ok(());
        }
        self.readings().try_for_each(|reading| reading.expect_visible(record))
    }

    /// From the results of the private operation, one for each job, to what was asked for.
    pub(crate) fn finish(&self, record: &KeyRecord, results: &[Nat]) -> Result<Outcome> {
        let key = &record.public_key();
        let mut bytes = Zeroizing::default();
        for (job, result) in self.fields.jobs().zip(results) {
            let result = result.to_be_bytes(key.0.byte_length());
            let (subject, wrapping, digest) = match job {
                Job::Sign { wrapping: Wrapping::None, .. } => {
                    bytes = result;
                    continue;
                }
                Job::Sign { content, hash, wrapping, .. } => {
                    let signed =
                        Signed { bytes: content.known_end(), hash: *hash, key: &self.fields.key };
                    (Subject::Signed(signed), wrapping, content.digest(*hash))
                }
                _ => (Subject::Ciphertext(job), &Wrapping::None, Vec::new()),
            };
            let assembly =
                Assembly { result: &result, key, wrapping, digest: &digest, previous: &bytes };
            let whole = kinds::recognise(subject).iter().find_map(|kind| kind.assemble(&assembly));
            bytes = whole.unwrap_or_else(|| Err(kinds::malformed()))?.into();
        }
        Ok(Outcome { bytes, is_secret: self.is_decryption(), parties: Vec::new(), approvals: None })
    }

    /// For each signature, the bytes that are hashed, if they are at hand.
    pub(crate) fn signed_bytes(&self) -> impl Iterator<Item = &[u8]> {
        self.fields.jobs().filter_map(|job| match (job, &self.seen) {
            (Job::Sign { content: Content::Bytes { data, .. }, .. }, _) => Some(&data.0[..]),
            (Job::Sign { .. }, Some(Seen::Kept(copy))) => Some(&copy[..]),
            _ => None,
        })
    }

    fn readings(&self) -> impl Iterator<Item = Reading<'_>> {
        self.fields.jobs().map(|job| job.reading(&self.fields.key, self.seen.as_ref()))
    }
}

impl std::fmt::Debug for Request {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Request({})", self.id())
    }
}
