//! One use of a private key. Every way to reach a quorum takes a request, and gives an outcome.

use std::io::Read;
use std::path::Path;

use biprime_math::Nat;
use biprime_threshold::{oaep, pkcs1};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::document::{Document, Hex};
use crate::message::unreadable;
use crate::{
    Error, ErrorKind, Hash, KeyRecord, Message, Oaep, Padding, Result, SignatureScheme, Usage,
};
use crate::{ca, files, jose, paillier, scheme};

/// The most that a request carries of what is signed. In hexadecimal it must fit a document.
pub(crate) const MAX_CARRIED: usize = 500_000;

/// What a quorum is asked to do. It is bound to one sharing of one key.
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

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Job {
    Sign { padding: Padding, hash: Hash, salt: Hex, content: Content, wrapping: Wrapping },
    Decrypt { ciphertext: Hex, hash: Hash, mgf_hash: Hash, label: Hex },
    Paillier { ciphertext: Hex, exponent: i32 },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Content {
    Bytes { name: String, data: Hex },
    Digest { name: Option<String>, digest: Hex },
}

/// What is made of the signature.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Wrapping {
    None,
    Token,
    X509 { folder: String },
}

impl Document for RequestFields {
    const KIND: &str = "request";
    const VERSION: u32 = 1;
}

impl Request {
    /// To sign `message`, which holders will know as `name`. It is read as a stream. A request
    /// carries a message of up to 500 kB, and only the digest of a longer one.
    pub fn sign(
        record: &KeyRecord,
        scheme: impl Into<SignatureScheme>,
        name: &str,
        mut message: impl Read,
    ) -> Result<Self> {
        record.expect_usage(Usage::Sign)?;
        let mut whole = Message::new(scheme);
        std::io::copy(&mut message, &mut whole).map_err(unreadable)?;
        whole.request(record, name)
    }

    /// To sign the bare digest in a DigestInfo of PKCS #1 v1.5, as other libraries pass it.
    pub fn sign_digest_info(record: &KeyRecord, info: &[u8]) -> Result<Self> {
        let parts = |name: &&str| {
            let hash: Hash = name.parse().ok()?;
            let digest = info.get(info.len().checked_sub(hash.length())?..)?;
            (pkcs1::digest_info(hash.function(), digest) == info).then_some((hash, digest))
        };
        let unknown = || Error::input("this is not the DigestInfo of a SHA-1 or SHA-2 digest");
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
        crate::document::checksum(&self.fields)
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
            return Err(Error::input(format!(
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
        let nonce = Hex::bytes(&crate::random_bytes(16)?);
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
            return Err(Error::input("the request is for another key"));
        }
        if fields.sharing != record.sharing() || fields.epoch != record.epoch() {
            let theirs = fields.epoch;
            let ours = record.epoch();
            return Err(Error::input(format!(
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
            Job::Sign {
                content: Content::Bytes { data, .. }, wrapping: Wrapping::Token, ..
            } => [&data.0[..], b".", jose::encode(&raw).as_bytes(), b"\n"].concat().into(),
            Job::Sign {
                content: Content::Bytes { data, .. },
                wrapping: Wrapping::X509 { .. },
                ..
            } => ca::signed_pem(&data.0, &raw)?.into_bytes().into(),
            Job::Sign { .. } => raw,
            Job::Decrypt { hash, mgf_hash, label, .. } => {
                oaep::unpad(hash.function(), mgf_hash.function(), &label.0, &raw)
                    .ok_or_else(decryption_failed)?
            }
            Job::Paillier { exponent, .. } => {
                format!("{}\n", paillier::decode(result, *exponent, &public.modulus)?)
                    .into_bytes()
                    .into()
            }
        };
        Ok(Outcome { bytes, is_secret: self.is_decryption() })
    }
}

impl std::fmt::Debug for Request {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Request({})", self.id())
    }
}

impl Job {
    pub fn usage(&self) -> Usage {
        match self {
            Self::Sign { .. } => Usage::Sign,
            Self::Decrypt { .. } => Usage::Decrypt,
            Self::Paillier { .. } => Usage::Paillier,
        }
    }

    pub fn input(&self, record: &KeyRecord) -> Result<Nat> {
        let key = record.key();
        let unit = |number: Nat| {
            // Leading zeros would make the symbol as slow as they are many.
            let number = number.trimmed_vartime();
            let is_unit =
                number < *key.ring().modulus() && number.jacobi_vartime(&key.public.modulus) != 0;
            is_unit.then_some(number).ok_or_else(decryption_failed)
        };
        match self {
            Self::Sign { padding, hash, salt, content, .. } => {
                record.expect_usage(Usage::Sign)?;
                scheme::pad(
                    *padding,
                    *hash,
                    &content.digest(*hash),
                    &salt.0,
                    key.public.modulus.bits(),
                )
            }
            Self::Decrypt { ciphertext, .. } => {
                record.expect_usage(Usage::Decrypt)?;
                if ciphertext.0.len() == key.public.byte_length() {
                    unit(ciphertext.number())
                } else {
                    Err(decryption_failed())
                }
            }
            Self::Paillier { ciphertext, .. } => {
                record.expect_usage(Usage::Paillier).and_then(|()| unit(ciphertext.number()))
            }
        }
    }

    /// Refuses a bare digest, if the key was made to.
    pub fn expect_visible(&self, record: &KeyRecord) -> Result<()> {
        if matches!(self, Self::Sign { content: Content::Digest { .. }, .. })
            && record.refuses_digests()
        {
            return Err(Error::input(
                "this key refuses bare digests; a holder must see the file itself, with --in",
            ));
        }
        Ok(())
    }
}

impl Content {
    pub fn digest(&self, hash: Hash) -> Vec<u8> {
        match self {
            Self::Bytes { data, .. } => hash.function().digest(&[&data.0]),
            Self::Digest { digest, .. } => digest.0.to_vec(),
        }
    }
}

fn decryption_failed() -> Error {
    Error::new(ErrorKind::Rejected, "decryption failed")
}
